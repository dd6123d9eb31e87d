#pragma once

#include <optional>
#include <string>

#include "ir/context.h"

// Small questions about types, constants, names, decorations and extended instructions.
namespace spvshrink::ir {

bool is_type(const Instruction& instruction);
bool is_pointer_type(const Context& context, Id type);
// The type that a pointer type points to.
Id pointee_type(const Context& context, Id pointer_type);
// The storage class of a pointer value.
spv::StorageClass storage_class_of(const Context& context, Id pointer);
// The type of a struct's member, or of any element of an array, vector or matrix.
Id element_type(const Context& context, Id composite_type, uint64_t index);
// The number of members or elements, if it is fixed.
std::optional<uint64_t> element_count(const Context& context, Id composite_type);

// The bits of an integer or boolean constant that cannot be specialized, without sign extension.
std::optional<uint64_t> constant_value(const Context& context, Id id);

// From OpName; empty if there is none.
std::string name_of(const Context& context, Id id);

// The OpDecorate of this kind on `id`, directly or through a group. Its values start at operand 2.
const Instruction* find_decoration(const Context& context, Id id, spv::Decoration decoration);
// The OpMemberDecorate of this kind on a member. Its values start at operand 3.
const Instruction* find_member_decoration(const Context& context, Id type, uint32_t member, spv::Decoration decoration);
// The first value of either; 0 for a decoration that has none.
std::optional<uint32_t> decoration_value(const Context& context, Id id, spv::Decoration decoration);
std::optional<uint32_t> decoration_value(const Context& context, Id type, uint32_t member, spv::Decoration decoration);

// Whether the module declares the capability itself; implied ones do not count.
bool has_capability(const Context& context, spv::Capability capability);
bool has_execution_mode(const Context& context, spv::ExecutionMode mode);
bool is_entry_point(const Context& context, Id function);

enum class ExtendedSet : uint8_t { None, Glsl, OpenCl, DebugInfo, NonSemantic, Other };

// The set that an OpExtInst belongs to, whose instruction number is operand 1. None for other instructions.
ExtendedSet extended_set(const Context& context, const Instruction& instruction);

// A line marker or an instruction of a debug information set.
bool is_debug_info(const Context& context, const Instruction& instruction);

// Whether the use only says something about the id (a name, a decoration, debug information, an entry point's
// interface or modes), as opposed to needing it.
bool is_descriptive(const Context& context, const Use& use);

// Whether running the instruction can matter when its result is unused. True when unsure.
bool has_side_effects(const Context& context, const Instruction& instruction);

}  // namespace spvshrink::ir
