#pragma once

#include <string>

#include "ir/module.h"

namespace spvshrink::ir {

// The rules that a module is held to. The switches are those of spirv-val.
struct ValidatorOptions {
  std::string target_env;  // As spirv-val names it, such as "vulkan1.1". Empty is universal.
  bool before_hlsl_legalization = false;
  bool relax_block_layout = false;
  bool relax_logical_pointer = false;
  bool relax_struct_store = false;
  bool scalar_block_layout = false;
  bool skip_block_layout = false;
};

bool is_target_env(const std::string& name);

// Runs SPIRV-Tools' validator. Any number of threads may call it.
Status validate(WordSpan words, const ValidatorOptions& options = {});

}  // namespace spvshrink::ir
