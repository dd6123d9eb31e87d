#include "opt/passes.h"
#include "transform/sweep.h"

namespace spvshrink::opt {

Result<ir::Module> sweep_pass(const ir::Context& context, const Explainer& explainer) {
  ir::Editor editor(context);
  transform::sweep_preserving_meaning(editor);
  ir::Module swept = editor.finish();
  explainer.say(std::to_string(swept.instructions.size()) + " of " + std::to_string(context.size()) +
                " instructions are left");
  return swept;
}

}  // namespace spvshrink::opt
