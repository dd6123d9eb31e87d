#include "reduce/search/beliefs/facts.h"

#include <algorithm>

#include "analysis/memory/composite_accesses.h"
#include "ir/queries.h"
#include "support/hash.h"

namespace spvshrink::reduce {
namespace {

// Whether operands can go from the middle of the instruction, so that a place does not tell one from another.
bool is_operand_list(ir::Op opcode) {
  using ir::Op;
  return analysis::lists_constituents(opcode) || ir::is_access_chain(opcode) || opcode == Op::OpPhi ||
         opcode == Op::OpSwitch || opcode == Op::OpTypeStruct || opcode == Op::OpTypeFunction ||
         opcode == Op::OpFunctionCall || opcode == Op::OpEntryPoint;
}

}  // namespace

Facts::Facts(const ir::Context& context)
    : context_(context), content_(context.globals().size()), by_serial_(context.module().next_serial) {
  hash_declarations();
  entries_.reserve(8 * context.size());
  first_.reserve(context.size() + 1);
  for (const ir::Index index : context.instructions()) {
    by_serial_[context[index].serial] = index;
    first_.push_back(static_cast<Fact>(entries_.size()));
    add_facts(index);
  }
  first_.push_back(static_cast<Fact>(entries_.size()));
}

// A list's entries and an array's length are left out: they are facts of that declaration, and not of all its users.
void Facts::hash_declarations() {
  for (const ir::Index index : context_.globals()) {
    const ir::Instruction& declaration = context_[index];
    uint64_t& content = content_[index];
    const bool is_type = ir::is_type(declaration);
    content = is_type || ir::is_constant(declaration.opcode)
                  ? hash_combine(1, static_cast<uint32_t>(declaration.opcode))
                  : hash_combine(0, declaration.serial);
    if (is_operand_list(declaration.opcode) || !(is_type || ir::is_constant(declaration.opcode))) continue;
    for (const ir::Operand& operand : declaration.operands) {
      const ir::Index part = context_.index_of(operand.id());
      if (!operand.is_id()) content = hash_combine(content, operand.word);
      if (part < index && ir::is_type(context_[part])) content = hash_combine(content, content_[part]);
    }
  }
}

void Facts::add_facts(ir::Index index) {
  const ir::Instruction& instruction = context_[index];
  const size_t first = entries_.size();
  // The low bits of a tag hold the aspect. A high one sorts it after the presence, whose tag is the opcode.
  constexpr uint32_t kTagStep = 16;
  static_assert(kAspects <= kTagStep);
  const auto add = [&](Aspect aspect, uint64_t place, uint64_t what, ir::Index source = {}) {
    const auto hash = static_cast<uint32_t>(hash_combine(hash_combine(1, place), what)) >> 5 | 1U << 27;
    entries_.push_back({hash * kTagStep + static_cast<uint32_t>(aspect), index, source, aspect});
  };
  entries_.push_back({static_cast<uint32_t>(instruction.opcode), index, {}, Aspect::Presence});
  if (const ir::Index type = context_.index_of(instruction.type); type < content_.size())
    add(Aspect::Type, 0, content_[type]);
  // In module order, decorations come before the code.
  const bool is_computed = context_.block_of(index).valid() && instruction.type != ir::Id::None;
  const std::span<const ir::Use> uses = context_.uses(instruction.result);
  for (const ir::Use& use : uses) {
    if (context_.section(ir::Section::Annotations).contains(use.user))
      add(Aspect::Decoration, 0, context_[use.user].serial, use.user);
    if (!context_.code().contains(use.user)) continue;
    if (is_computed) add(Aspect::Used, 0, 0, use.user == uses.back().user ? use.user : ir::Index());
    break;
  }

  const bool is_list = is_operand_list(instruction.opcode);
  uint64_t text = 0;
  for (size_t at = 0; at < instruction.size(); ++at) {
    const ir::Operand& operand = instruction.operands[at];
    const size_t place = is_list ? 0 : at;
    const ir::Index from = context_.index_of(operand.id());
    const ir::Instruction& definition = context_[from];
    if (operand.kind == ir::Operand::Kind::String) {
      text = hash_combine(text, operand.word);
    } else if (!operand.is_id()) {
      add(Aspect::Literal, place, operand.word);
    } else if (definition.is(ir::Op::OpUndef)) {
      continue;
    } else if (from < content_.size() && ir::is_constant(definition.opcode)) {
      if (!is_list) add(Aspect::Defined, place, 2);
      if (!is_list) add(Aspect::Sort, place, 0);
      add(Aspect::Constant, place, content_[from], from);
    } else if (from < content_.size() || definition.type == ir::Id::None || definition.is(ir::Op::OpFunction)) {
      add(Aspect::Link, place, from < content_.size() ? content_[from] : definition.serial);
    } else {
      add(Aspect::Defined, place, 2, from);
      add(Aspect::Sort, place, 1, from);
      add(Aspect::Source, place, static_cast<uint32_t>(definition.opcode), from);
      add(Aspect::Value, place, definition.serial, from);
    }
  }
  if (text != 0) add(Aspect::Literal, 0, text);

  // Equal entries of a list count up, so that a list with fewer of them loses the last.
  const std::span<Entry> own = std::span(entries_).subspan(first);
  std::sort(own.begin(), own.end(),
            [](const Entry& a, const Entry& b) { return a.tag != b.tag ? a.tag < b.tag : a.source < b.source; });
  bool has_repeats = false;
  for (size_t at = 1, repeat = 0; at < own.size(); ++at) {
    repeat = own[at].tag == own[at - 1 - repeat].tag ? repeat + 1 : 0;
    own[at].tag += static_cast<uint32_t>(repeat) * kTagStep;
    has_repeats = has_repeats || repeat > 0;
  }
  if (has_repeats)
    std::stable_sort(own.begin() + 1, own.end(), [](const Entry& a, const Entry& b) { return a.tag < b.tag; });
}

void Facts::index_sources() const {
  Grouped<Fact>::Pairs pairs;
  for (Fact fact = 0; fact < size(); ++fact)
    if (entries_[fact].source.valid()) pairs.emplace_back(entries_[fact].source, fact);
  by_source_ = Grouped<Fact>(context_.size(), pairs);
}

Fact Facts::find(FactKey key) const {
  const ir::Index owner = index_of(static_cast<uint32_t>(key >> 32));
  if (!owner.valid()) return kNoFact;
  const auto tag = static_cast<uint32_t>(key);
  const auto end = entries_.begin() + first_[owner + 1];
  const auto found =
      std::partition_point(entries_.begin() + first_[owner], end, [&](const Entry& entry) { return entry.tag < tag; });
  return found != end && found->tag == tag ? static_cast<Fact>(found - entries_.begin()) : kNoFact;
}

std::vector<Fact> Facts::lost_in(const Facts& candidate) const {
  std::vector<Fact> lost;
  for (Fact fact = 0; fact < size(); ++fact)
    if (candidate.find(key(fact)) == kNoFact) lost.push_back(fact);
  return lost;
}

}  // namespace spvshrink::reduce
