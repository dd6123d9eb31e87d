#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace spvshrink::io {

// Text without a byte order mark, with LF line ends, and as UTF-8 if it was UTF-16 or UTF-32. The error is for bytes
// that are not text.
Result<std::string> decode_text(std::string_view bytes);

}  // namespace spvshrink::io
