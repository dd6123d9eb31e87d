#include "analysis/control/cfg.h"
#include "opt/passes.h"
#include "transform/ssa/lower_bool_phis.h"

namespace spvshrink::opt {
namespace {

std::string_view why_phi_stays(const ir::Context& context, ir::Index phi) {
  if (!context.get<analysis::Cfg>().well_formed(context.function_of(phi))) return "kept: its function is malformed";
  if (!context.get<analysis::Dominators>().contains(context.block_of(phi))) return "kept: it is unreachable";
  return transform::merges_lane_masks(context, phi) ? "" : "kept: the join is uniform";
}

std::string_view lowering_verdict(transform::PhiLowering lowering) {
  if (lowering == transform::PhiLowering::Folded) return "folded: its inputs all come to one value";
  if (lowering == transform::PhiLowering::Logic) return "lowered to logic on the branch condition";
  return "lowered to a uint: no one branch chooses between inputs that are available at this divergent join";
}

}  // namespace

Result<ir::Module> lower_divergent_bool_phis_pass(const ir::Context& context, const Explainer& explainer) {
  std::vector<ir::Index> phis;
  for (const ir::Index index : context.code()) {
    if (!transform::is_bool_phi(context, index)) continue;
    if (const std::string_view reason = why_phi_stays(context, index); reason.empty()) {
      phis.push_back(index);
    } else {
      explainer.say(context, "phi", context[index].result, reason);
    }
  }
  ir::Editor editor(context);
  const std::vector<transform::PhiLowering> outcomes = transform::lower_bool_phis(editor, phis);
  for (size_t number = 0; number < phis.size(); ++number)
    explainer.say(context, "phi", context[phis[number]].result, lowering_verdict(outcomes[number]));
  return editor.finish();
}

}  // namespace spvshrink::opt
