#include "generate/core/grammar.h"

#include <algorithm>

namespace spvshrink::generate {
namespace {

using spv::Capability;

struct CapabilityRow {
  Capability capability;
  Origin origin;
};

#include "generate/core/grammar.inc"

}  // namespace

std::optional<bool> Form::is_signed() const {
  if (name == "OpSNegate") return std::nullopt;  // It gives the same bits either way.
  if (name.ends_with("RightArithmetic") || name.ends_with("RightLogical")) return name.ends_with("Arithmetic");
  // The name has an S or a U as a word of its own: OpSDiv, FindUMsb, OpConvertFToS.
  for (size_t at = name.find_first_of("SU"); at < name.size(); at = name.find_first_of("SU", at + 1))
    if (at + 1 == name.size() || (name[at + 1] >= 'A' && name[at + 1] <= 'Z')) return name[at] == 'S';
  return std::nullopt;
}

std::span<const Form> all_forms() { return kForms; }

const Form& form_of(spirv::Operation operation) {
  return *std::ranges::lower_bound(kForms, operation, {}, &Form::operation);
}

Origin origin_of(Capability capability) {
  return std::ranges::lower_bound(kCapabilityRows, capability, {}, &CapabilityRow::capability)->origin;
}

bool is_for_integers(spirv::Operation operation) {
  const spirv::Evaluation trial = operation < spirv::kGlsl
                                      ? spirv::evaluate(static_cast<spv::Op>(operation), {}, 32)
                                      : spirv::evaluate(static_cast<GLSLstd450>(operation - spirv::kGlsl), {}, 32);
  return trial.fault != spirv::Fault::NotUnderstood;
}

}  // namespace spvshrink::generate
