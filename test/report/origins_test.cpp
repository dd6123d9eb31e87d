#include "report/origins.h"

#include <gtest/gtest.h>

#include "ir/editor.h"
#include "opt/run_passes.h"
#include "reflect/source_places.h"
#include "testing/shaders.h"

namespace spvshrink::report {
namespace {

bool is_arithmetic(const ir::Instruction& instruction) {
  for (const ir::Op opcode :
       {ir::Op::OpIAdd, ir::Op::OpIMul, ir::Op::OpBitwiseXor, ir::Op::OpBitwiseAnd, ir::Op::OpExtInst})
    if (instruction.is(opcode)) return true;
  return false;
}

// Each operation gets its index as its line. Passes carry lines along, which tells where a copy truly came from.
ir::Module with_index_lines(const ir::Context& context) {
  ir::Editor editor(context);
  ir::Instruction file{ir::Op::OpString, ir::Id::None, editor.fresh_id()};
  ir::append_string(file.operands, "a");
  editor.insert_before(context.section(ir::Section::Debug).first, file);
  for (const ir::Index index : context.code())
    if (is_arithmetic(context[index]))
      editor.insert_before(index, ir::statement(ir::Op::OpLine, {file.result, ir::literal(index), ir::literal(0)}));
  return editor.finish();
}

ir::Module without_lines(ir::Module module) {
  std::erase_if(module.instructions, [](const ir::Instruction& instruction) {
    return instruction.is(ir::Op::OpLine) || instruction.is(ir::Op::OpNoLine) || instruction.is(ir::Op::OpString);
  });
  return module;
}

struct Tally {
  size_t right = 0;
  size_t wrong = 0;
  size_t unknown = 0;
};

void tally_matches(const ir::Context& before, const std::vector<std::string>& passes, Tally& tally) {
  const ir::Context lined(testing::optimized(with_index_lines(before), passes));
  const std::vector<reflect::SourcePlace> places = reflect::source_places(lined);
  std::vector<uint32_t> truths;
  for (const ir::Index index : lined.code())
    if (is_arithmetic(lined[index])) truths.push_back(places[index].line);

  const ir::Context after(without_lines(lined.module()));
  const std::vector<ir::Index> matches = match_instructions(before, after);
  auto truth = truths.begin();
  for (const ir::Index index : after.code())
    if (is_arithmetic(after[index])) {
      const uint32_t expected = *truth++;
      ++(!matches[index].valid() ? tally.unknown : matches[index] == expected ? tally.right : tally.wrong);
    }
}

TEST(Origins, CopiesAreTracedToTheirOriginals) {
  for (const std::vector<std::string>& passes : {std::vector<std::string>{"--inline"}, {"-O"}}) {
    Tally tally;
    for (unsigned seed = 1; seed <= testing::campaign_size(2); ++seed)
      tally_matches(ir::Context(testing::generated(seed, 4)), passes, tally);
    std::printf("%s: %zu right, %zu wrong, %zu unknown\n", passes[0].c_str(), tally.right, tally.wrong, tally.unknown);
    EXPECT_GT(tally.right, 3 * tally.unknown);
    EXPECT_GT(tally.right, 20 * tally.wrong);
  }
}

}  // namespace
}  // namespace spvshrink::report
