#include "exec/reference/machine/dependent_code.h"

#include <set>

#include "analysis/control/constructs.h"
#include "exec/reference/machine/plain_bounds.h"
#include "ir/queries.h"

namespace spvshrink::exec::reference {
namespace {

using ir::Trait;

class DependentCodeBuilder {
 public:
  explicit DependentCodeBuilder(const Program& program)
      : program_(program), module_(program.module), constructs_(module_.get<analysis::Constructs>()) {}

  DependentCode after(ir::BlockId branch) {
    code_.join = module_.get<analysis::PostDominators>().parent(branch);
    for (std::vector<ir::BlockId> pending = {branch}; !pending.empty();) {
      const ir::BlockId from = pending.back();
      pending.pop_back();
      for (const ir::BlockId to : module_.get<analysis::Cfg>().successors(from))
        if (to != code_.join && blocks_.insert(constructs_.position(to)).second) pending.push_back(to);
    }
    for (const uint32_t block : blocks_) {
      add_values(program_.blocks[block].phis);
      add_values(program_.blocks[block].body);
      for (const Step& step : program_.blocks[block].body) add_effects(step, true);
    }
    if (code_.join.valid()) add_values(program_.blocks[constructs_.position(code_.join)].phis);
    add_callees();
    add_addressing();
    return std::move(code_);
  }

  DependentCode whole_shader() {
    callees_ = {module_.function_named(program_.shader.function)};
    add_callees();
    return std::move(code_);
  }

 private:
  void add_values(const std::vector<Step>& steps) {
    for (const Step& step : steps)
      if (step.result.size > 0 && !step.is(Op::OpVariable)) code_.values.push_back(step.result);
  }

  void add_write(const Register& target, bool in_own_function) {
    const ir::Instruction& root = program_.root_of(target.id);
    const bool is_global = module_.globals().contains(module_.index_of(root.result));
    const bool is_image_in_variable = target.type->is(Op::OpTypeImage) && root.is(Op::OpVariable) &&
                                      ir::Variable(root).storage() != spv::StorageClass::UniformConstant;
    if ((!root.is(Op::OpVariable) && !root.is(Op::OpFunctionParameter)) || is_image_in_variable) {
      code_.writes_anywhere = true;
    } else if (in_own_function || is_global) {
      const bool has_extent = in_own_function && target.type->is(Op::OpTypePointer) && target.type->element->size > 0 &&
                              target.type->element->members.empty() && points_to_data(target);
      code_.writes.push_back({program_.register_of(root.result), has_extent ? target : Register{},
                              is_plainly_in_bounds(program_, target.id)});
      written_.insert(root.result);
      writes_outside_ = writes_outside_ || is_global || root.is(Op::OpFunctionParameter);
    }
  }

  bool points_to_data(const Register& pointer) const {
    return ir::storage_class_of(module_, pointer.id) != spv::StorageClass::UniformConstant;
  }

  void add_effects(const Step& step, bool in_own_function) {
    code_.has_loop |= module_.merge_instruction(module_.block_of(step.source)).is(Op::OpLoopMerge);
    if (step.is(Op::OpNop)) return;
    const spirv::Traits traits = ir::traits_of(module_, module_[step.source]);
    if (traits.has(Trait::Writes)) add_write(step[0], in_own_function);
    if (traits.has(Trait::WritesPointers) || step.is(Op::OpFunctionCall)) {
      for (const Register& argument : step.operands)
        if (argument.type != nullptr && (argument.type->is(Op::OpTypePointer) || argument.type->is(Op::OpTypeImage)))
          add_write(argument, in_own_function);
    }
    if (step.is(Op::OpFunctionCall) && called_.insert(step[ir::Call::callee_at].literal()).second)
      callees_.emplace_back(step[ir::Call::callee_at].literal());
    code_.has_barrier |= step.is(Op::OpControlBarrier);
    code_.has_emit |= is_emit(step.opcode);
    code_.has_atomic |= traits.has(Trait::Atomic) && traits.has(Trait::Writes);
    code_.may_kill |= is_discard(step.opcode);
  }

  void add_callees() {
    while (!callees_.empty()) {
      const ir::FunctionId callee = callees_.back();
      callees_.pop_back();
      for (const ir::BlockId block : constructs_.order(callee))
        for (const Step& step : program_.blocks[constructs_.position(block)].body) add_effects(step, false);
    }
  }

  bool reads_unchanged_memory(const Step& load) const {
    const ir::Instruction& root = program_.root_of(load[ir::Load::pointer_at].id);
    if (written_.contains(root.result)) return false;
    if (root.is(Op::OpFunctionParameter))
      return !writes_outside_ && ir::storage_class_of(module_, root.result) == spv::StorageClass::Function;
    if (!root.is(Op::OpVariable)) return false;
    const Object& object = program_.objects[program_.object_of(root.result)];
    if (object.resource != nullptr) return !object.resource->writable();
    const bool may_be_a_parameter = ir::Variable(root).storage() == spv::StorageClass::Private;
    return object.kind != Object::Kind::Workgroup && (!may_be_a_parameter || !writes_parameter());
  }

  bool writes_parameter() const {
    return std::ranges::any_of(written_,
                               [&](ir::Id root) { return module_.definition(root).is(Op::OpFunctionParameter); });
  }

  // Finds the steps that would give the same result at the branch, and keeps those that an address needs.
  void add_addressing() {
    std::set<ir::Id> varying;
    for (const Register& value : code_.values) varying.insert(value.id);
    std::vector<const Step*> steady;
    for (const uint32_t block : blocks_) {
      for (const Step& step : program_.blocks[block].body) {
        const bool is_repeatable = step.is(Op::OpLoad) ? reads_unchanged_memory(step)
                                                       : ir::traits_of(module_, module_[step.source]).has(Trait::Pure);
        if (!is_repeatable ||
            std::ranges::any_of(step.operands, [&](const Register& in) { return varying.contains(in.id); }))
          continue;
        if (!step.is(Op::OpNop)) varying.erase(step.result.id);
        steady.push_back(&step);
      }
    }
    std::set<ir::Id> needed;
    for (DependentCode::Write& write : code_.writes) {
      if (varying.contains(write.pointer.id)) write.pointer = {};
      needed.insert(write.pointer.id);
    }
    for (auto step = steady.rbegin(); step != steady.rend(); ++step) {
      if (!needed.contains((*step)->result.id)) continue;
      for (const Register& operand : (*step)->operands) needed.insert(operand.id);
      code_.addressing.push_back(*step);
    }
    std::ranges::reverse(code_.addressing);
  }

  const Program& program_;
  const ir::Context& module_;
  const analysis::Constructs& constructs_;
  DependentCode code_;
  std::set<uint32_t> blocks_;  // Those of the branch's function.
  std::set<uint32_t> called_;
  std::vector<ir::FunctionId> callees_;  // Still to be looked at.
  std::set<ir::Id> written_;
  bool writes_outside_ = false;  // To more than the function's own variables.
};

}  // namespace

bool is_discard(Op opcode) {
  return opcode == Op::OpKill || opcode == Op::OpTerminateInvocation || opcode == Op::OpDemoteToHelperInvocation;
}

bool is_emit(Op opcode) {
  using enum spv::Op;
  return opcode == OpEmitVertex || opcode == OpEndPrimitive || opcode == OpEmitStreamVertex ||
         opcode == OpEndStreamPrimitive || opcode == OpSetMeshOutputsEXT || opcode == OpEmitMeshTasksEXT;
}

const DependentCode& DependentCodeFinder::after(uint32_t block) {
  const auto [found, is_new] = found_.try_emplace(block);
  if (is_new) found->second = DependentCodeBuilder(program_).after(program_.blocks[block].id);
  return found->second;
}

const DependentCode& DependentCodeFinder::whole_shader() {
  if (!whole_) whole_ = DependentCodeBuilder(program_).whole_shader();
  return *whole_;
}

}  // namespace spvshrink::exec::reference
