#include "opt/passes.h"
#include "transform/sweep.h"

namespace spvshrink::opt {

PassRun sweep_pass(const std::vector<spv::Decoration>& kept) {
  return [kept](const ir::Context& context, const Explainer& explainer) -> Result<ir::Module> {
    ir::Editor editor(context);
    transform::sweep_preserving_meaning(editor, kept);
    ir::Module swept = editor.finish();
    explainer.say(std::to_string(swept.instructions.size()) + " of " + std::to_string(context.size()) +
                  " instructions are left");
    return swept;
  };
}

}  // namespace spvshrink::opt
