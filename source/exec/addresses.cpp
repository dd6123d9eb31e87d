#include "exec/addresses.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "exec/refusal.h"
#include "ir/queries.h"
#include "reflect/address_flow.h"
#include "reflect/source_places.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

using reflect::Root, reflect::Spot;

constexpr uint32_t kLongestChain = 16;
constexpr size_t kMostTargetsOfOneHolder = 128;
// Lower numbers are offsets in the push constants. All keep an address within 48 bits.
constexpr uint32_t kFirstHashedNumber = 4096;
constexpr uint32_t kHashedNumbers = 28000;

// The number of a shader, and that of a `Root` in its `AddressFlow`.
using StageRoot = std::pair<size_t, uint32_t>;
using StageRoots = std::set<StageRoot>;

bool is_our_address(uint64_t bits) {
  const uint32_t number = addressed_by(bits);
  return number < kFirstHashedNumber + kHashedNumbers + kMostAddressed && bits == address_of(number);
}

std::string place_text(const HeldAddress& address) {
  return fmt::format("byte {} of {}", address.offset,
                     address.holder == kPushSlot ? "the push constants" : slot_name(address.holder));
}

class AddressPlanner {
 public:
  AddressPlanner(std::span<const Shader* const> shaders, const Inputs& inputs,
                 const std::function<Memory(const Pointee&)>& make, std::map<Slot, Memory>& memories, Bytes& push)
      : shaders_(shaders), inputs_(inputs), make_(make), memories_(memories), push_(push) {
    for (const HeldAddress& address : inputs.addresses) given_[address.holder].push_back(address);
    for (const Shader* shader : shaders) flows_.push_back(reflect::address_flow(*shader));
  }

  Addresses plan() && {
    for (size_t stage = 0; stage < flows_.size(); ++stage) add_stage(stage);
    std::deque<std::pair<Slot, uint32_t>> pending = {{kPushSlot, 0}};
    for (const auto& [slot, memory] : memories_) pending.emplace_back(slot, 0);
    for (; !pending.empty(); pending.pop_front()) {
      const auto [holder, depth] = pending.front();
      for (const Slot target : fill(holder, depth)) pending.emplace_back(target, depth + 1);
    }
    if (!addresses_.held.empty()) follow_bits();
    return std::move(addresses_);
  }

 private:
  const Root& root_at(StageRoot root) const { return flows_[root.first].roots[root.second]; }
  Bytes& bytes_of(Slot slot) { return slot == kPushSlot ? push_ : memories_.at(slot).before; }

  void add_stage(size_t stage) {
    const Shader& shader = *shaders_[stage];
    if (flows_[stage].untraced.valid() && given_.empty())
      unsupported("a device address comes from no buffer or push constant, so it cannot be filled in: " +
                  reflect::describe_instruction(shader.module, flows_[stage].untraced));
    for (uint32_t number = 0; number < flows_[stage].roots.size(); ++number) {
      const Root& root = flows_[stage].roots[number];
      for (const Spot& source : root.sources)
        if (root.is_address) addresses_in_[{stage, source.root}].emplace_back(&source, number);
      if (root.variable == ir::Id::None) continue;
      if (ir::storage_class_of(shader.module, root.variable) == spv::StorageClass::PushConstant)
        see(kPushSlot, {stage, number});
      for (const Resource& resource : shader.resources)
        if (resource.is_block() && std::ranges::count(resource.variables, root.variable) != 0)
          for (uint32_t element = 0; element < resource.count; ++element)
            see(slot_of(resource, element), {stage, number});
    }
  }

  void see(Slot slot, StageRoot root) {
    roots_of_[slot].insert(root);
    slots_of_[root].push_back(slot);
  }

  // Returns the memories that it has made.
  std::vector<Slot> fill(Slot holder, uint32_t depth) {
    const size_t size = bytes_of(holder).size();
    std::map<uint32_t, StageRoots> found;
    for (const StageRoot& root : roots_of_[holder])
      for (const auto& [spot, address] : addresses_in_[root])
        for (const uint32_t offset : spot->offsets_in(size)) found[offset].emplace(root.first, address);

    std::vector<Slot> made;
    for (const HeldAddress& address : given_.empty() ? chosen(holder, found, depth) : given_to(holder)) {
      if (uint64_t{address.offset} + 8 > size) continue;
      write_address(bytes_of(holder), address);
      addresses_.held.push_back(address);
      if (!address.target || memories_.contains(addressed_slot(*address.target))) continue;
      made.push_back(addressed_slot(*address.target));
      memories_[made.back()] = make_(pointee_of(address, found[address.offset]));
      for (const StageRoot& root : found[address.offset]) see(made.back(), root);
    }
    return made;
  }

  std::vector<HeldAddress> given_to(Slot holder) const {
    const auto found = given_.find(holder);
    return found != given_.end() ? found->second : std::vector<HeldAddress>();
  }

  std::vector<HeldAddress> chosen(Slot holder, const std::map<uint32_t, StageRoots>& found, uint32_t depth) {
    std::vector<HeldAddress> addresses;
    for (const auto& [offset, roots] : found) {
      if (!addresses.empty() && offset < addresses.back().offset + 8) continue;
      addresses.push_back({holder, offset});
      if (is_given_as_null(addresses.back())) continue;
      if (depth < kLongestChain && addresses.size() <= kMostTargetsOfOneHolder && numbers_.size() < kMostAddressed)
        addresses.back().target = number_for(holder, offset);
    }
    return addresses;
  }

  // Refuses a given word that would have to be replaced.
  bool is_given_as_null(const HeldAddress& address) {
    const Slot holder = address.holder;
    const bool is_given = holder == kPushSlot
                              ? inputs_.push.has_value()
                              : inputs_.buffers.contains(holder) || inputs_.buffers.contains(holder.array());
    if (!is_given || uint64_t{address.offset} + 8 > bytes_of(holder).size()) return false;
    const uint64_t bits = read_field(bytes_of(holder), address_field(address));
    if (bits != 0 && bits != UINT64_MAX && !is_our_address(bits))
      unsupported(fmt::format(
          "the given data has {:#x} at {}, where the shader takes a device address. No memory can be put at "
          "that address; write 8 bytes of 0xFF there to have some allocated, or zeros for a null address",
          bits, place_text(address)));
    return bits == 0;
  }

  // It depends on the place alone, so a memory keeps its contents when the shader loses its other addresses.
  uint32_t number_for(Slot holder, uint32_t offset) {
    const uint32_t place[] = {holder.set, holder.binding, holder.element, offset};
    uint32_t number = holder == kPushSlot && offset < kFirstHashedNumber
                          ? offset
                          : kFirstHashedNumber + static_cast<uint32_t>(hash_words(place) % kHashedNumbers);
    while (numbers_.contains(number)) ++number;
    numbers_.insert(number);
    return number;
  }

  Pointee pointee_of(const HeldAddress& address, const StageRoots& roots) const {
    Pointee pointee{.slot = addressed_slot(address.target.value_or(0)), .name = "behind " + place_text(address)};
    for (const StageRoot& each : roots) {
      const Root& root = root_at(each);
      if (pointee.shader == nullptr) pointee.shader = shaders_[each.first];
      for (const ir::Id type : root.types)
        if (pointee.shader == shaders_[each.first] && std::ranges::count(pointee.types, type) == 0)
          pointee.types.push_back(type);
      pointee.is_walked = pointee.is_walked || root.is_walked || pointee.shader != shaders_[each.first];
      pointee.is_written = pointee.is_written || root.is_written;
    }
    return pointee;
  }

  using Starts = std::map<Slot, std::set<uint32_t>>;  // Of addresses.

  struct Overlap {
    bool exact = false;
    bool partial = false;
  };

  // How the words that a root is loaded from meet these addresses.
  Overlap overlap_of(size_t stage, const Root& root, const Starts& addresses, uint32_t bytes) {
    Overlap overlap;
    for (const Spot& source : root.sources) {
      for (const Slot slot : slots_of_[{stage, source.root}]) {
        const auto starts = addresses.find(slot);
        if (starts == addresses.end()) continue;
        overlap.partial = overlap.partial || source.is_loose;
        for (const uint32_t offset : source.offsets_in(bytes_of(slot).size())) {
          const auto next = starts->second.lower_bound(offset - std::min(offset, 7U));
          if (next == starts->second.end() || *next >= offset + bytes) continue;
          overlap.exact |= *next == offset;
          overlap.partial |= *next != offset;
        }
      }
    }
    return overlap;
  }

  // Finds where the addresses are copied to, and whether anything else is made of them.
  void follow_bits() {
    Starts held;
    Starts stored;
    for (const HeldAddress& address : addresses_.held) held[address.holder].insert(address.offset);
    for_each_root([&](size_t stage, const Root& root) {
      if (root.copies.empty()) return;
      const Overlap overlap = overlap_of(stage, root, held, 8);
      addresses_.are_computed_with |= overlap.partial;
      for (const Spot& copy : overlap.exact ? root.copies : std::set<Spot>()) {
        addresses_.are_computed_with |= copy.is_loose;
        for (const Slot slot : slots_of_[{stage, copy.root}])
          for (const uint32_t offset : copy.offsets_in(std::max<size_t>(bytes_of(slot).size(), 4) - 4))
            if (!held[slot].contains(offset) && stored[slot].insert(offset).second)
              addresses_.stored.push_back({slot, offset});
      }
    });
    for_each_root([&](size_t stage, const Root& root) {
      const auto meets = [&](const Starts& addresses, uint32_t bytes) {
        const Overlap overlap = overlap_of(stage, root, addresses, bytes);
        return overlap.exact || overlap.partial;
      };
      // A copy is followed further only from where an address was before.
      addresses_.are_computed_with |=
          (root.is_computed_with && (meets(held, 4) || meets(stored, 4))) || (!root.copies.empty() && meets(stored, 8));
    });
  }

  void for_each_root(const std::function<void(size_t, const Root&)>& visit) const {
    for (size_t stage = 0; stage < flows_.size(); ++stage)
      for (const Root& root : flows_[stage].roots) visit(stage, root);
  }

  std::span<const Shader* const> shaders_;
  const Inputs& inputs_;
  const std::function<Memory(const Pointee&)>& make_;
  std::map<Slot, Memory>& memories_;
  Bytes& push_;
  std::map<Slot, std::vector<HeldAddress>> given_;
  std::vector<reflect::AddressFlow> flows_;
  std::map<StageRoot, std::vector<std::pair<const Spot*, uint32_t>>> addresses_in_;  // With the roots that they are.
  std::map<Slot, StageRoots> roots_of_;
  std::map<StageRoot, std::vector<Slot>> slots_of_;
  std::set<uint32_t> numbers_;
  Addresses addresses_;
};

}  // namespace

Addresses add_addressed_memories(std::span<const Shader* const> shaders, const Inputs& inputs,
                                 const std::function<Memory(const Pointee&)>& make, std::map<Slot, Memory>& memories,
                                 Bytes& push) {
  return AddressPlanner(shaders, inputs, make, memories, push).plan();
}

}  // namespace spvshrink::exec
