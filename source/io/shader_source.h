#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/input.h"

namespace spvshrink::io {

// Nothing if the text is neither. The extension counts only where the text does not tell.
std::optional<Language> detect_language(std::string_view text, const std::string& path);

// Whether the last extension is that of a language or of a stage.
bool is_named_like_source(const std::string& path);

// Whether it is ".glsl", or one of those by which glslang knows a stage.
bool is_named_like_glsl(const std::string& path);

// Such as "glslang 16.6.0".
std::string compiler_version();

// Compiles with glslang, for the target environment or else for the oldest Vulkan that will do. The error is the first
// that glslang reports. Any number of threads may call it.
Result<ir::Words> compile_source(const std::string& text, Language language, const std::string& path,
                                 const SourceOptions& options);

}  // namespace spvshrink::io
