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

struct ValidatorSwitch {
  const char* flag;
  bool ValidatorOptions::*member;
  const char* summary;
};

// Triage journals hold their values in this order.
inline constexpr ValidatorSwitch kValidatorSwitches[] = {
    {"--before-hlsl-legalization", &ValidatorOptions::before_hlsl_legalization, "Allow what HLSL legalization removes"},
    {"--relax-block-layout", &ValidatorOptions::relax_block_layout, "Allow VK_KHR_relaxed_block_layout"},
    {"--relax-logical-pointer", &ValidatorOptions::relax_logical_pointer, "Allow pointers in variables and results"},
    {"--relax-struct-store", &ValidatorOptions::relax_struct_store, "Allow stores between structs of one layout"},
    {"--scalar-block-layout", &ValidatorOptions::scalar_block_layout, "Allow VK_EXT_scalar_block_layout"},
    {"--skip-block-layout", &ValidatorOptions::skip_block_layout, "Do not check block layouts"},
};

bool is_target_env(const std::string& name);

// Runs SPIRV-Tools' validator. Any number of threads may call it.
Status validate(WordSpan words, const ValidatorOptions& options = {});

}  // namespace spvshrink::ir
