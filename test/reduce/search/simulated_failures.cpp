#include "reduce/search/simulated_failures.h"

#include <algorithm>
#include <map>
#include <set>

namespace spvshrink::testing {
namespace {

using spv::Op;
using WordRun = std::span<const uint32_t>;

struct RawInstruction {
  Op opcode;
  WordRun words;  // After the opcode.

  // Whether it computes a value, and all its inputs are ids.
  bool is_on_values() const {
    const auto within = [&](Op first, Op last) { return first <= opcode && opcode <= last; };
    return opcode == Op::OpLoad || opcode == Op::OpCompositeConstruct || opcode == Op::OpBitcast ||
           within(Op::OpConvertFToU, Op::OpFConvert) || within(Op::OpSNegate, Op::OpDot) ||
           within(Op::OpLogicalEqual, Op::OpBitCount);
  }
  uint32_t result() const { return words[1]; }
  WordRun inputs() const { return opcode == Op::OpLoad ? words.subspan(2, 1) : words.subspan(2); }
};

std::vector<RawInstruction> raw_instructions(WordRun words) {
  constexpr size_t kHeaderWords = 5;
  std::vector<RawInstruction> module;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift)
    module.push_back(
        {static_cast<Op>(words[at] & spv::OpCodeMask), words.subspan(at + 1, (words[at] >> spv::WordCountShift) - 1)});
  return module;
}

// Each mark with the number of loops around it.
std::vector<std::pair<Mark, size_t>> marks_with_depths(WordRun words) {
  std::vector<std::pair<Mark, size_t>> marks;
  std::map<uint32_t, uint32_t> constants;
  std::set<uint32_t> merges;
  for (const RawInstruction& each : raw_instructions(words)) {
    if (each.opcode == Op::OpConstant) constants[each.result()] = each.words[2];
    if (each.opcode == Op::OpLoopMerge) merges.insert(each.words[0]);
    if (each.opcode == Op::OpLabel) merges.erase(each.words[0]);
    if (!each.is_on_values()) continue;
    for (const uint32_t id : each.inputs())
      if (constants.contains(id)) marks.emplace_back(Mark{each.opcode, constants[id]}, merges.size());
  }
  return marks;
}

}  // namespace

std::vector<Mark> unique_marks(WordRun words) {
  const std::vector<std::pair<Mark, size_t>> all = marks_with_depths(words);
  std::map<Mark, size_t> counts;
  for (const auto& [mark, depth] : all) ++counts[mark];
  std::vector<Mark> unique;
  for (const auto& [mark, depth] : all)
    if (counts[mark] == 1) unique.push_back(mark);
  return unique;
}

Failure needs_scattered(std::vector<Mark> marks) {
  return [marks = std::move(marks)](WordRun words) {
    std::set<Mark> missing(marks.begin(), marks.end());
    for (const auto& [mark, depth] : marks_with_depths(words)) missing.erase(mark);
    return missing.empty();
  };
}

Failure needs_chain(std::vector<Op> opcodes) {
  return [opcodes = std::move(opcodes)](WordRun words) {
    const std::vector<RawInstruction> module = raw_instructions(words);
    std::set<uint32_t> ends;
    for (size_t link = 0; link < opcodes.size(); ++link) {
      const std::set<uint32_t> before = std::move(ends);
      ends = {};
      for (const RawInstruction& each : module)
        if (each.opcode == opcodes[link] &&
            (link == 0 || std::ranges::any_of(each.inputs(), [&](uint32_t id) { return before.contains(id); })))
          ends.insert(each.result());
    }
    return !ends.empty();
  };
}

Failure needs_nested(size_t depth, Mark mark) {
  return [depth, mark](WordRun words) {
    return std::ranges::any_of(marks_with_depths(words),
                               [&](const auto& found) { return found.first == mark && found.second >= depth; });
  };
}

Failure needs_pressure(size_t count) {
  return [count](WordRun words) {
    const std::vector<RawInstruction> module = raw_instructions(words);
    std::set<uint32_t> computed;
    for (const RawInstruction& each : module)
      if (each.is_on_values()) computed.insert(each.result());
    std::set<uint32_t> alive;
    for (auto each = module.rbegin(); each != module.rend() && alive.size() < count; ++each) {
      WordRun used;
      if (each->opcode == Op::OpLabel) alive.clear();
      if (each->opcode == Op::OpStore) used = each->words.subspan(1, 1);
      if (each->is_on_values() && alive.erase(each->result()) > 0) used = each->inputs();
      for (const uint32_t id : used)
        if (computed.contains(id)) alive.insert(id);
    }
    return alive.size() >= count;
  };
}

}  // namespace spvshrink::testing
