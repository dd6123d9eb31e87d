#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"

namespace spvshrink::io {

constexpr size_t kMaxInputBytes = size_t{256} << 20;

enum class Language : uint8_t { Glsl, Hlsl };

struct SourceOptions;
// Has the contract of `compile_source`.
using SourceCompiler =
    std::function<Result<ir::Words>(const std::string& text, Language, const std::string& path, const SourceOptions&)>;

// For GLSL and HLSL. Other inputs ignore them.
struct SourceOptions {
  std::string stage;  // Such as "frag". By default the file's extension tells.
  std::string entry;  // The entry point's name, by default "main".
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  // NAME or NAME=VALUE.
  std::string target_env;            // As for the validator. It also sets the version of assembly without a header.
  bool keep_lines = false;           // Record each instruction's file and line.
  bool carries_misfits = false;      // An operand that does not parse is no error; see ir/parser.h.
  SourceCompiler compiler;           // Without one, glslang runs in this process.
};

// Reads a binary, assembly, hex words, GLSL or HLSL, told apart by content. The path "-" is stdin. The module is parsed
// but not validated. An error is one line that names the file.
Result<ir::Module> read_module(const std::string& path, const SourceOptions& options = {});

// The same for a file's contents. `path` serves for messages, for the stage and to find includes.
Result<ir::Module> decode_module(std::string_view bytes, const std::string& path, const SourceOptions& options = {});

// The bytes that `read_module` decodes.
Result<std::string> read_input(const std::string& path);

// False for what is plainly a binary or assembly, to which `SourceOptions::keep_lines` would add nothing.
bool may_be_source(std::string_view bytes);
// Nothing for those, and on an error.
std::optional<ir::Module> compile_with_lines(std::string_view bytes, const std::string& path, SourceOptions options);

// Whether it is assembly that has no version, and gets none from the target environment.
bool leaves_version_open(std::string_view bytes, const SourceOptions& options);

// How messages refer to the input `path`.
inline std::string input_name(const std::string& path) { return path == "-" ? "stdin" : path; }

}  // namespace spvshrink::io
