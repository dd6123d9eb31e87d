#pragma once

#include "generate/core/grammar.h"
#include "generate/core/value.h"

namespace spvshrink::generate {

struct Join;
struct Recipe;

// How sure it is that all invocations of the workgroup are at this place together.
enum class Company : uint8_t {
  All,
  Branch,  // Those that took one side of a selection, which all had reached.
  Unknown,
};

// What the enclosing constructs allow.
struct Flow {
  Company company = Company::Unknown;
  // Where it may jump to. A jump that only some invocations take must not leave a place where all are together.
  Join* loop_merge = nullptr;
  Join* loop_continue = nullptr;
  Join* switch_merge = nullptr;
  bool may_return = false;
  bool may_branch = true;
  // All ways through one must reach its end, so no merge block in it may be unreachable.
  bool is_in_continue_construct = false;
  uint32_t depth = 0;
  uint32_t rounds = 1;  // About how often the code may run.

  void forbid_jumps() {
    loop_merge = loop_continue = switch_merge = nullptr;
    may_return = false;
  }
};

constexpr uint32_t kMostSmallCount = 14;

// The function that is being written.
struct Frame {
  // What is defined on every way to the insertion point, oldest first.
  std::vector<Value> scope;
  Flow flow;
  Value invocation;                 // Below 64. In a compute shader each has its own.
  std::vector<Value> small_counts;  // Of the loops around, as far as they stay from 0 to `kMostSmallCount`.
  const Type* result = nullptr;
  bool is_main = false;
};

struct Callee {
  Id id;
  const Type* result;  // Or null.
  std::vector<const Type*> parameters;
};

// A global variable that any function may reach into.
struct Root {
  enum class Reach : uint8_t { Whole, FirstMember, OwnElement, OwnElementBehindAddress };
  Value variable;
  Reach reach;
};

// The habits of one shader.
struct Style {
  double constant_share;
  double mixed_sign_share;
  std::vector<const Recipe*> recipes;
  std::vector<uint32_t> statements;  // Rows of their table, each as often as its weight says.
};

// One shader in the making: the state that all parts of the generator share, and the ways to emit an instruction.
class Writer {
 public:
  Writer(uint64_t seed, const Options& options);
  Writer(const Writer&) = delete;

  bool has(Feature feature) const { return features.has(feature); }
  bool is_compute() const { return !has(Feature::Vertex) && !has(Feature::Fragment); }
  bool has_version(uint32_t minor) const { return features.version() >= ir::spirv_version(1, minor); }
  // Whether the shader's features and version have it.
  bool can_write(const Form& form) const;
  // Whether the shader may apply it to integers of this signedness.
  bool suits(spirv::Operation operation, const Type* integer) const;
  // One with this trait that it can write, or null.
  const Form* any_form(spirv::Trait trait);
  void require(spv::Capability capability);

  // These declare the capability and the extension that the instruction needs. A result is not yet in the scope.
  Value emit(Op opcode, const Type* type, const Arguments& arguments) {
    return emit(spirv::code(opcode), type, arguments);
  }
  Value emit(GLSLstd450 function, const Type* type, const Arguments& arguments) {
    return emit(spirv::code(function), type, arguments);
  }
  Value emit(spirv::Operation operation, const Type* type, const Arguments& arguments);
  void statement(Op opcode, const Arguments& arguments = {});
  void call_without_result(const Arguments& arguments);
  Value variable(Storage storage, const Type* pointee, Id initializer = Id::None);
  // Gives a resource the next binding.
  void bind(Id resource);

  // Offers the value to later statements. If none takes it, it goes to an output.
  Value keep(const Value& value) { return frame.scope.emplace_back(value); }
  bool is_used(Id id) const { return ir::raw(id) < used_.size() && used_[ir::raw(id)]; }
  void set_used(Id id, bool is_so = true);

  Random random;
  Features features;
  ir::ModuleBuilder out;
  Types types;
  Style style;
  Frame frame;

  uint32_t invocations = 1;  // Of a compute shader; a power of two.
  uint32_t statements_left = 0;
  bool specializes = false;  // Instructions become OpSpecConstantOp, and operands must be constants.
  uint32_t spec_ids = 0;
  uint32_t images = 0;
  uint32_t buffers = 0;
  bool has_push_constants = false;
  Value inputs;
  Value tables;  // The arrays that loops go through.
  std::map<spv::BuiltIn, Value> built_ins;
  std::vector<Callee> callees;
  std::vector<Root> roots;
  // A compute shader's buffer of results gets its members one by one. Other stages add up in their outputs.
  Id results = Id::None;
  std::vector<const Type*> result_members;
  std::vector<Value> sums;

 private:
  ir::Operands operands_for(spirv::Operation operation, const Arguments& arguments);

  std::set<spv::Capability> required_ = {spv::Capability::Shader, spv::Capability::Matrix};
  std::vector<bool> used_;
  uint32_t bindings_ = 0;
};

}  // namespace spvshrink::generate
