#include "reflect/address_flow.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/queries.h"

namespace spvshrink::reflect {
namespace {

using ir::Op;

constexpr uint64_t kMostWordsInValue = 256;
constexpr size_t kMostSpotsInWord = 32;
constexpr uint64_t kMostLocalBytes = uint64_t{1} << 16;
constexpr uint64_t kEndless = uint64_t{1} << 32;
constexpr uint32_t kMostRounds = 256;

// What a word may be: the word of a root plus an offset, or a pointer into a variable.
using Word = std::set<Spot>;
// A 64-bit number or an address has two, and any other scalar one. A value that is too large has none.
using Words = std::vector<Word>;

bool is_given_memory(spv::StorageClass storage) {
  using enum spv::StorageClass;
  return storage == Uniform || storage == StorageBuffer || storage == PushConstant || storage == PhysicalStorageBuffer;
}

Spot shifted(Spot spot, uint64_t bytes) {
  spot.offset += bytes;
  spot.is_addend = false;
  return spot;
}

void add_run(Spot& spot, Spot::Run run) {
  if (run.stride != 0 && (run.count != kEndless || std::ranges::count(spot.runs, run) == 0)) spot.runs.push_back(run);
}

// Types as rows of words.
class WordLayout {
 public:
  explicit WordLayout(const Shader& shader) : shader_(shader), module_(shader.module) {
    for (const ir::Index index : module_.section(ir::Section::Declarations))
      if (ir::is_type(module_[index])) counts_[module_[index].result] = std::min(measure(module_[index]), kEndless);
  }

  uint64_t count(ir::Id type) const {
    const auto found = counts_.find(type);
    return found != counts_.end() ? found->second : is_address_type(module_.definition(type)) ? 2 : 0;
  }

  uint64_t first_of(ir::Id composite, uint64_t part) const {
    const ir::Instruction& type = module_.definition(composite);
    if (!type.is(Op::OpTypeStruct)) return part * count(ir::element_type(module_, composite, 0));
    uint64_t first = 0;
    for (size_t member = 0; member < std::min<uint64_t>(part, type.size()); ++member) first += count(type.id(member));
    return first;
  }

  // In a variable without a layout, the words are packed.
  uint64_t offset_of(ir::Id composite, uint64_t part, bool has_layout) const {
    const ir::Instruction& type = module_.definition(composite);
    if (!has_layout) return 4 * first_of(composite, part);
    if (type.is(Op::OpTypeStruct))
      return ir::decoration_value(module_, composite, static_cast<uint32_t>(part), spv::Decoration::Offset).value_or(0);
    if (type.is(Op::OpTypeVector)) return part * shader_.layout.size_of(ir::VectorType(type).element());
    return part * ir::decoration_value(module_, composite, spv::Decoration::ArrayStride).value_or(0);
  }

  // Where a word lies in a buffer. Nothing for one of a float.
  std::optional<uint64_t> offset_of_word(ir::Id type, uint64_t word) const {
    for (uint64_t offset = 0;;) {
      const ir::Instruction& declared = module_.definition(type);
      if (declared.is(Op::OpTypeInt) || declared.is(Op::OpTypePointer)) return offset + 4 * word;
      const uint64_t parts = shader_.constants.element_count(type).value_or(0);
      if (parts == 0 || word >= count(type)) return std::nullopt;
      uint64_t part = 0;
      while (part + 1 < parts && first_of(type, part + 1) <= word) ++part;
      offset += offset_of(type, part, true);
      word -= first_of(type, part);
      type = ir::element_type(module_, type, part);
      // Only in an invalid module, whose types could go round.
      if (!module_.definition(type).is(Op::OpTypePointer) &&
          module_.index_of(type) >= module_.index_of(declared.result))
        return std::nullopt;
    }
  }

 private:
  uint64_t measure(const ir::Instruction& type) const {
    if (type.is(Op::OpTypeInt) || type.is(Op::OpTypeFloat)) return ir::NumberType(type).width() > 32 ? 2 : 1;
    if (type.is(Op::OpTypePointer)) return is_address_type(type) ? 2 : 1;
    const std::optional<uint64_t> parts = shader_.constants.element_count(type.result);
    return parts ? first_of(type.result, std::min(*parts, kEndless - 1)) : type.is(Op::OpTypeVoid) ? 0 : 1;
  }

  const Shader& shader_;
  const ir::Context& module_;
  std::unordered_map<ir::Id, uint64_t> counts_;
};

class AddressTracer {
 public:
  explicit AddressTracer(const Shader& shader) : shader_(shader), module_(shader.module), layout_(shader) {}

  AddressFlow trace() && {
    for (const ir::Id variable : shader_.use.variables) declare(variable);
    // Addresses are chosen only when all their candidates are known. That opens the next link of a chain.
    do {
      do {
        for_each_instruction(&AddressTracer::follow);
      } while (has_changed_);
      for_each_instruction(&AddressTracer::find_address);
    } while (has_changed_);
    for_each_instruction(&AddressTracer::note_effects);
    return std::move(flow_);
  }

 private:
  void for_each_instruction(void (AddressTracer::*visit)(ir::Index)) {
    ++rounds_;
    if (rounds_ > kMostRounds) unsupported("the shader's device addresses are too hard to follow");
    has_changed_ = false;
    for (const ir::FunctionId function : shader_.use.functions)
      for (const ir::Index index : module_.function(function).all) (this->*visit)(index);
  }

  void declare(ir::Id variable) {
    if (values_.contains(variable)) return;
    values_[variable] = {Word{Spot{static_cast<uint32_t>(flow_.roots.size())}}};
    flow_.roots.push_back({.variable = variable});
  }

  const Words& words_of(ir::Id id) { return values_[id]; }
  Word word_of(ir::Id id, size_t at) { return at < words_of(id).size() ? words_of(id)[at] : Word(); }

  void computed_with(const Word& word) {
    for (const Spot& spot : word) flow_.roots[spot.root].is_computed_with = true;
  }

  void computed_with(const Words& words) {
    for (const Word& word : words) computed_with(word);
  }

  void merge(Word& into, const Word& from) {
    for (const Spot& spot : from) {
      if (into.size() < kMostSpotsInWord) has_changed_ |= into.insert(spot).second;
      if (!into.contains(spot)) flow_.roots[spot.root].is_computed_with = true;
    }
  }

  void merge(ir::Id id, const Words& from, uint64_t first = 0) {
    const uint64_t count = layout_.count(module_.type_of(id));
    if (count > kMostWordsInValue || first + from.size() > count) return computed_with(from);
    Words& into = values_[id];
    if (&into == &from) return;
    into.resize(count);
    for (size_t at = 0; at < from.size(); ++at) merge(into[first + at], from[at]);
  }

  Words slice(ir::Id id, uint64_t first, uint64_t count) {
    Words part;
    for (uint64_t at = first; at < std::min<uint64_t>(first + count, words_of(id).size()); ++at)
      part.push_back(words_of(id)[at]);
    return part;
  }

  // The first word of the part that the literals from `operand` on select.
  uint64_t first_selected(const ir::Instruction& access, ir::Id type, size_t operand) const {
    uint64_t first = 0;
    for (; operand < access.size(); ++operand) {
      first += layout_.first_of(type, access.operands[operand].word);
      type = ir::element_type(module_, type, access.operands[operand].word);
    }
    return first;
  }

  void follow(ir::Index index) {
    const ir::Instruction& step = module_[index];
    if (follow_move(step) || follow_arithmetic(step) || follow_memory(index)) return;
    const ir::ExtendedSet set = ir::extended_set(module_, step);
    if (set == ir::ExtendedSet::DebugInfo || set == ir::ExtendedSet::NonSemantic || step.is(Op::OpArrayLength)) return;
    for (const ir::Operand& operand : step.operands) {
      if (!operand.is_id()) continue;
      if (!ir::is_pointer_type(module_, module_.type_of(operand.id()))) {
        computed_with(words_of(operand.id()));
      } else if (ir::derives_pointer(step.opcode)) {
        Word anywhere;
        for (const Spot& spot : word_of(operand.id(), 0)) anywhere.insert({.root = spot.root, .is_loose = true});
        merge(step.result, {anywhere});
      } else {
        computed_with(loaded(index, operand.id()));
      }
    }
  }

  bool follow_move(const ir::Instruction& step) {
    const ir::Id first_type = module_.type_of(step.id(0));
    switch (step.opcode) {
      case Op::OpCopyObject:
      case Op::OpCopyLogical:
      case Op::OpBitcast:
      case Op::OpConvertUToPtr:
      case Op::OpConvertPtrToU:
        if (layout_.count(first_type) != layout_.count(step.type)) return false;
        merge(step.result, words_of(step.id(0)));
        return true;
      case Op::OpUConvert:
        if (ir::scalar_width(module_, first_type) < 32 || ir::scalar_width(module_, step.type) < 32) return false;
        merge(step.result, slice(step.id(0), 0, 1));
        return true;
      case Op::OpGroupNonUniformBroadcastFirst:
        merge(step.result, words_of(step.id(1)));
        return true;
      case Op::OpSelect:
      case Op::OpPhi:
        for (size_t at = step.is(Op::OpSelect) ? 1 : 0; at < step.size(); ++at)
          merge(step.result, words_of(step.id(at)));
        return true;
      case Op::OpCompositeConstruct:
        for (uint64_t at = 0, first = 0; at < step.size(); first += layout_.count(module_.type_of(step.id(at++))))
          merge(step.result, words_of(step.id(at)), first);
        return true;
      case Op::OpCompositeExtract:
        merge(step.result, slice(step.id(0), first_selected(step, first_type, 1), layout_.count(step.type)));
        return true;
      case Op::OpCompositeInsert:
        merge(step.result, words_of(step.id(1)));
        merge(step.result, words_of(step.id(0)), first_selected(step, step.type, 2));
        return true;
      case Op::OpVectorShuffle:
        for (uint64_t at = 2, each = layout_.first_of(step.type, 1); at < step.size(); ++at) {
          const uint64_t first = step.operands[at].word * each;
          const bool is_left = first < layout_.count(first_type);
          merge(step.result, slice(step.id(is_left ? 0 : 1), is_left ? first : first - layout_.count(first_type), each),
                (at - 2) * each);
        }
        return true;
      case Op::OpFunctionCall:
        follow_call(step);
        return true;
      case Op::OpReturnValue:
        return true;
      default:
        return false;
    }
  }

  void follow_call(const ir::Instruction& call) {
    const ir::FunctionId id = ir::callee_of(module_, call);
    if (!id.valid()) return;
    const ir::Function& callee = module_.function(id);
    size_t position = 0;
    for (const ir::Index parameter : callee.parameters)
      merge(module_[parameter].result, words_of(ir::Call(call).argument(position++)));
    for (const ir::BlockId block : callee.blocks)
      if (const ir::Instruction& last = module_[module_.block(block).all.limit.previous()]; last.is(Op::OpReturnValue))
        merge(call.result, words_of(last.id(0)));
  }

  // One operand of a sum. Only the first constant is kept, since a loop could add them without end.
  Words summand(const ir::Instruction& sum, size_t side) {
    Words words = words_of(sum.id(side));
    const std::optional<uint64_t> constant = shader_.constants.value(sum.id(1 - side));
    const bool adds = sum.is(Op::OpIAdd) || sum.is(Op::OpIAddCarry);
    const bool is_wide = ir::scalar_width(module_, ir::component_type(module_, module_.type_of(sum.id(side)))) == 64;
    for (size_t at = 0; at < words.size(); at += is_wide ? 2 : 1) {
      Word moved;
      for (const Spot& spot : words[at]) {
        const bool is_known = adds && constant && *constant < kEndless / 2 && spot.offset == 0 && !spot.is_loose;
        moved.insert({.root = spot.root,
                      .offset = is_known ? *constant : 0,
                      .runs = is_known ? spot.runs : std::vector<Spot::Run>(),
                      .is_loose = !is_known,
                      .is_addend = spot.is_addend || side == 1});
      }
      words[at] = std::move(moved);
    }
    return words;
  }

  bool follow_arithmetic(const ir::Instruction& step) {
    const bool is_wide = ir::scalar_width(module_, module_.type_of(step.id(0))) == 64;
    const auto is_zero = [&](ir::Id id) {
      return module_.definition(id).is(Op::OpConstantNull) || shader_.constants.value(id) == 0;
    };
    switch (step.opcode) {
      case Op::OpIAddCarry:
        merge(step.result, summand(step, 0), layout_.first_of(step.type, 1));
        merge(step.result, summand(step, 1), layout_.first_of(step.type, 1));
        [[fallthrough]];
      case Op::OpIAdd:
        merge(step.result, summand(step, 0));
        merge(step.result, summand(step, 1));
        return true;
      case Op::OpISub:
        merge(step.result, summand(step, 0));
        computed_with(words_of(step.id(1)));
        return true;
      case Op::OpBitwiseOr:
      case Op::OpBitwiseAnd:
        // It may join two halves or drop a tag, but that depends on the bits.
        merge(step.result, words_of(step.id(0)));
        merge(step.result, words_of(step.id(1)));
        return step.is(Op::OpBitwiseOr) && joins_halves(step.id(0), step.id(1));
      case Op::OpShiftLeftLogical:
      case Op::OpShiftRightLogical:
        if (!is_wide || shader_.constants.value(step.id(1)) != 32) return false;
        merge(step.result, slice(step.id(0), step.is(Op::OpShiftLeftLogical) ? 0 : 1, 1),
              step.is(Op::OpShiftLeftLogical) ? 1 : 0);
        return true;
      case Op::OpIEqual:
      case Op::OpINotEqual:
        return is_zero(step.id(0)) || is_zero(step.id(1));
      default:
        return false;
    }
  }

  bool joins_halves(ir::Id a, ir::Id b) const {
    const auto is_low = [&](ir::Id id) { return module_.definition(id).is(Op::OpUConvert); };
    const auto is_high = [&](ir::Id id) {
      const ir::Instruction& shift = module_.definition(id);
      return shift.is(Op::OpShiftLeftLogical) && shader_.constants.value(shift.id(1)) == 32;
    };
    return (is_low(a) && is_high(b)) || (is_high(a) && is_low(b));
  }

  bool follow_memory(ir::Index index) {
    const ir::Instruction& step = module_[index];
    if (step.is(Op::OpVariable)) {
      declare(step.result);
    } else if (step.is(Op::OpLoad)) {
      merge(step.result, loaded(index, ir::Load(step).pointer()));
    } else if (step.is(Op::OpStore) || step.is(Op::OpCopyMemory)) {
      if (!is_given_memory(ir::storage_class_of(module_, step.id(0)))) store_locally(step.id(0), stored_by(index));
      if (step.is(Op::OpCopyMemory)) loaded(index, step.id(1));
    } else if (ir::is_access_chain(step.opcode) || step.is(Op::OpPtrAccessChain)) {
      Word ends;
      for (const Spot& spot : word_of(step.id(0), 0)) ends.insert(end_of_chain(step, spot));
      merge(step.result, {ends});
      merge(step.result, slice(step.id(0), 1, 1), 1);
      for (size_t at = 1; at < step.size(); ++at) computed_with(words_of(step.id(at)));
    } else {
      return false;
    }
    return true;
  }

  Spot end_of_chain(const ir::Instruction& chain, Spot spot) {
    const bool has_layout = is_given_memory(ir::storage_class_of(module_, chain.result));
    const ir::Id pointer_type = module_.type_of(chain.id(0));
    ir::Id type = ir::pointee_type(module_, pointer_type);
    size_t at = 1;
    if (chain.is(Op::OpPtrAccessChain)) {
      flow_.roots[spot.root].is_walked = true;
      add_run(spot, {ir::decoration_value(module_, pointer_type, spv::Decoration::ArrayStride).value_or(0), kEndless});
      ++at;
    }
    for (; at < chain.size(); ++at) {
      const std::optional<uint64_t> part = shader_.constants.value(chain.id(at));
      if (part) spot.offset += layout_.offset_of(type, *part, has_layout);
      if (!part)
        add_run(spot,
                {layout_.offset_of(type, 1, has_layout), shader_.constants.element_count(type).value_or(kEndless)});
      type = ir::element_type(module_, type, part.value_or(0));
    }
    return spot;
  }

  ir::Id pointee_of(ir::Id pointer) const { return ir::pointee_type(module_, module_.type_of(pointer)); }

  Word targets_of(ir::Id pointer) {
    Word targets = word_of(pointer, 0);
    std::erase_if(targets, [&](const Spot& spot) {
      return flow_.roots[spot.root].variable == ir::Id::None && !flow_.roots[spot.root].is_address;
    });
    return targets;
  }

  Word loaded_word(ir::Index index, uint64_t word, const Word& sources) {
    const auto [found, is_new] = loads_.try_emplace({index, word}, static_cast<uint32_t>(flow_.roots.size()));
    if (is_new) flow_.roots.emplace_back();
    for (const Spot& source : sources) has_changed_ |= flow_.roots[found->second].sources.insert(source).second;
    return {Spot{found->second}};
  }

  Words loaded(ir::Index index, ir::Id pointer) {
    const bool is_given = is_given_memory(ir::storage_class_of(module_, pointer));
    const uint64_t count = layout_.count(pointee_of(pointer));
    const Word targets = targets_of(pointer);
    if (count > kMostWordsInValue) {
      for (const Spot& target : targets) {
        if (is_given) computed_with(loaded_word(index, 0, {{.root = target.root, .is_loose = true}}));
        for (const auto& [offset, word] : contents_[target.root]) computed_with(word);
      }
      return {};
    }
    Words words(count);
    for (uint64_t word = 0; word < count; ++word) {
      const std::optional<uint64_t> offset = is_given ? layout_.offset_of_word(pointee_of(pointer), word) : 4 * word;
      if (!offset) continue;
      Word sources;
      for (const Spot& target : targets) sources.insert(shifted(target, *offset));
      words[word] = is_given ? loaded_word(index, word, sources) : held_at(sources);
    }
    return words;
  }

  Word held_at(const Word& sources) {
    Word held;
    for (const Spot& source : sources) {
      const std::map<uint32_t, Word>& contents = contents_[source.root];
      for (const uint32_t offset : source.offsets_in(contents.empty() ? 0 : contents.rbegin()->first + 4))
        if (const auto word = contents.find(offset); word != contents.end())
          held.insert(word->second.begin(), word->second.end());
    }
    return held;
  }

  Words stored_by(ir::Index index) {
    return module_[index].is(Op::OpStore) ? words_of(module_[index].id(1)) : loaded(index, module_[index].id(1));
  }

  void store_locally(ir::Id pointer, const Words& words) {
    if (ir::storage_class_of(module_, pointer) == spv::StorageClass::Output) computed_with(words);
    for (const Spot& target : targets_of(pointer)) {
      const uint64_t size = 4 * layout_.count(pointee_of(flow_.roots[target.root].variable));
      if (size > kMostLocalBytes) return computed_with(words);
      for (size_t word = 0; word < words.size(); ++word)
        for (const uint32_t offset : shifted(target, 4 * word).offsets_in(words[word].empty() ? 0 : size))
          merge(contents_[target.root][offset], words[word]);
    }
  }

  // Two loads of one address are two roots, so those behind addresses are not told apart here.
  bool lies_before(const Spot& low, const Spot& high) const {
    for (const Spot& first : flow_.roots[low.root].sources)
      for (const Spot& second : flow_.roots[high.root].sources)
        if (first.offset + 4 == second.offset && first.runs == second.runs &&
            flow_.roots[first.root].variable == flow_.roots[second.root].variable)
          return true;
    return false;
  }

  void find_address(ir::Index index) {
    const ir::Instruction& step = module_[index];
    if (!is_address_type(module_.definition(step.type)) || ir::derives_pointer(step.opcode)) return;
    const Word highs = word_of(step.result, 1);
    Word lows = word_of(step.result, 0);
    std::erase_if(lows, [&](const Spot& low) {
      return std::ranges::none_of(highs, [&](const Spot& high) { return lies_before(low, high); });
    });
    const bool has_base = !std::ranges::all_of(lows, &Spot::is_addend);
    for (const Spot& low : lows) {
      Root& root = flow_.roots[low.root];
      if (low.is_addend && has_base) continue;
      has_changed_ |= !std::exchange(root.is_address, true);
      root.types.insert(pointee_of(step.result));
      root.is_walked = root.is_walked || low.is_loose || low.offset != 0;
    }
  }

  void note_effects(ir::Index index) {
    const ir::Instruction& step = module_[index];
    const bool stores = step.is(Op::OpStore) || step.is(Op::OpCopyMemory);
    if (!stores && !step.is(Op::OpLoad) && !ir::is_atomic(step.opcode)) return;
    const ir::Id pointer = step.id(0);
    const Word targets = targets_of(pointer);
    if (targets.empty() && is_address_type(module_.definition(module_.type_of(pointer)))) flow_.untraced = index;
    for (const Spot& target : targets) flow_.roots[target.root].is_written |= !step.is(Op::OpLoad);
    if (!stores || !is_given_memory(ir::storage_class_of(module_, pointer))) return;

    const Words words = stored_by(index);
    for (size_t at = 0; at < words.size(); ++at) {
      const std::optional<uint64_t> offset = layout_.offset_of_word(pointee_of(pointer), at);
      if (!offset || at + 1 == words.size() || layout_.offset_of_word(pointee_of(pointer), at + 1) != *offset + 4 ||
          !is_whole_copy(words[at], words[at + 1])) {
        computed_with(words[at]);
        continue;
      }
      for (const Spot& low : words[at++])
        for (const Spot& target : targets) flow_.roots[low.root].copies.insert(shifted(target, *offset));
    }
  }

  bool is_whole_copy(const Word& lows, const Word& highs) const {
    const auto has_high = [&](const Spot& low) {
      return !low.is_loose && low.offset <= kAddressSlack &&
             std::ranges::any_of(highs, [&](const Spot& high) { return lies_before(low, high); });
    };
    const auto has_low = [&](const Spot& high) {
      return high == Spot{high.root} &&
             std::ranges::any_of(lows, [&](const Spot& low) { return lies_before(low, high); });
    };
    return !lows.empty() && std::ranges::all_of(lows, has_high) && std::ranges::all_of(highs, has_low);
  }

  const Shader& shader_;
  const ir::Context& module_;
  const WordLayout layout_;
  AddressFlow flow_;
  std::unordered_map<ir::Id, Words> values_;
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> loads_;  // The root of each word of an instruction.
  std::map<uint32_t, std::map<uint32_t, Word>> contents_;    // Of the shader's own variables, by root and offset.
  bool has_changed_ = false;
  uint32_t rounds_ = 0;
};

}  // namespace

std::vector<uint32_t> Spot::offsets_in(uint64_t size) const {
  size = std::min(size, kEndless);
  if (offset >= size || offset + 4 > size) return {};
  std::vector<uint32_t> offsets = {static_cast<uint32_t>(offset)};
  for (const Run& run : runs) {
    // Runs that overlap would give the same offsets again and again.
    for (size_t at = 0, known = offsets.size(); at < known && offsets.size() < size; ++at)
      for (uint64_t step = 1; step < run.count && offsets[at] + step * run.stride + 4 <= size; ++step)
        offsets.push_back(static_cast<uint32_t>(offsets[at] + step * run.stride));
  }
  return offsets;
}

bool is_address_type(const ir::Instruction& type) {
  return type.is(Op::OpTypePointer) && ir::PointerType(type).storage() == spv::StorageClass::PhysicalStorageBuffer;
}

AddressFlow address_flow(const Shader& shader) {
  for (const ir::Index index : shader.module.section(ir::Section::Declarations))
    if (is_address_type(shader.module[index])) return AddressTracer(shader).trace();
  return {};
}

}  // namespace spvshrink::reflect
