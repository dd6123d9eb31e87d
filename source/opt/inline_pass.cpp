#include <algorithm>

#include "opt/passes.h"
#include "transform/inline/inline_calls.h"

namespace spvshrink::opt {

Result<ir::Module> inline_pass(const ir::Context& context, const Explainer& explainer) {
  const auto is_forbidden = [&](ir::Index call) {
    const uint32_t control = ir::FunctionHeader(context.definition(ir::Call(context[call]).callee())).control();
    return (control & static_cast<uint32_t>(spv::FunctionControlMask::DontInline)) != 0;
  };
  std::vector<ir::Index> calls = transform::all_calls(context);
  std::erase_if(calls, is_forbidden);
  ir::Editor editor(context);
  const std::vector<ir::Index> left = transform::inline_calls(editor, calls);

  const auto verdict = [&](ir::Index call) -> std::string {
    if (is_forbidden(call)) return "kept: the callee is marked DontInline";
    if (!std::binary_search(left.begin(), left.end(), call)) return "inlined";
    const std::string_view reason = transform::why_not_inlined(context, call);
    return "kept: " + std::string(reason.empty() ? "the module would nest too deep or grow too large" : reason);
  };
  if (explainer.wanted())
    for (const ir::Index call : transform::all_calls(context))
      explainer.say(context, "call", context[call].result, verdict(call));
  return editor.finish();
}

}  // namespace spvshrink::opt
