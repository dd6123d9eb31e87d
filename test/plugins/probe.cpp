// A plugin that exercises the C++ header.
#include <spirv-shrink/plugin.h>

#include <random>
#include <stdexcept>

namespace {

using namespace spvshrink::plugin;

std::string ids_of(const Module& module, const std::vector<Index>& indices) {
  std::string text;
  for (const Index index : indices)
    if (module.result_id(index) != 0) text += " " + std::to_string(module.result_id(index));
  return text;
}

// Explains what the host knows about an id.
void describe(Editor& editor, const char* value) {
  const uint32_t subject = std::stoul(value);
  const Index index = editor.definition(subject).value();
  std::vector<Index> dominators;
  for (Index other = 0; other < editor.size(); ++other)
    if (editor.dominates(other, index)) dominators.push_back(other);
  editor.explain("inside" + ids_of(editor, {editor.function_of(index).value(), editor.block_of(index).value()}));
  editor.explain("users" + ids_of(editor, editor.users(subject)));
  editor.explain("dominators" + ids_of(editor, dominators));
  editor.explain("needs" + ids_of(editor, editor.slice({index}, SPVSHRINK_SLICE_WITHOUT_CONTROL)));
  editor.explain("affects" + ids_of(editor, editor.slice({index}, SPVSHRINK_SLICE_DEPENDENTS)));
}

// Puts an OpCopyObject between each OpIMul and its first operand, and lets each OpISub's first operand stand for it.
void rewire(Editor& editor, const char* /*value*/) {
  for (Index index = 0; index < editor.size(); ++index) {
    const uint32_t type = editor.type_id(index);
    if (editor.opcode(index) == SpvOpIMul) {
      const uint32_t copy = editor.fresh_id();
      editor.insert_before(index, SpvOpCopyObject, type, copy, {editor.operand(index, 0)});
      editor.replace(index, SpvOpIMul, type, editor.result_id(index), {id(copy), editor.operand(index, 1)});
    } else if (editor.opcode(index) == SpvOpISub) {
      editor.replace_uses(editor.result_id(index), editor.operand(index, 0).word);
      editor.remove(index);
    }
  }
}

std::vector<Offer> find_selections(const Module& module) {
  std::vector<Offer> offers;
  for (Index index = 1; index < module.size(); ++index)
    if (module.opcode(index) == SpvOpBranchConditional && module.opcode(index - 1) == SpvOpSelectionMerge)
      offers.insert(offers.end(), {{index, 1}, {index, 2}, {index, 2}});
  return offers;
}

void take_arm(Editor& editor, Index branch, uint32_t arm) {
  if (!editor.claim(branch)) return;
  editor.remove(branch - 1);
  editor.replace(branch, SpvOpBranch, 0, 0, {editor.operand(branch, arm)});
  editor.repair_control_flow();
}

std::vector<Offer> find_everything(const Module& module) {
  std::vector<Offer> offers;
  for (Index index = 0; index < module.size(); ++index) offers.push_back({index, 0, UINT32_MAX});
  return offers;
}

// Well-formed calls that make nonsense, which differs from module to module.
void scramble(Editor& editor, Index subject, uint32_t /*variant*/) {
  std::minstd_rand random(subject * 7919 + editor.size());
  const auto any_index = [&] { return static_cast<Index>(random() % editor.size()); };
  const auto any_id = [&] { return random() % 8 == 0 ? UINT32_MAX : 1 + any_index(); };
  Operands operands(random() % 4);
  for (Operand& operand : operands) operand = {any_id(), static_cast<uint32_t>(random() % 2)};
  const Index model = any_index();
  const uint32_t op = editor.opcode(model);
  switch (random() % 8) {
    case 0:
      return editor.remove(subject);
    case 1:
      return editor.replace(subject, op, editor.type_id(model), editor.result_id(subject), operands);
    case 2:
      return editor.insert_before(subject + 1, op, editor.type_id(model), editor.result_id(model), operands);
    case 3:
      return editor.replace_uses(any_id(), any_id());
    case 4:
      return static_cast<void>(editor.declare(op, editor.type_id(model), operands));
    default:
      return editor.repair_control_flow();
  }
}

void throw_up(Editor& /*editor*/, const char* value) {
  if (value != nullptr) throw std::runtime_error(value);
  throw 1;
}

}  // namespace

SPVSHRINK_PLUGIN(registry) {
  registry.add_pass<describe>("describe", "Explain an id", "=ID");
  registry.add_pass<rewire>("rewire", "Insert, replace and remove");
  registry.add_pass<throw_up>("throw", "Throw an exception", "[=TEXT]");
  registry.add_finder<find_selections, take_arm>("take-arm", "Keep one arm of a selection");
  registry.add_finder<find_everything, scramble>("scramble", "Edit at random", SPVSHRINK_FINDER_ASKS_VALIDATOR);
}
