#include "exec/partner_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/assembly_writer.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

constexpr uint32_t kMaxPatchVertices = 32;

bool has_any_mode(const Shader* shader, std::initializer_list<spv::ExecutionMode> modes) {
  return shader != nullptr && std::any_of(modes.begin(), modes.end(),
                                          [&](spv::ExecutionMode mode) { return shader->find_mode(mode).has_value(); });
}

// Adds up all inputs, and derives every output from the sum.
class PartnerWriter {
 public:
  PartnerWriter(Model stage, const Shader* previous, const Shader* next)
      : stage_(stage), previous_(previous), next_(next), real_(out_.number_type('f')) {}

  ir::Module write() {
    start_sum();
    if (previous_ != nullptr)
      for (const Varying& varying : interface_of(*previous_, spv::StorageClass::Output).varyings) consume(varying);
    if (stage_ == Model::Fragment) return finish_fragment();

    const Interface wanted = next_ != nullptr ? interface_of(*next_, spv::StorageClass::Input) : Interface();
    if (is_control() && next_ != nullptr) control_points_ = control_points_for(*next_);
    for (const Varying& varying : wanted.varyings) produce(varying);
    produce_built_in("Position", 4, 0);
    if (stage_ == Model::Vertex) produce_built_in("PointSize", 1, 0);
    produce_distances(wanted, spv::BuiltIn::ClipDistance, spv::Capability::ClipDistance, "ClipDistance");
    produce_distances(wanted, spv::BuiltIn::CullDistance, spv::Capability::CullDistance, "CullDistance");
    if (stage_ == Model::Vertex) return out_.finish("Vertex");
    return is_control() ? finish_control() : finish_evaluation();
  }

 private:
  bool is_control() const { return stage_ == Model::TessellationControl; }

  std::string load_built_in(const std::string& name, const std::string& type) {
    const std::string variable = out_.variable("Input", type);
    out_.decorate(variable, "BuiltIn " + name);
    return out_.value("OpLoad", type, variable);
  }

  void start_sum() {
    if (stage_ == Model::Vertex || is_control()) {
      own_vertex_ = load_built_in(is_control() ? "InvocationId" : "VertexIndex", out_.number_type('i'));
      sum_ = out_.value("OpConvertSToF", real_, own_vertex_);
    } else {
      const bool is_fragment = stage_ == Model::Fragment;
      const std::string place =
          load_built_in(is_fragment ? "FragCoord" : "TessCoord", out_.number_type('f', 32, is_fragment ? 4 : 3));
      sum_ = out_.value("OpCompositeExtract", real_, place + " 0");
    }
  }

  std::string pointer_to(const std::string& storage, const std::string& type, std::string base_and_indices,
                         const std::vector<uint32_t>& path) {
    for (const uint32_t index : path) base_and_indices += " " + out_.index(index);
    return out_.value("OpAccessChain", out_.declare("OpTypePointer " + storage + " " + type), base_and_indices);
  }

  std::string resized(const std::string& value, char kind, uint32_t width, uint32_t count) {
    return out_.value(kind == 'f'   ? "OpFConvert"
                      : kind == 'i' ? "OpSConvert"
                                    : "OpUConvert",
                      out_.number_type(kind, width, count), value);
  }

  void consume(const Varying& varying) {
    const bool is_fragment = stage_ == Model::Fragment;
    const bool per_vertex = !is_fragment && !varying.patch;
    const std::string type = out_.copy_type(*previous_, varying.type);
    const std::string variable = out_.variable("Input", per_vertex ? out_.array_of(type, kMaxPatchVertices) : type);
    out_.copy_placement(previous_->module, varying.variable, variable);
    if (is_fragment) out_.decorate(variable, "Flat");
    for (const Leaf& leaf : varying.leaves) {
      const char kind = number_kind(*leaf.scalar);
      const std::string leaf_type = out_.number_type(kind, leaf.width(), leaf.count);
      const std::string base = per_vertex ? variable + " " + out_.index(0) : variable;
      std::string value = out_.value("OpLoad", leaf_type, pointer_to("Input", leaf_type, base, leaf.path));
      if (leaf.width() != 32) value = resized(value, kind, 32, leaf.count);
      if (kind != 'f') value = out_.value("OpConvertSToF", out_.number_type('f', 32, leaf.count), value);
      if (leaf.count > 1) value = out_.value("OpDot", real_, value + " " + value);
      sum_ = out_.value("OpFAdd", real_, sum_ + " " + value);
    }
  }

  // No two components are alike, so none can be merged.
  std::string distinct_floats(uint32_t count) {
    std::string last;
    std::string all;
    for (uint32_t component = 0; component < count; ++component) {
      const std::string step = out_.declare(fmt::format("OpConstant {} {}", real_, ++values_made_));
      last = out_.value("OpFAdd", real_, sum_ + " " + step);
      all += " " + last;
    }
    return count == 1 ? last : out_.value("OpCompositeConstruct", out_.number_type('f', 32, count), all);
  }

  // The variable, and the start of an access chain to this invocation's part of it.
  std::pair<std::string, std::string> add_output(const std::string& type, bool patch) {
    const bool per_vertex = is_control() && !patch;
    const std::string variable = out_.variable("Output", per_vertex ? out_.array_of(type, control_points_) : type);
    return {variable, per_vertex ? variable + " " + own_vertex_ : variable};
  }

  void produce(const Varying& varying) {
    const auto [variable, base] = add_output(out_.copy_type(*next_, varying.type), varying.patch);
    out_.copy_placement(next_->module, varying.variable, variable);
    for (const Leaf& leaf : varying.leaves) {
      const char kind = number_kind(*leaf.scalar);
      const uint32_t width = leaf.width();
      std::string value = distinct_floats(leaf.count);
      if (kind != 'f') value = out_.value("OpConvertFToS", out_.number_type(kind, 32, leaf.count), value);
      if (width != 32) value = resized(value, kind, width, leaf.count);
      out_.store(pointer_to("Output", out_.number_type(kind, width, leaf.count), base, leaf.path), value);
    }
  }

  // `length` is 0 unless it is an array.
  void produce_built_in(const std::string& name, uint32_t count, uint32_t length, bool patch = false) {
    const std::string element = out_.number_type('f', 32, count);
    const auto [variable, base] = add_output(length > 0 ? out_.array_of(element, length) : element, patch);
    out_.decorate(variable, "BuiltIn " + name);
    if (patch) out_.decorate(variable, "Patch");
    if (length == 0) out_.store(pointer_to("Output", element, base, {}), distinct_floats(count));
    for (uint32_t index = 0; index < length; ++index)
      out_.store(pointer_to("Output", element, base, {index}), distinct_floats(count));
  }

  // Blocks of built-ins list the distances even if nothing uses them; the capability tells.
  void produce_distances(const Interface& wanted, spv::BuiltIn kind, spv::Capability capability, const char* name) {
    const auto found = wanted.built_ins.find(kind);
    if (found == wanted.built_ins.end() || !ir::has_capability(next_->module, capability)) return;
    out_.capability(name);
    produce_built_in(name, 1, std::max(found->second, 1U));
  }

  // Either tessellation stage may set these, and one of them must.
  void add_missing_modes(const Shader* other, const char* primitive) {
    out_.capability("Tessellation");
    if (!has_any_mode(other, {spv::ExecutionMode::Triangles, spv::ExecutionMode::Quads, spv::ExecutionMode::Isolines}))
      out_.mode(primitive);
    if (!has_any_mode(other, {spv::ExecutionMode::SpacingEqual, spv::ExecutionMode::SpacingFractionalEven,
                              spv::ExecutionMode::SpacingFractionalOdd}))
      out_.mode("SpacingEqual");
    if (!has_any_mode(other, {spv::ExecutionMode::VertexOrderCw, spv::ExecutionMode::VertexOrderCcw}))
      out_.mode("VertexOrderCw");
  }

  ir::Module finish_control() {
    add_missing_modes(next_, "Triangles");
    out_.mode(fmt::format("OutputVertices {}", control_points_));
    produce_built_in("TessLevelOuter", 1, 4, true);
    produce_built_in("TessLevelInner", 1, 2, true);
    return out_.finish("TessellationControl");
  }

  ir::Module finish_evaluation() {
    add_missing_modes(previous_, has_any_mode(next_, {spv::ExecutionMode::InputLines}) ? "Isolines" : "Triangles");
    if (has_any_mode(next_, {spv::ExecutionMode::InputPoints})) out_.mode("PointMode");
    if (!has_any_mode(previous_, {spv::ExecutionMode::OutputVertices}))
      out_.mode(fmt::format("OutputVertices {}", control_points_));
    return out_.finish("TessellationEvaluation");
  }

  ir::Module finish_fragment() {
    out_.mode("OriginUpperLeft");
    const std::string colour = out_.variable("Output", out_.number_type('f', 32, 4));
    out_.decorate(colour, "Location 0");
    out_.store(colour, distinct_floats(4));
    return out_.finish("Fragment");
  }

  AssemblyWriter out_;
  Model stage_;
  const Shader* previous_;
  const Shader* next_;
  std::string real_;
  std::string sum_;
  std::string own_vertex_;
  uint32_t control_points_ = 4;
  uint32_t values_made_ = 0;
};

}  // namespace

ir::Module make_partner_stage(Model stage, const Shader* previous, const Shader* next) {
  return PartnerWriter(stage, previous, next).write();
}

uint32_t control_points_for(const Shader& shader) {
  const std::optional<uint32_t> vertices = shader.find_mode(spv::ExecutionMode::OutputVertices);
  if (vertices && shader.stage == Model::TessellationEvaluation) return *vertices;
  // GLSL declares room for the most that there can be, and HLSL the exact number.
  const uint32_t declared = interface_of(shader, spv::StorageClass::Input).vertices;
  if (declared > 0 && declared < kMaxPatchVertices) return declared;
  return vertices.value_or(4);
}

}  // namespace spvshrink::exec
