#pragma once

#include "io/input.h"
#include "workflow/workflow.h"

namespace spvshrink::workflow {

// The module in a file's contents, in any format. It is not validated.
inline Result<Input> decoded_input(std::string bytes, const std::string& path, const io::SourceOptions& options) {
  Result<ir::Module> module = io::decode_module(bytes, path, options);
  if (!module) return module.error();
  Input input{*std::move(module)};
  input.words = ir::serialize(input.module);
  if (io::may_be_source(bytes))
    input.with_lines = [text = std::move(bytes), path, options] { return io::compile_with_lines(text, path, options); };
  return input;
}

}  // namespace spvshrink::workflow
