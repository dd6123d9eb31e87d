#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include "exec/job.h"
#include "exec/reference/machine/types.h"
#include "exec/reference/numbers/arithmetic.h"

// A shader, decoded once for a group of invocations that run side by side.
namespace spvshrink::exec::reference {

class Machine;
struct Step;

// An invocation's number in its group.
using Lane = uint32_t;

// Where an operand or result is in the register file: a lane's scalars start at `base + lane * stride`.
struct Register {
  const Type* type = nullptr;  // None for a literal, a label or a function.
  uint32_t base = 0;
  uint32_t stride = 0;  // 0 for a constant.
  uint32_t size = 0;
  ir::Id id = ir::Id::None;

  uint32_t width() const { return type->width; }
  // The word of a literal, the number of a label's block, or that of a function.
  uint32_t literal() const { return base; }
  // Its scalars from `first` on.
  Register from(uint32_t first) const { return {nullptr, base + first, stride, size - first, id}; }
};

// Executes a step for all active lanes.
using Handler = void (*)(Machine&, const Step&);

struct Step {
  Handler run = nullptr;  // None for a call or a terminator.
  Op opcode = Op::OpNop;
  GLSLstd450 function = GLSLstd450Bad;
  ir::Index source;
  Register result;
  std::vector<Register> operands;  // Of an extended instruction, only its arguments.
  FloatRules rules;                // For the result's floats, or else the first operand's.
  FloatRules last_operand_rules;   // It may have another width.
  bool no_signed_wrap = false;
  bool no_unsigned_wrap = false;
  // Lanes with the same operands get the same result, which costs more to compute than to copy.
  bool is_shareable = false;
  bool leaves_floats = false;  // It makes integers or booleans from floats.

  bool is(Op op) const { return opcode == op; }
  const Register& operator[](size_t operand) const { return operands[operand]; }
};

struct Block {
  ir::BlockId id;
  std::vector<Step> phis;  // All read their inputs, and then all set their results.
  std::vector<Step> body;
  size_t work = 0;  // About the number of scalars that it moves or computes in one lane.
};

struct Routine {
  uint32_t entry = 0;
  std::vector<Register> parameters;
};

// What a pointer can point into, or a handle can stand for.
struct Object {
  enum class Kind : uint8_t {
    Nothing,
    Local,      // Each invocation has its own, in `storage`.
    Workgroup,  // Those with an explicit layout are all one object.
    Push,
    Descriptor,   // The one at `slot`.
    Addressed,    // Behind a device address. There is one for each memory that a run may have, in a row.
    Descriptors,  // An array of them. They are the objects that follow.
  };

  Kind kind = Kind::Nothing;
  bool has_layout = false;   // Offsets count bytes. Otherwise they count scalars.
  bool is_captured = false;  // An output or payload that is kept as a result. It starts as Cause::Unwritten.
  Register storage;
  ir::Id variable = ir::Id::None;
  const Resource* resource = nullptr;
  Slot slot;
  // Each variable on a binding has objects of its own. Those that are Aliased share this number.
  uint32_t declaration = 0;
  bool may_vary = false;  // The module has the capability to index such descriptors in a non-uniform way.
  // From each offset on, whether it is Coherent. Before the first it is not.
  std::vector<std::pair<uint32_t, bool>> coherent_from;

  bool is_coherent_at(uint32_t offset) const;
};

constexpr uint32_t kObjectBits = 32 - kMatrixLayoutBits;

// The bits of a pointer. Those of an image or sampler are a pointer to its descriptor.
struct Pointer {
  uint32_t object = 0;
  uint32_t offset = 0;
  uint32_t matrix_layout = 0;

  static Pointer of(const Value& value) {
    const auto upper = static_cast<uint32_t>(value.bits >> 32);
    return {upper >> kMatrixLayoutBits, static_cast<uint32_t>(value.bits), upper & ((1U << kMatrixLayoutBits) - 1)};
  }
  uint64_t bits() const { return uint64_t{object << kMatrixLayoutBits | matrix_layout} << 32 | offset; }
};

inline spirv::Comparison comparison_for(CompareOp passes) {
  const auto bits = static_cast<uint32_t>(passes);
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, true};
}

// Older headers have no name for it.
constexpr auto kFastMathDefault = static_cast<spv::ExecutionMode>(6028);

inline bool is_interlock(Op opcode) {
  return opcode == Op::OpBeginInvocationInterlockEXT || opcode == Op::OpEndInvocationInterlockEXT;
}

inline bool has_workgroups(Model stage) {
  return stage == Model::GLCompute || stage == Model::TaskEXT || stage == Model::MeshEXT;
}
// They are then kept as a workgroup's variables are.
inline bool shares_outputs(Model stage) { return stage == Model::TessellationControl || stage == Model::MeshEXT; }

struct Program {
  // `handler_for` gives nothing for an instruction that it does not know. That, like all else that the interpreter
  // lacks, throws a Refusal.
  Program(const Shader& decoded, uint32_t lane_count, Handler (*handler_for)(const Step&));
  Program(const Program&) = delete;

  const Register& register_of(ir::Id id) const { return registers[module.index_of(id)]; }
  // The object that a variable's pointer points to.
  uint32_t object_of(ir::Id variable) const { return Pointer::of(constants[register_of(variable).base]).object; }
  // The variable or parameter that a pointer or an image comes from, or else what hides that.
  const ir::Instruction& root_of(ir::Id id) const;
  // Applies RelaxedPrecision to a value: to all of it, or else to the members that have it.
  void relax(const Type& type, bool whole, std::span<Value> scalars) const;
  // What the execution modes ask. Only moves have to respect all of it.
  const FloatRules& modes_for(uint32_t width) const { return float_modes[width == 16 ? 0 : width == 32 ? 1 : 2]; }
  // For what no mode binds: fixed functions, sampling and atomics.
  static const FloatRules& rules_for(uint32_t width) {
    static constexpr FloatRules kPlain[] = {{16}, {32}, {64}};
    return kPlain[width == 16 ? 0 : width == 32 ? 1 : 2];
  }

  const Shader& shader;
  const ir::Context& module;
  uint32_t lanes;
  Types types;
  std::array<FloatRules, 3> float_modes;
  bool has_vulkan_memory_model;
  bool uses_subgroups;
  uint32_t first_addressed = 0;  // An object; 0 if the module has no device addresses.
  bool has_descriptor_arrays = false;
  bool uses_atomic_results = false;
  ir::Id helper_built_in = ir::Id::None;  // The variable HelperInvocation.

  std::vector<Register> registers;  // By the index of the defining instruction.
  uint32_t register_file_size = 0;
  std::vector<Value> constants;      // The start of the register file.
  std::vector<Step> constant_steps;  // They complete it, on one lane.
  std::vector<Step> variable_steps;  // They start the lives of a group's global variables.
  std::vector<Object> objects;
  std::vector<Block> blocks;      // In structured order: lanes that wait at a later block wait for those behind.
  std::vector<Routine> routines;  // By ir::FunctionId.
};

}  // namespace spvshrink::exec::reference
