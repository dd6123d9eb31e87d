#include "exec/pipeline/partner_stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/pipeline/assembly_writer.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec {
namespace {

using reflect::Interface, reflect::Leaf, reflect::Varying;

constexpr uint32_t kMaxPatchVertices = 32;
// A generated mesh has as many invocations and triangles as vertices, so each invocation writes one of both.
constexpr uint32_t kMeshVertices = 3;

bool has_any_mode(const Shader* shader, std::initializer_list<spv::ExecutionMode> modes) {
  return shader != nullptr && std::any_of(modes.begin(), modes.end(),
                                          [&](spv::ExecutionMode mode) { return shader->find_mode(mode).has_value(); });
}

// Gives a generated mesh or task shader the payload of the other, and returns its variable if there is one.
std::string declare_payload_of(const Shader& other, AssemblyWriter& out) {
  const ir::Id payload = task_payload_of(other);
  if (payload == ir::Id::None) return "";
  out.use_narrow_arithmetic();
  return out.variable("TaskPayloadWorkgroupEXT", out.copy_type(other, other.pointee(payload)));
}

ir::Module task_stage_for(const Shader& mesh) {
  AssemblyWriter out;
  out.use_mesh_shading();
  out.mode("LocalSize 1 1 1");
  const std::string payload = declare_payload_of(mesh, out);
  return out.finish("TaskEXT", fmt::format("OpEmitMeshTasksEXT {0} {0} {0} {1}", out.index(1), payload));
}

// It traces a ray or makes a call that the driver cannot foresee, so any other stage may run.
ir::Module ray_generation_stage(bool calls) {
  AssemblyWriter out;
  out.capability("RayTracingKHR");
  out.extension("SPV_KHR_ray_tracing");
  const std::string triple = out.number_type('u', 32, 3);
  const std::string launch = out.variable("Input", triple);
  out.decorate(launch, "BuiltIn LaunchIdKHR");
  const std::string id = out.value("OpLoad", triple, launch);
  const std::string number = out.value("OpCompositeExtract", out.number_type('u'), id + " 0");
  const std::string data = out.variable(calls ? "CallableDataKHR" : "RayPayloadKHR", out.number_type('f', 32, 4));
  if (calls) {
    out.statement(fmt::format("OpExecuteCallableKHR {} {}", number, data));
  } else {
    const std::string address = out.value("OpVectorShuffle", out.number_type('u', 32, 2), id + " " + id + " 1 2");
    const std::string scene =
        out.value("OpConvertUToAccelerationStructureKHR", out.declare("OpTypeAccelerationStructureKHR"), address);
    const std::string point = out.value("OpConvertUToF", out.number_type('f', 32, 3), id);
    const std::string nearest = out.declare("OpConstant " + out.number_type('f') + " 0");
    const std::string farthest = out.declare("OpConstant " + out.number_type('f') + " 1");
    out.statement(fmt::format("OpTraceRayKHR {0} {1} {1} {1} {1} {1} {2} {3} {2} {4} {5}", scene, number, point,
                              nearest, farthest, data));
  }
  return out.finish("RayGenerationKHR");
}

// Adds up all inputs, and derives every output from the sum.
class PartnerWriter {
 public:
  PartnerWriter(Model stage, const Shader* previous, const Shader* next)
      : stage_(stage), previous_(previous), next_(next), real_(out_.number_type('f')) {}

  ir::Module write() {
    start_sum();
    if (previous_ != nullptr && !is_mesh())
      for (const Varying& varying : interface_of(*previous_, spv::StorageClass::Output).varyings) consume(varying);
    if (stage_ == Model::Fragment) return finish_fragment();

    const Interface wanted = next_ != nullptr ? interface_of(*next_, spv::StorageClass::Input) : Interface();
    if (is_control() && next_ != nullptr) control_points_ = control_points_for(*next_);
    for (const Varying& varying : wanted.varyings) produce(varying);
    produce_built_in("Position", 4, 0);
    if (stage_ == Model::Vertex) produce_built_in("PointSize", 1, 0);
    for (const Distances& kind : kDistances) {
      const uint32_t length = next_ != nullptr ? distances_read(*next_, wanted, kind) : 0;
      if (length == 0) continue;
      out_.capability(kind.name);
      produce_built_in(kind.name, 1, length);
    }
    if (stage_ == Model::Vertex) return out_.finish("Vertex");
    if (is_mesh()) return finish_mesh(wanted);
    return is_control() ? finish_control() : finish_evaluation();
  }

 private:
  bool is_control() const { return stage_ == Model::TessellationControl; }

  bool is_mesh() const { return stage_ == Model::MeshEXT; }

  std::string load_built_in(const std::string& name, const std::string& type) {
    const std::string variable = out_.variable("Input", type);
    out_.decorate(variable, "BuiltIn " + name);
    return out_.value("OpLoad", type, variable);
  }

  void start_sum() {
    if (is_mesh()) {
      out_.statement(fmt::format("OpSetMeshOutputsEXT {0} {0}", out_.index(kMeshVertices)));
      own_vertex_ = load_built_in("LocalInvocationIndex", out_.number_type('u'));
      sum_ = out_.value("OpConvertUToF", real_, own_vertex_);
    } else if (stage_ == Model::Vertex || is_control()) {
      own_vertex_ = load_built_in(is_control() ? "InvocationId" : "VertexIndex", out_.number_type('i'));
      sum_ = out_.value("OpConvertSToF", real_, own_vertex_);
    } else {
      const bool is_fragment = stage_ == Model::Fragment;
      const std::string place =
          load_built_in(is_fragment ? "FragCoord" : "TessCoord", out_.number_type('f', 32, is_fragment ? 4 : 3));
      sum_ = out_.value("OpCompositeExtract", real_, place + " 0");
    }
  }

  void consume(const Varying& varying) {
    const bool is_fragment = stage_ == Model::Fragment;
    const bool per_vertex = !is_fragment && !varying.patch;
    const std::string type = out_.copy_type(*previous_, varying.type);
    const std::string variable = out_.variable("Input", per_vertex ? out_.array_of(type, kMaxPatchVertices) : type);
    out_.copy_placement(previous_->module, varying.variable, variable);
    if (is_fragment) out_.decorate(variable, "Flat");
    if (varying.per_primitive) out_.use_mesh_shading();
    for (const Leaf& leaf : varying.leaves) {
      const char kind = number_kind(*leaf.scalar);
      const std::string leaf_type = out_.number_type(kind, leaf.width(), leaf.count);
      const std::string base = per_vertex ? variable + " " + out_.index(0) : variable;
      std::string value = out_.value("OpLoad", leaf_type, out_.pointer_to("Input", leaf_type, base, leaf.path));
      if (leaf.width() != 32) value = out_.resized(value, kind, 32, leaf.count);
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
    const bool per_vertex = (is_control() && !patch) || is_mesh();
    const uint32_t vertices = is_mesh() ? kMeshVertices : control_points_;
    const std::string variable = out_.variable("Output", per_vertex ? out_.array_of(type, vertices) : type);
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
      if (width != 32) value = out_.resized(value, kind, width, leaf.count);
      out_.store(out_.pointer_to("Output", out_.number_type(kind, width, leaf.count), base, leaf.path), value);
    }
  }

  // `length` is 0 unless it is an array.
  void produce_built_in(const std::string& name, uint32_t count, uint32_t length, bool patch = false) {
    const std::string element = out_.number_type('f', 32, count);
    const auto [variable, base] = add_output(length > 0 ? out_.array_of(element, length) : element, patch);
    out_.decorate(variable, "BuiltIn " + name);
    if (patch) out_.decorate(variable, "Patch");
    if (length == 0) out_.store(out_.pointer_to("Output", element, base, {}), distinct_floats(count));
    for (uint32_t index = 0; index < length; ++index)
      out_.store(out_.pointer_to("Output", element, base, {index}), distinct_floats(count));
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

  ir::Module finish_mesh(const Interface& wanted) {
    out_.use_mesh_shading();
    for (const char* mode : {"LocalSize {} 1 1", "OutputVertices {}", "OutputPrimitivesEXT {}", "OutputTrianglesEXT"})
      out_.mode(fmt::format(fmt::runtime(mode), kMeshVertices));
    const std::string triple = out_.number_type('u', 32, 3);
    const auto [indices, own] = add_output(triple, false);
    out_.decorate(indices, "BuiltIn PrimitiveTriangleIndicesEXT");
    out_.store(out_.pointer_to("Output", triple, own, {}),
               out_.declare(fmt::format("OpConstantComposite {} {} {} {}", triple, out_.index(0), out_.index(1),
                                        out_.index(2))));
    // After a mesh shader, nothing else would write it.
    if (wanted.built_ins.contains(spv::BuiltIn::PrimitiveId)) {
      const auto [ids, own_id] = add_output(out_.number_type('u'), false);
      out_.decorate(ids, "BuiltIn PrimitiveId");
      out_.decorate(ids, "PerPrimitiveEXT");
      out_.store(out_.pointer_to("Output", out_.number_type('u'), own_id, {}), own_vertex_);
    }
    if (previous_ != nullptr) declare_payload_of(*previous_, out_);
    return out_.finish("MeshEXT");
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
  if (stage == Model::TaskEXT) return task_stage_for(*next);
  if (stage == Model::RayGenerationKHR) return ray_generation_stage(next->stage == Model::CallableKHR);
  return PartnerWriter(stage, previous, next).write();
}

ir::Id task_payload_of(const Shader& shader) {
  for (const ir::Id variable : ir::interface_variables(shader.module[shader.entry]))
    if (ir::storage_class_of(shader.module, variable) == spv::StorageClass::TaskPayloadWorkgroupEXT) return variable;
  return ir::Id::None;
}

TexelFormat attribute_format(const Leaf& input) {
  const Scalar::Kind kind = reflect::scalar_kind(*input.scalar);
  return input.width() == 64 ? plain_format(kind, 64, input.component / 2 + input.count) : plain_format(kind, 32, 4);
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
