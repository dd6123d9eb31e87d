// Holds what the analyses claim against what a device does.
#include "analysis/dependence/dependency_graph.h"
#include "analysis/dependence/uniformity.h"
#include "analysis/named.h"
#include "ir/editor.h"
#include "opt/execution.h"
#include "opt/random_branches.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

using ir::Op;

TEST(AnalysesByExecution, UniformValuesNeverDiffer) {
  SKIP_WITHOUT_DEVICE();
  int uniform = 0;
  int seen_to_differ = 0;
  for (unsigned seed = 0; seed < testing::campaign_size(6); ++seed) {
    const std::string glsl = testing::RandomBranches(seed, true).glsl();
    const ir::Module plain = testing::compiled(glsl);
    if (testing::count_opcode(plain, Op::OpAtomicOr) == 0) continue;
    exec::Inputs inputs;
    inputs.buffers[{0, 1}] = exec::Bytes(4096);
    const std::vector<uint32_t> unequal = testing::words_in(testing::executed(plain, inputs), 1);
    for (const ir::Module& module : {plain, testing::optimized(plain, {"--ssa"})}) {
      const ir::Context context(module);
      ir::Index compared;
      for (const ir::Index index : context.code()) {
        if (context[index].is(Op::OpGroupNonUniformAllEqual)) compared = context.index_of(context[index].id(1));
        if (!context[index].is(Op::OpAtomicOr)) continue;
        const uint64_t probe = *ir::constant_value(context, context.definition(context[index].id(0)).id(2));
        seen_to_differ += static_cast<int>(unequal[probe]);
        if (context.get<analysis::Uniformity>().is_divergent(compared)) continue;
        ++uniform;
        EXPECT_EQ(unequal[probe], 0U) << "seed " << seed << ", probe " << probe << "\n" << glsl;
      }
    }
  }
  RecordProperty("uniform", uniform);
  RecordProperty("seen_to_differ", seen_to_differ);
  EXPECT_GT(uniform, 0);
  EXPECT_GT(seen_to_differ, 0);
}

TEST(AnalysesByExecution, StoresOutsideASliceDoNotMatter) {
  SKIP_WITHOUT_DEVICE();
  int removed = 0;
  for (unsigned seed = 0; seed < testing::campaign_size(4); ++seed) {
    const ir::Context context(testing::compiled(testing::RandomBranches(seed).glsl()));
    // Loops are roots too, so that they still end.
    std::vector<ir::Index> roots = testing::instructions_with(context, Op::OpLoopMerge);
    for (const ir::Index store : testing::instructions_with(context, Op::OpStore))
      if (ir::storage_class_of(context, context[store].id(0)) == spv::StorageClass::StorageBuffer)
        roots.push_back(store);
    const std::vector<bool> needed = analysis::needed_instructions(context, roots);
    ir::Editor editor(context);
    for (const ir::Index store : testing::instructions_with(context, Op::OpStore)) {
      if (needed[store]) continue;
      editor.remove(store);
      ++removed;
    }
    EXPECT_EQ(testing::difference(context.module(), editor.finish()), "") << "seed " << seed;
  }
  RecordProperty("removed", removed);
  EXPECT_GT(removed, 0);
}

}  // namespace
}  // namespace spvshrink::opt
