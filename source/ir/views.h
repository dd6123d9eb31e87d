#pragma once

#include "ir/opcodes.h"

// The operands of the common instructions, by name: `Store(instruction).value()`. A view neither owns the instruction
// nor checks its opcode, and an operand that is missing reads as zero. For writing, `Store::value_at` is the operand's
// position.
namespace spvshrink::ir {

class View {
 public:
  explicit View(const Instruction& instruction) : of_(instruction) {}

 protected:
  const Instruction& of_;
};

// clang-format off
#define SPVSHRINK_VIEW(Name, operands) struct Name : View { using View::View; operands }
#define AT(name, at) static constexpr uint32_t name##_at = (at);
#define ID(name, at) AT(name, at) Id name() const { return of_.id(at); }
#define ID_FROM_END(name, back) Id name() const { return of_.id(of_.size() - (back)); }
#define AS(Type, name, at) AT(name, at) Type name() const { return of_.as<Type>(at); }
#define TEXT(name, at) std::string name() const { return of_.string(at); }

SPVSHRINK_VIEW(Capability, AS(spv::Capability, capability, 0));
SPVSHRINK_VIEW(MemoryModel, AS(spv::AddressingModel, addressing, 0) AS(spv::MemoryModel, memory, 1));
SPVSHRINK_VIEW(EntryPoint, AS(spv::ExecutionModel, model, 0) ID(function, 1) TEXT(name, 2));
SPVSHRINK_VIEW(ExecutionMode, ID(function, 0) AS(spv::ExecutionMode, mode, 1) AS(uint32_t, value, 2));
// OpString, OpExtension and OpExtInstImport.
SPVSHRINK_VIEW(String, TEXT(text, 0));
SPVSHRINK_VIEW(Line, ID(file, 0) AS(uint32_t, line, 1));
// Any name or decoration.
SPVSHRINK_VIEW(Description, ID(target, 0) AS(uint32_t, member, 1));
SPVSHRINK_VIEW(MemberName, TEXT(text, 2));

// OpTypeInt and OpTypeFloat.
SPVSHRINK_VIEW(NumberType, AS(uint32_t, width, 0) AS(bool, is_signed, 1));
// OpTypeVector and OpTypeMatrix.
SPVSHRINK_VIEW(VectorType, ID(element, 0) AS(uint32_t, count, 1));
// OpTypeArray and OpTypeRuntimeArray.
SPVSHRINK_VIEW(ArrayType, ID(element, 0) ID(length, 1));
SPVSHRINK_VIEW(PointerType, AS(spv::StorageClass, storage, 0) ID(pointee, 1));
SPVSHRINK_VIEW(FunctionType, ID(result, 0));
SPVSHRINK_VIEW(ImageType, ID(texel, 0) AS(spv::Dim, dim, 1) AS(uint32_t, depth, 2) AS(bool, arrayed, 3)
               AS(bool, multisampled, 4) AS(uint32_t, sampled, 5) AS(spv::ImageFormat, format, 6));
SPVSHRINK_VIEW(SampledImageType, ID(image, 0));

SPVSHRINK_VIEW(Variable, AS(spv::StorageClass, storage, 0) ID(initializer, 1));
SPVSHRINK_VIEW(Load, ID(pointer, 0) AS(uint32_t, access_mask, 1));
SPVSHRINK_VIEW(Store, ID(pointer, 0) ID(value, 1) AS(uint32_t, access_mask, 2));
// A load, a store or an atomic.
SPVSHRINK_VIEW(MemoryAccess, ID(pointer, 0));
SPVSHRINK_VIEW(CopyMemory, ID(target, 0) ID(source, 1));
SPVSHRINK_VIEW(Atomic, ID(pointer, 0) ID(scope, 1) ID(semantics, 2));
SPVSHRINK_VIEW(AtomicStore, ID(value, 3));
// OpControlBarrier, and OpMemoryBarrier for the last two.
SPVSHRINK_VIEW(Barrier, ID(execution_scope, 0) ID_FROM_END(memory_scope, 2) ID_FROM_END(semantics, 1));
SPVSHRINK_VIEW(AccessChain, ID(base, 0));
SPVSHRINK_VIEW(SampledImage, ID(image, 0) ID(sampler, 1));
// A read, write, sample or query of an image.
SPVSHRINK_VIEW(ImageAccess, ID(image, 0) ID(coordinate, 1));
SPVSHRINK_VIEW(ImageWrite, ID(texel, 2));
SPVSHRINK_VIEW(ImageSizeQuery, ID(level, 1));

SPVSHRINK_VIEW(Unary, ID(operand, 0));
SPVSHRINK_VIEW(Binary, ID(left, 0) ID(right, 1));
SPVSHRINK_VIEW(Select, ID(condition, 0) ID(if_true, 1) ID(if_false, 2));
SPVSHRINK_VIEW(CompositeExtract, ID(composite, 0));
SPVSHRINK_VIEW(CompositeInsert, ID(object, 0) ID(composite, 1));
// OpVectorExtractDynamic and OpVectorInsertDynamic.
SPVSHRINK_VIEW(DynamicElement, ID(vector, 0) ID(inserted, 1) ID_FROM_END(index, 1));
SPVSHRINK_VIEW(SpecConstantOp, AS(Op, operation, 0));
// DebugDeclare and DebugValue.
SPVSHRINK_VIEW(DebugBinding, ID(local_variable, 2) ID(value, 3));
SPVSHRINK_VIEW(DebugScope, ID(scope, 2) ID(inlined_at, 3));
SPVSHRINK_VIEW(DebugLine, ID(source, 2) ID(first_line, 3));
SPVSHRINK_VIEW(DebugSource, ID(file, 2));
SPVSHRINK_VIEW(ExtInst, ID(set, 0) AS(uint32_t, number, 1) ID(first_argument, 2));
SPVSHRINK_VIEW(GroupOperation, ID(scope, 0) AS(spv::GroupOperation, operation, 1));

SPVSHRINK_VIEW(FunctionHeader, AS(uint32_t, control, 0) ID(function_type, 1));
SPVSHRINK_VIEW(Call, ID(callee, 0) Id argument(size_t number) const { return of_.id(1 + number); });
SPVSHRINK_VIEW(Return, ID(value, 0));
// OpSelectionMerge and OpLoopMerge.
SPVSHRINK_VIEW(Merge, ID(merge_block, 0) ID(continue_target, 1));
SPVSHRINK_VIEW(Branch, ID(target, 0));
SPVSHRINK_VIEW(BranchConditional, ID(condition, 0) ID(if_true, 1) ID(if_false, 2));
SPVSHRINK_VIEW(Switch, ID(selector, 0) ID(default_target, 1));

#undef SPVSHRINK_VIEW
#undef AT
#undef ID
#undef ID_FROM_END
#undef AS
#undef TEXT
// clang-format on

// Any form of OpDecorate or OpMemberDecorate.
struct Decoration : Description {
  using Description::Description;
  spv::Decoration kind() const { return of_.as<spv::Decoration>(kind_operand()); }
  template <typename Value = uint32_t>
  Value value() const {
    return of_.as<Value>(kind_operand() + 1);
  }

 private:
  size_t kind_operand() const { return describes_member(of_.opcode) ? 2 : 1; }
};

struct VectorShuffle : Binary {
  using Binary::Binary;
  uint32_t source(size_t component) const { return of_.word(2 + component); }
};

struct Phi : View {
  using View::View;
  size_t count() const { return of_.size() / 2; }
  Id value(size_t input) const { return of_.id(2 * input); }
  Id parent(size_t input) const { return of_.id(2 * input + 1); }
  Id value_from(Id label) const {
    size_t input = 0;
    while (input < count() && parent(input) != label) ++input;
    return value(input);
  }
};

}  // namespace spvshrink::ir
