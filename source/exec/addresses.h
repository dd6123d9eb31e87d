#pragma once

#include <functional>
#include <map>
#include <span>

#include "exec/outcome.h"

// The memories behind a shader's device addresses.
//
// Each address points to a memory of its own, so no two alias. A chain or a long array of addresses ends in null ones.
// Outcomes hold addresses of our own choice, which are the same in every run. The reference uses them as they are, and
// a device swaps them for its own and back.
namespace spvshrink::exec {

// Of one run.
constexpr uint32_t kMostAddressed = 512;

// The upper half tells the memory, and the lower half is not zero either.
constexpr uint64_t address_of(uint32_t number) { return (uint64_t{number} + 1) << 32 | 0x10000000; }
constexpr uint32_t addressed_by(uint64_t address) { return static_cast<uint32_t>(address >> 32) - 1; }

inline Field address_field(const HeldAddress& address) { return {address.offset, 0, 64}; }
inline void write_address(Bytes& holder, const HeldAddress& address) {
  write_field(holder, address_field(address), address.target ? address_of(*address.target) : 0);
}

// How the shaders see the memory behind an address.
struct Pointee {
  Slot slot;
  std::string name;
  const Shader* shader = nullptr;  // None if no shader seems to use it.
  std::vector<ir::Id> types;
  bool is_walked = false;  // It is an array of these.
  bool is_written = false;
};

// Adds the memories that `make` gives, and writes their addresses where `inputs.addresses` or else the shaders have
// them. In the second case, contents that the inputs give must have one of three things there: zero, which stays null;
// all ones, which asks for a memory; or an address of ours, as saved data has. Anything else is refused.
Addresses add_addressed_memories(std::span<const Shader* const> shaders, const Inputs& inputs,
                                 const std::function<Memory(const Pointee&)>& make, std::map<Slot, Memory>& memories,
                                 Bytes& push);

}  // namespace spvshrink::exec
