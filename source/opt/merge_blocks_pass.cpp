#include "opt/passes.h"
#include "transform/cfg/merge_blocks.h"

namespace spvshrink::opt {

Result<ir::Module> merge_blocks_pass(const ir::Context& context, const Explainer& explainer) {
  ir::Editor editor(context);
  const size_t joined = transform::merge_blocks(editor, transform::Reconvergence::Preserve);
  explainer.say(std::to_string(joined) + " of " + std::to_string(context.blocks().size()) +
                " blocks joined to their predecessors");
  return editor.finish();
}

}  // namespace spvshrink::opt
