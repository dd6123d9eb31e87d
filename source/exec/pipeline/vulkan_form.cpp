#include "exec/pipeline/vulkan_form.h"

#include <algorithm>
#include <set>

#include "ir/editor.h"
#include "ir/queries.h"
#include "reflect/bindings.h"

namespace spvshrink::exec {
namespace {

class VulkanFormWriter {
 public:
  explicit VulkanFormWriter(const ir::Context& module) : module_(module) {}

  std::optional<VulkanForm> rewrite(Unbound unbound) {
    for (const ir::Index index : module_.globals()) {
      const ir::Instruction& instruction = module_[index];
      if (instruction.is(Op::OpExecutionMode)) move_origin(index);
      if (instruction.is(Op::OpDecorate)) rename_built_in(index);
      if (!instruction.is(Op::OpVariable) || !reflect::is_resource(module_, instruction.result)) continue;
      (is_loose_uniform(instruction) ? loose_uniforms_ : resources_).push_back(instruction.result);
    }
    // OpenGL asks for it too, so the validator may as well say what is wrong.
    const auto has_location = [&](Id uniform) { return ir::has_decoration(module_, uniform, Decoration::Location); };
    if (!loose_uniforms_.empty() && std::ranges::all_of(loose_uniforms_, has_location)) bind_loose_uniforms();
    bind_resources(unbound);
    if (!editor_) return std::nullopt;
    return VulkanForm{editor_->finish(), has_invented_bindings_};
  }

 private:
  using Id = ir::Id;
  using Op = ir::Op;
  using Decoration = spv::Decoration;
  using Storage = spv::StorageClass;

  // OpenGL promises room for no more than a quarter of this.
  static constexpr size_t kMostParts = 4096;

  // A scalar or a vector within a uniform.
  struct Part {
    Id type;
    std::vector<uint32_t> path;
  };

  // Most modules need none.
  ir::Editor& editor() { return editor_ ? *editor_ : editor_.emplace(module_); }
  Id index(size_t value) { return editor().constant(editor().int_type(32, false), value); }
  void decorate(Id id, Decoration kind, uint32_t value) {
    editor().add_global(ir::statement(Op::OpDecorate, {id, ir::literal(kind), ir::literal(value)}));
  }
  void undecorate(Id id, Decoration kind) {
    for (const ir::Use& use : module_.uses(id))
      if (module_[use.user].is(Op::OpDecorate) && ir::Decoration(module_[use.user]).kind() == kind)
        editor().remove(use.user);
  }

  // The picture's first row is then its lowest.
  void move_origin(ir::Index mode) {
    if (ir::ExecutionMode(module_[mode]).mode() != spv::ExecutionMode::OriginLowerLeft) return;
    editor().modify(mode).operands[ir::ExecutionMode::mode_at].word =
        static_cast<uint32_t>(spv::ExecutionMode::OriginUpperLeft);
  }

  void rename_built_in(ir::Index note) {
    const ir::Decoration decoration(module_[note]);
    if (decoration.kind() != Decoration::BuiltIn) return;
    const auto old = decoration.value<spv::BuiltIn>();
    // Ray tracing has an InstanceId under Vulkan too.
    const bool is_instance =
        old == spv::BuiltIn::InstanceId && !ir::has_capability(module_, spv::Capability::RayTracingKHR);
    if (old != spv::BuiltIn::VertexId && !is_instance) return;
    editor().modify(note).operands.back().word =
        static_cast<uint32_t>(is_instance ? spv::BuiltIn::InstanceIndex : spv::BuiltIn::VertexIndex);
  }

  // Empty unless the type is made of numbers and booleans, and its size is fixed and modest.
  std::vector<Part> parts_of(Id whole) const {
    std::vector<Part> parts;
    size_t seen = 0;
    for (std::vector<Part> pending = {{whole, {}}}; !pending.empty();) {
      const Part part = std::move(pending.back());
      pending.pop_back();
      const ir::Instruction& scalar = module_.definition(ir::component_type(module_, part.type));
      const bool is_number = scalar.is(Op::OpTypeInt) || scalar.is(Op::OpTypeFloat);
      const ir::Instruction& type = module_.definition(part.type);
      if (type.is(Op::OpTypeBool) || (is_number && (&type == &scalar || type.is(Op::OpTypeVector)))) {
        parts.push_back(part);
        continue;
      }
      const uint64_t count = ir::element_count(module_, part.type).value_or(0);
      if (count == 0 || count > kMostParts || (seen += count) > kMostParts) return {};
      for (auto at = static_cast<uint32_t>(count); at-- > 0;) {
        pending.push_back({ir::element_type(module_, part.type, at), part.path});
        pending.back().path.push_back(at);
      }
    }
    return parts;
  }

  bool points_to_loose_data(Id pointer_type) const {
    const ir::Instruction& type = module_.definition(pointer_type);
    return type.is(Op::OpTypePointer) && ir::PointerType(type).storage() == Storage::UniformConstant &&
           !parts_of(ir::PointerType(type).pointee()).empty();
  }
  bool is_loose_uniform(const ir::Instruction& variable) const {
    return ir::has_capability(module_, spv::Capability::Shader) && points_to_loose_data(variable.type);
  }

  // Each becomes a private variable, which the entry points first fill from a block. So no code needs other types.
  void bind_loose_uniforms() {
    for (const ir::Index declared : module_.section(ir::Section::Declarations))
      if (points_to_loose_data(module_[declared].result))
        editor().modify(declared).operands.front().word = static_cast<uint32_t>(Storage::Private);
    for (const Id uniform : loose_uniforms_) {
      const uint32_t location = ir::decoration_value(module_, uniform, Decoration::Location).value_or(0);
      editor().modify(module_.index_of(uniform)).operands.front().word = static_cast<uint32_t>(Storage::Private);
      for (const Decoration kind : {Decoration::Location, Decoration::DescriptorSet, Decoration::Binding})
        undecorate(uniform, kind);
      const std::vector<Part> parts = parts_of(ir::pointee_type(module_, module_.type_of(uniform)));
      const Id block = declare_block(uniform, parts, kFirstLooseUniformBinding + location);
      std::set<Id> filled;
      for (const ir::Index entry : module_.entry_points()) {
        if (module_.module().version >= ir::spirv_version(1, 4)) editor().modify(entry).operands.emplace_back(block);
        const Id function = ir::EntryPoint(module_[entry]).function();
        if (filled.insert(function).second) fill(uniform, block, parts, module_.function_named(function));
      }
    }
  }

  Id stored_type(Id type) { return module_.definition(type).is(Op::OpTypeBool) ? editor().int_type(32, false) : type; }

  // Each part starts a row of 16 bytes.
  Id declare_block(Id uniform, const std::vector<Part>& parts, uint32_t binding) {
    ir::Instruction block{Op::OpTypeStruct, Id::None, editor().fresh_id()};
    uint32_t offset = 0;
    for (const Part& part : parts) {
      const uint32_t size = ir::scalar_width(module_, ir::component_type(module_, part.type)) == 64 ? 32 : 16;
      offset = (offset + size - 1) / size * size;
      editor().add_global(ir::statement(Op::OpMemberDecorate, {block.result, ir::literal(block.size()),
                                                               ir::literal(Decoration::Offset), ir::literal(offset)}));
      block.operands.emplace_back(stored_type(part.type));
      offset += size;
    }
    editor().add_global(block);
    editor().add_global(ir::statement(Op::OpDecorate, {block.result, ir::literal(Decoration::Block)}));
    const Id type = editor().pointer_type(Storage::Uniform, block.result);
    const Id variable = editor().fresh_id();
    editor().add_global({Op::OpVariable, type, variable, {ir::literal(Storage::Uniform)}});
    decorate(variable, Decoration::DescriptorSet, 0);
    decorate(variable, Decoration::Binding, binding);
    if (const std::string name = ir::name_of(module_, uniform); !name.empty()) {
      ir::Instruction naming = ir::statement(Op::OpName, {variable});
      ir::append_string(naming.operands, name);
      editor().add_global(std::move(naming));
    }
    return variable;
  }

  void fill(Id uniform, Id block, const std::vector<Part>& parts, ir::FunctionId function) {
    if (!function.valid() || module_.function(function).blocks.empty()) return;
    const ir::Range<ir::Index> first = module_.block(module_.function(function).blocks.first).all;
    ir::Index start = first.first.next();
    for (const ir::Index at : first)
      if (module_[at].is(Op::OpVariable)) start = at.next();
    ir::Builder code(editor(), start);
    for (size_t member = 0; member < parts.size(); ++member) {
      const Part& part = parts[member];
      const Id stored = stored_type(part.type);
      const Id source =
          code.value(Op::OpAccessChain, editor().pointer_type(Storage::Uniform, stored), {block, index(member)});
      Id value = code.value(Op::OpLoad, stored, {source});
      if (stored != part.type) value = code.value(Op::OpINotEqual, part.type, {value, index(0)});
      ir::Operands chain = {uniform};
      for (const uint32_t step : part.path) chain.emplace_back(index(step));
      const Id target =
          code.value(Op::OpAccessChain, editor().pointer_type(Storage::Private, part.type), std::move(chain));
      code.emit(ir::statement(Op::OpStore, {target, value}));
    }
  }

  void bind_resources(Unbound unbound) {
    if (!ir::has_capability(module_, spv::Capability::Shader)) return;
    std::set<reflect::Binding> taken;
    for (const Id variable : resources_) {
      if (!ir::has_decoration(module_, variable, Decoration::DescriptorSet))
        decorate(variable, Decoration::DescriptorSet, 0);
      if (const auto binding = reflect::binding_of(module_, variable)) taken.insert(*binding);
      // OpenGL gives samplers and images a location too.
      undecorate(variable, Decoration::Location);
    }
    for (const Id variable : resources_) {
      if (unbound == Unbound::Leave || reflect::binding_of(module_, variable)) continue;
      reflect::Binding binding{ir::decoration_value(module_, variable, Decoration::DescriptorSet).value_or(0), 0};
      while (taken.contains(binding)) ++binding.binding;
      taken.insert(binding);
      decorate(variable, Decoration::Binding, binding.binding);
      has_invented_bindings_ = true;
    }
  }

  const ir::Context& module_;
  std::optional<ir::Editor> editor_;
  std::vector<Id> loose_uniforms_;
  std::vector<Id> resources_;
  bool has_invented_bindings_ = false;
};

}  // namespace

std::optional<VulkanForm> in_vulkan_form(const ir::Context& module, Unbound unbound) {
  return VulkanFormWriter(module).rewrite(unbound);
}

}  // namespace spvshrink::exec
