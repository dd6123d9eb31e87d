#include "io/output.h"

#include "ir/text.h"
#include "support/files.h"

namespace spvshrink::io {

Status write_module(const std::string& path, ir::WordSpan words) {
  if (path == "-") return write_standard_output(bytes_of(words));
  if (!path.ends_with(".spvasm")) return write_file_atomically(path, bytes_of(words));
  const Result<std::string> text = ir::disassemble(words);
  if (!text) return Error{path + ": cannot disassemble the result: " + text.error().message};
  return write_file_atomically(path, *text);
}

Status check_output(const std::string& path) { return path == "-" ? Status() : check_writable(path); }

bool is_replaceable(const std::string& path) { return path != "-" && !is_stream(path); }

}  // namespace spvshrink::io
