#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

struct spv_optimizer_options_t;

namespace spvshrink::opt {

// Runs SPIRV-Tools' optimizer in this process, one caller at a time, since its loop passes share state. `flags` are
// those of spirv-opt, such as "-O" or "--loop-fission=1". The input is not validated. A pass may crash or hang.
// `options`, if given, replace ours, and may ask for the input to be validated.
Result<ir::Words> run_stock_passes(ir::WordSpan words, const std::vector<std::string>& flags,
                                   const std::string& target_env = "", spv_optimizer_options_t* options = nullptr);

// Whether the optimizer knows all of `flags`; the error names the first that it does not.
Status check_stock_flags(const std::vector<std::string>& flags);

}  // namespace spvshrink::opt
