#include "reflect/varyings.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::reflect {
namespace {

using ir::decoration_value, spv::Decoration;

// Far above any device's limit on locations, and a bound on the work here.
constexpr size_t kMostVaryingParts = 4096;

class InterfaceReader {
 public:
  InterfaceReader(const Shader& shader, spv::StorageClass side)
      : shader_(shader), module_(shader.module), side_(side) {}

  Interface read() {
    for (const ir::Id variable : ir::interface_variables(module_[shader_.entry])) {
      const auto is_it = [&](const Varying& varying) { return varying.variable == variable; };
      if (ir::storage_class_of(module_, variable) == side_ &&
          std::none_of(interface_.varyings.begin(), interface_.varyings.end(), is_it))
        add(variable);
    }
    return std::move(interface_);
  }

 private:
  uint32_t array_length(ir::Id type) const {
    if (!module_.definition(type).is(ir::Op::OpTypeArray)) return 0;
    return static_cast<uint32_t>(std::min<uint64_t>(shader_.constants.element_count(type).value_or(1), UINT32_MAX));
  }

  // On the variable, or on the members of its block.
  bool is_decorated(ir::Id variable, Decoration kind) const {
    const ir::Id type = shader_.pointee(variable);
    const ir::Id block = array_length(type) > 0 ? ir::element_type(module_, type, 0) : type;
    return decoration_value(module_, variable, kind) || decoration_value(module_, block, 0, kind);
  }

  bool is_patch(ir::Id variable) const { return is_decorated(variable, Decoration::Patch); }

  bool has_value_per_vertex(ir::Id variable) const {
    if (shader_.stage == Model::Fragment)
      return decoration_value(module_, variable, Decoration::PerVertexKHR).has_value();
    if (shader_.stage == Model::MeshEXT || shader_.stage == Model::TaskEXT) return side_ == spv::StorageClass::Output;
    if (shader_.stage == Model::Vertex || is_patch(variable)) return false;
    return side_ == spv::StorageClass::Input || shader_.stage == Model::TessellationControl;
  }

  void add(ir::Id variable) {
    ir::Id type = shader_.pointee(variable);
    const auto built_in = decoration_value(module_, variable, Decoration::BuiltIn);
    if (has_value_per_vertex(variable) && array_length(type) > 0) {
      if (!built_in) interface_.vertices = std::max(interface_.vertices, array_length(type));
      type = ir::element_type(module_, type, 0);
    }
    if (built_in) {
      interface_.built_ins[static_cast<spv::BuiltIn>(*built_in)] = array_length(type);
    } else if (decoration_value(module_, type, 0, Decoration::BuiltIn)) {
      const ir::Instruction& block = module_.definition(type);
      for (uint32_t member = 0; member < block.size(); ++member)
        if (const auto kind = decoration_value(module_, type, member, Decoration::BuiltIn))
          interface_.built_ins[static_cast<spv::BuiltIn>(*kind)] = array_length(block.id(member));
    } else if (decoration_value(module_, variable, Decoration::Stream).value_or(0) ==
               0) {  // Other streams are not rasterized.
      interface_.varyings.push_back(
          {variable, type, is_patch(variable), is_decorated(variable, Decoration::PerPrimitiveEXT)});
      list_leaves(interface_.varyings.back());
    }
  }

  // The validator sees to a variable that is a number or a vector, but does not look into structs.
  bool must_be_flat(const Varying& varying, const Leaf& leaf) const {
    if (shader_.stage != Model::Fragment || side_ != spv::StorageClass::Input || leaf.path.empty()) return false;
    if (varying.per_primitive || has_value_per_vertex(varying.variable)) return false;
    if (decoration_value(module_, varying.variable, Decoration::ExplicitInterpAMD)) return false;
    ir::Id type = varying.type;
    for (const uint32_t index : leaf.path) {
      for (const Decoration other :
           {Decoration::ExplicitInterpAMD, Decoration::PerPrimitiveEXT, Decoration::PerVertexKHR})
        if (decoration_value(module_, type, index, other)) return false;
      type = ir::element_type(module_, type, index);
    }
    return leaf.scalar->is(ir::Op::OpTypeInt) || leaf.width() == 64;
  }

  void list_leaves(Varying& varying) {
    struct Part {
      Leaf leaf;
      std::optional<uint32_t> location;
    };
    uint32_t next = 0;
    std::vector<Part> pending = {
        {{.component = decoration_value(module_, varying.variable, Decoration::Component).value_or(0),
          .type = varying.type,
          .is_flat = decoration_value(module_, varying.variable, Decoration::Flat).has_value()},
         decoration_value(module_, varying.variable, Decoration::Location)}};
    while (!pending.empty()) {
      Leaf leaf = std::move(pending.back().leaf);
      next = std::min(pending.back().location.value_or(next), uint32_t{kMostVaryingParts});
      pending.pop_back();
      const ir::Instruction& type = module_.definition(leaf.type);
      const bool is_vector = type.is(ir::Op::OpTypeVector);
      const uint64_t parts = is_vector ? 0 : shader_.constants.element_count(leaf.type).value_or(0);
      parts_ += std::min<uint64_t>(parts, kMostVaryingParts) + 1;
      if (parts_ > kMostVaryingParts) unsupported("the stage has more inputs or outputs than any device allows");
      for (auto index = static_cast<uint32_t>(parts); index-- > 0;) {
        Part part{leaf, decoration_value(module_, leaf.type, index, Decoration::Location)};
        part.leaf.type = ir::element_type(module_, leaf.type, index);
        part.leaf.component =
            decoration_value(module_, leaf.type, index, Decoration::Component).value_or(leaf.component);
        part.leaf.path.push_back(index);
        part.leaf.is_flat = leaf.is_flat || decoration_value(module_, leaf.type, index, Decoration::Flat);
        pending.push_back(std::move(part));
      }
      if (parts > 0 || type.is(ir::Op::OpTypeStruct)) continue;
      leaf.scalar = is_vector ? &module_.definition(ir::VectorType(type).element()) : &type;
      if (!leaf.scalar->is(ir::Op::OpTypeInt) && !leaf.scalar->is(ir::Op::OpTypeFloat))
        unsupported("an input or output of the stage does not consist of numbers");
      if (must_be_flat(varying, leaf) && !leaf.is_flat)
        unsupported("an integer or a double within an input of the fragment shader is not Flat, as Vulkan demands");
      leaf.count = is_vector ? std::min(ir::VectorType(type).count(), 4U) : 1;
      leaf.location = next;
      next += (leaf.components() + 3) / 4;
      if (!varying.patch) interface_.locations = std::max(interface_.locations, next);
      varying.leaves.push_back(std::move(leaf));
    }
  }

  const Shader& shader_;
  const ir::Context& module_;
  spv::StorageClass side_;
  uint64_t parts_ = 0;
  Interface interface_;
};

bool supplies(const Leaf& output, const Leaf& input) {
  return output.location == input.location && output.component == input.component && output.count >= input.count &&
         output.scalar->opcode == input.scalar->opcode && output.scalar->operands == input.scalar->operands;
}

}  // namespace

Interface interface_of(const Shader& shader, spv::StorageClass side) { return InterfaceReader(shader, side).read(); }

void require_matching(const Interface& outputs, const Interface& inputs) {
  for (const Varying& input : inputs.varyings) {
    for (const Leaf& wanted : input.leaves) {
      const auto has_it = [&](const Varying& output) {
        return output.patch == input.patch && output.per_primitive == input.per_primitive &&
               std::any_of(output.leaves.begin(), output.leaves.end(),
                           [&](const Leaf& leaf) { return supplies(leaf, wanted); });
      };
      if (std::none_of(outputs.varyings.begin(), outputs.varyings.end(), has_it))
        unsupported("the stages do not fit: the input at location " + std::to_string(wanted.location) +
                    " has no output of its type");
    }
  }
}

}  // namespace spvshrink::reflect
