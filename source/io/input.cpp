#include "io/input.h"

#include "support/files.h"

namespace spvshrink::io {

Result<ir::Module> decode_module(std::string_view bytes, const std::string& path, const SourceOptions& /*options*/) {
  Result<ir::Module> module = ir::parse(words_of(bytes));
  if (!module) return Error{input_name(path) + ": " + module.error().message};
  return module;
}

Result<ir::Module> read_module(const std::string& path, const SourceOptions& options) {
  const Result<std::string> bytes = path == "-" ? read_standard_input(kMaxInputBytes) : read_file(path, kMaxInputBytes);
  if (!bytes) return bytes.error();
  return decode_module(*bytes, path, options);
}

}  // namespace spvshrink::io
