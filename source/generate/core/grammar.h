#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "spirv/domains.h"

// What the grammar of SPIRV-Headers says about writing an instruction.
namespace spvshrink::generate {

// Where an instruction or a capability comes from.
struct Origin {
  uint32_t minor;              // The version of SPIR-V that has it, if any does.
  std::string_view extension;  // What brings it to earlier ones, if anything does.
};

enum class Category : uint8_t { Arithmetic, Relational, Other };

// The grammar's entry for one operation.
struct Form {
  spirv::Operation operation;
  std::string_view name;
  Category category;
  bool has_result;
  // A letter for each that it must have: 'v' a value, 's' a scope, 'm' memory semantics, 'g' a group operation.
  std::string_view operands;
  Origin origin;
  uint8_t capability_count;
  std::array<spv::Capability, 4> listed_capabilities;

  spv::Op opcode() const { return static_cast<spv::Op>(operation); }
  bool has(spirv::Trait trait) const { return spirv::traits_of(operation).has(trait); }
  bool mentions(std::string_view word) const { return name.find(word) != std::string_view::npos; }
  // Whether it takes integers as signed or as unsigned, if that matters.
  std::optional<bool> is_signed() const;
  // Any one of them allows it.
  std::span<const spv::Capability> capabilities() const { return {listed_capabilities.data(), capability_count}; }
};

// The opcodes, and then the instructions of GLSL.std.450.
std::span<const Form> all_forms();
const Form& form_of(spirv::Operation operation);
Origin origin_of(spv::Capability capability);

// Whether it computes with integers or booleans, which is what the evaluator of scalars knows.
bool is_for_integers(spirv::Operation operation);

}  // namespace spvshrink::generate
