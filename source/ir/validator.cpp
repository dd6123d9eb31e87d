#include "ir/validator.h"

#include <algorithm>
#include <optional>
#include <set>

#include "ir/spirv_tools_handles.h"

namespace spvshrink::ir {
namespace {

std::optional<spv_target_env> environment_named(const std::string& name) {
  spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;
  if (name.empty() || name == "universal" || spvParseTargetEnv(name.c_str(), &environment)) return environment;
  return std::nullopt;
}

// SPIRV-Tools 2023.1 crashes on this instead of refusing it.
bool queries_lod_in_compute_without_modes(WordSpan words) {
  std::set<uint32_t> modeless;
  for (size_t at = kHeaderWords; at + 2 < words.size(); at += std::max(1U, words[at] >> 16)) {
    const auto opcode = static_cast<Op>(words[at] & 0xFFFF);
    if (opcode == Op::OpEntryPoint && words[at + 1] == static_cast<uint32_t>(spv::ExecutionModel::GLCompute))
      modeless.insert(words[at + 2]);
    if (opcode == Op::OpExecutionMode || opcode == Op::OpExecutionModeId) modeless.erase(words[at + 1]);
    if (opcode == Op::OpImageQueryLod) return !modeless.empty();
  }
  return false;
}

}  // namespace

bool is_target_env(const std::string& name) { return environment_named(name).has_value(); }

Status validate(WordSpan words, const ValidatorOptions& options) {
  const std::optional<spv_target_env> environment = environment_named(options.target_env);
  if (!environment) return Error{"unknown target environment '" + options.target_env + "'"};
  if (queries_lod_in_compute_without_modes(words))
    return Error{"OpImageQueryLod needs a derivative group execution mode in a compute shader"};

  const std::unique_ptr<spv_validator_options_t, decltype(&spvValidatorOptionsDestroy)> rules(
      spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetBeforeHlslLegalization(rules.get(), options.before_hlsl_legalization);
  if (options.relax_logical_pointer) spvValidatorOptionsSetRelaxLogicalPointer(rules.get(), true);
  spvValidatorOptionsSetRelaxBlockLayout(rules.get(), options.relax_block_layout);
  spvValidatorOptionsSetRelaxStoreStruct(rules.get(), options.relax_struct_store);
  spvValidatorOptionsSetScalarBlockLayout(rules.get(), options.scalar_block_layout);
  spvValidatorOptionsSetSkipBlockLayout(rules.get(), options.skip_block_layout);
  // Naming every id up front takes longer than many of the checks.
  spvValidatorOptionsSetFriendlyNames(rules.get(), false);

  spv_const_binary_t binary{words.data(), words.size()};
  Diagnostic diagnostic;
  if (spvValidateWithOptions(make_tools_context(*environment).get(), rules.get(), &binary, diagnostic.out()) !=
      SPV_SUCCESS)
    return Error{diagnostic.message()};
  return {};
}

}  // namespace spvshrink::ir
