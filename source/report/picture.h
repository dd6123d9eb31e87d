#pragma once

#include "exec/outcome.h"

namespace spvshrink::report {

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  exec::Bytes rgba;  // From the top row down.
};

// The colour attachment with the lowest location, or else the depth in grey. Floats from 0 to 1 and integers from 0 to
// 255 span the range, and the rest is clamped. What was not drawn is transparent. Nothing if there is no attachment.
std::optional<Picture> picture_of(const exec::Outcome& outcome);

// Red where two pictures of one size differ, and a faint copy of the first elsewhere.
Picture difference_of(const Picture& a, const Picture& b);

Result<std::string> png_of(const Picture& picture);
Status write_png(const std::string& path, const Picture& picture);

}  // namespace spvshrink::report
