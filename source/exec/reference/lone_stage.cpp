#include "exec/reference/lone_stage.h"

#include <fmt/core.h>

#include "exec/pipeline/lone_stage.h"
#include "exec/pipeline/output_capture.h"
#include "exec/reference/dispatch.h"
#include "exec/reference/stage_interface.h"
#include "exec/refusal.h"
#include "ir/queries.h"
#include "support/float_bits.h"

namespace spvshrink::exec::reference {
namespace {

constexpr uint32_t kRecordBytes = 4 * kRecordWords;
constexpr uint64_t kMostRecords = 1U << 16;
constexpr uint32_t kTexelsOfPrimitive = 8;
constexpr uint32_t kPointsOfPatch = 16;
constexpr uint32_t kStripStartWord = 248;
constexpr uint32_t kPayloadRecords = 8 * kMostPayloadScalars / kRecordBytes;

// A group of invocations is a patch, a primitive or a workgroup. Its first record is for what belongs to all of it.
struct LoneLayout {
  uint32_t groups = 0;
  uint32_t lanes = 0;
  uint32_t texels = 0;   // Of each attribute, for each group.
  uint32_t records = 0;  // For each group.
  uint32_t vertices_in = 0;
  uint32_t vertices_out = 0;
  uint32_t primitives_out = 0;
  Triple workgroup = {};
};

LoneLayout lone_layout_of(const Shader& shader, const Inputs& inputs) {
  using enum spv::ExecutionMode;
  LoneLayout layout{.texels = kPatchVertices, .vertices_in = kPatchVertices};
  // The other tessellation stage may have the mode.
  layout.vertices_out = shader.find_mode(OutputVertices).value_or(3);
  layout.primitives_out = shader.find_mode(OutputPrimitivesEXT).value_or(0);
  uint64_t records = uint64_t{1} + layout.vertices_out + layout.primitives_out;
  if (shader.stage == Model::TessellationControl) {
    layout.lanes = layout.vertices_out;
  } else if (shader.stage == Model::TessellationEvaluation) {
    records = 1 + (layout.lanes = kPointsOfPatch);
  } else if (shader.stage == Model::Geometry) {
    layout.lanes = shader.find_mode(Invocations).value_or(1);
    layout.texels = layout.vertices_in = kTexelsOfPrimitive;
    records = std::min(records, kMostRecords + 1) * layout.lanes;
  } else {
    layout.workgroup = workgroup_size_of(shader, inputs);
    layout.lanes = static_cast<uint32_t>(volume_of(layout.workgroup));
    if (shader.stage == Model::TaskEXT) records = 1 + kPayloadRecords;
  }
  layout.groups =
      has_workgroups(shader.stage) ? static_cast<uint32_t>(volume_of(inputs.groups)) : kLoneTexels / layout.texels;
  if (layout.lanes == 0 || layout.lanes > kMostWorkgroupLanes)
    unsupported(fmt::format("the reference takes 1 to {} invocations for a patch or a primitive", kMostWorkgroupLanes));
  if (records > kMostRecords / std::max(layout.groups, 1U))
    unsupported(fmt::format("the reference captures at most {} MiB of outputs", kMostRecords * kRecordBytes >> 20));
  layout.records = static_cast<uint32_t>(records);
  return layout;
}

uint32_t output_word(const Program& program, const Port& port) {
  if (port.key.is_built_in) {
    const auto word = word_of(static_cast<spv::BuiltIn>(port.key.location), port.key.component);
    if (!word) lacks_built_in(program, port.variable);
    return *word;
  }
  const uint32_t words = port.type->width == 64 ? 2 : 1;
  const uint32_t word = kFirstLocationWord + 4 * port.key.location + words * port.key.component;
  if (word + words > kEndOfLocationWords) unsupported("an output has a location beyond those that can be captured");
  return word;
}

class LoneStagePipeline final : public Pipeline {
 public:
  LoneStagePipeline(const Shader& shader, const Inputs& inputs, Outcome& start)
      : shader_(shader),
        inputs_(inputs),
        layout_(lone_layout_of(shader, inputs)),
        stage_(shader, layout_.lanes),
        slot_(capture_slot(shader)) {
    for (const ir::Id output : variables_of(stage_.program, spv::StorageClass::Output)) {
      stage_.program.objects[stage_.program.object_of(output)].is_captured = true;
      if (ir::decoration_value(shader.module, output, spv::Decoration::Stream).value_or(0) != 0)
        unsupported("the reference has only one vertex stream");
    }
    for (const ir::Id payload : variables_of(stage_.program, spv::StorageClass::TaskPayloadWorkgroupEXT))
      payload_ = payload;
    start.memories.insert(std::ranges::lower_bound(start.memories, slot_, {}, &Memory::slot), captured_memory());
  }

  std::vector<const Program*> programs() const override { return {&stage_.program}; }

  void run(Resources& resources) override {
    Machine machine(stage_.program, resources);
    machine.on_emit = [&](const Step& step, Lane lane) { emit(machine, step, lane); };
    for (group_ = 0; group_ < layout_.groups; ++group_) {
      machine.start_group(layout_.lanes);
      emitted_.assign(layout_.lanes, {});
      counts_ = {};
      has_payload_ = false;
      for (const Lane lane : machine.active()) start_invocation(machine, lane);
      if (shader_.stage == Model::MeshEXT) fill_payload(machine);
      machine.run_group();
      finish_group(machine);
    }
  }

  Origin origin_of(uint32_t invocation) const override {
    if (has_workgroups(shader_.stage)) return origin_in_dispatch(shader_, inputs_, layout_.workgroup, invocation);
    const uint32_t group = invocation / layout_.lanes;
    const Lane lane = invocation % layout_.lanes;
    const char* kind = shader_.stage == Model::Geometry ? "primitive" : "patch";
    return {&shader_, fmt::format("invocation {} of {} {}", lane, kind, group), {group}, {lane}};
  }

 private:
  // What a geometry shader's invocation has put out.
  struct Emitted {
    struct Vertex {
      std::vector<Value> outputs;  // By port.
      bool starts_strip = false;
    };
    std::vector<Vertex> vertices;
    size_t strip_length = 0;
    uint32_t total = 0;  // With those of strips that were too short.
  };

  // Within its group.
  uint32_t record_of(const Port& port, Lane lane) const {
    if (shader_.stage == Model::TessellationEvaluation) return 1 + lane;
    if (!port.is_arrayed) return 0;
    return 1 + port.element + (port.is_per_primitive ? layout_.vertices_out : 0);
  }
  uint32_t first_record_of_geometry(Lane lane) const { return lane * (1 + layout_.vertices_out); }
  uint32_t offset_of(uint32_t group, uint32_t record, uint32_t word) const {
    return (group * layout_.records + record) * kRecordBytes + 4 * word;
  }

  const std::vector<Placement>& payload_scalars() const {
    const Types& types = stage_.program.types;
    return types.placements(types[shader_.pointee(payload_)], 0);
  }
  static uint32_t payload_word(size_t scalar) { return kRecordWords + 2 * static_cast<uint32_t>(scalar); }

  Memory captured_memory() const {
    Memory memory{slot_, kCaptureName, true};
    memory.before.resize(size_t{layout_.groups} * layout_.records * kRecordBytes);
    std::map<uint32_t, Scalar> of_group;
    const auto list = [&](uint32_t record, uint32_t word, const Type& type) {
      const auto kind = type.is_float    ? Scalar::Kind::Float
                        : type.is_signed ? Scalar::Kind::Signed
                                         : Scalar::Kind::Unsigned;
      of_group[offset_of(0, record, word)] = {0, static_cast<uint8_t>(type.width == 64 ? 8 : 4), kind};
    };
    for (Lane lane = 0; shader_.stage == Model::Geometry && lane < layout_.lanes; ++lane) {
      list(first_record_of_geometry(lane), 0, counter_);
      for (uint32_t vertex = 1; vertex <= layout_.vertices_out; ++vertex) {
        list(first_record_of_geometry(lane) + vertex, kStripStartWord, counter_);
        for (const Port& port : stage_.outputs)
          list(first_record_of_geometry(lane) + vertex, output_word(stage_.program, port), *port.type);
      }
    }
    for (const Port& port : stage_.outputs)
      for (Lane lane = 0; shader_.stage != Model::Geometry && lane < owners_of_outputs(); ++lane)
        if (is_put_out(port)) list(record_of(port, lane), output_word(stage_.program, port), *port.type);
    for (uint32_t word = 0; has_workgroups(shader_.stage) && word < counts_.size(); ++word) list(0, word, counter_);
    for (size_t at = 0; shader_.stage == Model::TaskEXT && at < payload_scalars().size(); ++at)
      list(0, payload_word(at), *payload_scalars()[at].type);
    std::vector<Scalar> scalars;
    scalars.reserve(of_group.size());
    for (const auto& [offset, scalar] : of_group) scalars.push_back({offset, scalar.size, scalar.kind});
    memory.scalars = {std::move(scalars), of_group.size(), offset_of(1, 0, 0), memory.before.size()};
    return memory;
  }

  // The invocations of the other stages have one set of outputs between them.
  uint32_t owners_of_outputs() const { return shader_.stage == Model::TessellationEvaluation ? layout_.lanes : 1; }
  // An array may have room for more than the modes allow.
  bool is_put_out(const Port& port) const {
    return !port.is_arrayed || port.element < (port.is_per_primitive ? layout_.primitives_out : layout_.vertices_out);
  }

  void start_invocation(Machine& machine, Lane lane) {
    for (const Port& port : stage_.inputs)
      machine.variable(port.variable, lane)[port.scalar] = input(machine, port, lane);
    if (!shares_outputs(shader_.stage)) forget_outputs(machine, lane, true);
  }

  void forget_outputs(Machine& machine, Lane lane, bool keeps_initializers) const {
    for (const Port& port : stage_.outputs) {
      const ir::Index declared = shader_.module.index_of(port.variable);
      if (!keeps_initializers || ir::Variable(shader_.module[declared]).initializer() == ir::Id::None)
        machine.variable(port.variable, lane)[port.scalar] = undefined_value(Cause::Unwritten, declared);
    }
  }

  Value input(Machine& machine, const Port& port, Lane lane) const {
    const Value missing = undefined_value(Cause::Uninitialized, shader_.module.index_of(port.variable));
    if (port.element >= layout_.vertices_in) return missing;
    const uint32_t texel = group_ * layout_.texels + port.element;
    if (!port.key.is_built_in)
      return attribute_value(machine, attribute_slot(port.key.location), texel, port.key.component, *port.type);
    const auto built_in = static_cast<spv::BuiltIn>(port.key.location);
    if (built_in == spv::BuiltIn::InvocationId) return {lane};
    if (built_in == spv::BuiltIn::PrimitiveId) return {group_};
    if (built_in == spv::BuiltIn::PatchVertices) return {kPatchVertices};
    if (built_in == spv::BuiltIn::DrawIndex) return {};
    if (has_workgroups(shader_.stage))
      if (const auto words = workgroup_built_in(built_in, inputs_, layout_.workgroup, group_, lane))
        return {words->at(port.key.component)};
    const std::optional<uint32_t> word = word_of(built_in, port.key.component);
    if (!word) return common_built_in(machine, port, lane);
    const Slot slot = attribute_slot(kFirstBuiltInAttribute + *word / 4);
    if (machine.resources.at(slot) == nullptr) return missing;
    if (built_in == spv::BuiltIn::TessCoord) return point_of_patch(machine, slot, port, lane);
    return attribute_value(machine, slot, texel, *word % 4, *port.type);
  }

  // Whatever the attribute holds, its fractions give a point of the domain.
  Value point_of_patch(Machine& machine, Slot slot, const Port& port, Lane lane) const {
    constexpr double kSteps = 256;
    std::array<double, 3> point = {};
    for (uint32_t axis = 0; axis < 2; ++axis) {
      const double given =
          float_from_bits(attribute_value(machine, slot, group_ * layout_.texels + lane, axis, *port.type).bits, 32);
      point[axis] = std::isfinite(given) ? std::floor((given - std::floor(given)) * kSteps) / kSteps : 0;
    }
    if (!shader_.find_mode(spv::ExecutionMode::Quads) && !shader_.find_mode(spv::ExecutionMode::Isolines)) {
      if (point[0] + point[1] > 1) point = {1 - point[0], 1 - point[1]};
      point[2] = 1 - point[0] - point[1];
    }
    return {float_to_bits(point[port.key.component], 32)};
  }

  void fill_payload(Machine& machine) const {
    for (uint32_t at = 0; at < payload_scalars().size(); ++at) {
      const Type& type = *payload_scalars()[at].type;
      const Value given = attribute_value(machine, type.is_float ? kPayloadFloats : kPayloadIntegers, at, 0,
                                          {.width = 32, .is_float = type.is_float});
      machine.memory_of(stage_.program.object_of(payload_))
          ->poke(at, 1, type.is(Op::OpTypeBool) ? Value{given.bits & 1} : resized_number(given, type, 32, type.width));
    }
  }

  void emit(Machine& machine, const Step& step, Lane lane) {
    if (has_workgroups(shader_.stage)) return set_counts(machine, step, lane);
    if (!step.operands.empty() && machine.value(step[0], lane).bits != 0)
      unsupported("the reference has only one vertex stream");
    Emitted& own = emitted_[lane];
    if (step.is(Op::OpEndPrimitive) || step.is(Op::OpEndStreamPrimitive)) return end_strip(own);
    ++own.total;
    if (own.total > layout_.vertices_out) machine.fail(step, lane, "more vertices are emitted than OutputVertices");
    Emitted::Vertex& vertex = own.vertices.emplace_back();
    vertex.starts_strip = own.strip_length == 0 || least_strip_length() == 1;
    ++own.strip_length;
    for (const Port& port : stage_.outputs) vertex.outputs.push_back(output_value(machine, port, lane));
    forget_outputs(machine, lane, false);
  }

  size_t least_strip_length() const {
    if (shader_.find_mode(spv::ExecutionMode::OutputTriangleStrip)) return 3;
    return shader_.find_mode(spv::ExecutionMode::OutputLineStrip) ? 2 : 1;
  }

  // Nobody can see a strip that is too short for a primitive.
  void end_strip(Emitted& own) const {
    if (own.strip_length < least_strip_length()) own.vertices.resize(own.vertices.size() - own.strip_length);
    own.strip_length = 0;
  }

  // OpSetMeshOutputsEXT and OpEmitMeshTasksEXT.
  void set_counts(Machine& machine, const Step& step, Lane lane) {
    has_payload_ = step.operands.size() > counts_.size();
    for (size_t at = 0; at < std::min(step.operands.size(), counts_.size()); ++at) {
      const Value& count = machine.defined(machine.value(step[at], lane), step, lane, "a count of outputs");
      const bool is_first = lane == machine.active().front();
      if (!is_first && count.exact() && counts_[at].exact() && count.bits != counts_[at].bits)
        machine.fail(step, lane, "a count of outputs differs between invocations");
      if (is_first || !count.exact()) counts_[at] = count;
    }
    if (shader_.stage == Model::MeshEXT &&
        (counts_[0].bits > layout_.vertices_out || counts_[1].bits > layout_.primitives_out))
      machine.fail(step, lane, "a mesh has more vertices or primitives than its modes allow");
  }

  void put(Machine& machine, uint32_t record, uint32_t word, const Type& type, Value value, bool is_sure, Lane lane,
           ir::Id variable = ir::Id::None) const {
    if (value.undefined() && value.cause() == Cause::Unwritten) value = undecided_value(0);
    const uint32_t width = type.width == 64 ? 64 : 32;
    value = resized_number(is_sure ? value : made_undecided(value), type, type.width, width);
    const Access writer{.invocation = machine.resources.ordering.invocation(lane),
                        .instruction = shader_.module.index_of(variable)};
    machine.resources.at(slot_)->cells.store(offset_of(group_, record, word), width / 8,
                                             type.is_float ? stored_float(value, Program::rules_for(width)) : value,
                                             {writer}, machine.resources.ordering);
  }

  void finish_group(Machine& machine) {
    bool is_sure = std::ranges::all_of(counts_, &Value::exact);
    for (Lane lane = 0; lane < layout_.lanes; ++lane) {
      if (shader_.stage == Model::Geometry) finish_geometry(machine, lane);
      is_sure = is_sure && !machine.state(lane).may_emit_otherwise;
    }
    if (shader_.stage == Model::Geometry) return;
    for (uint32_t word = 0; has_workgroups(shader_.stage) && word < counts_.size(); ++word)
      put(machine, 0, word, counter_, counts_[word], is_sure, 0);

    const bool starts_any = std::ranges::none_of(counts_, [](const Value& count) { return count.bits == 0; });
    const bool shows_payload = shader_.stage == Model::TaskEXT && ((has_payload_ && starts_any) || !is_sure);
    for (uint32_t at = 0; shows_payload && at < payload_scalars().size(); ++at) {
      const Value held = machine.memory_of(stage_.program.object_of(payload_))->peek(at, 1);
      put(machine, 0, payload_word(at), *payload_scalars()[at].type, has_payload_ && starts_any ? held : Value{},
          is_sure, 0, payload_);
    }

    for (const Port& port : stage_.outputs) {
      const bool is_counted = shader_.stage != Model::MeshEXT || port.element < counts_[port.is_per_primitive].bits;
      for (Lane lane = 0; is_put_out(port) && (is_counted || !is_sure) && lane < owners_of_outputs(); ++lane)
        put(machine, record_of(port, lane), output_word(stage_.program, port), *port.type,
            is_counted ? output_value(machine, port, lane) : Value{}, is_sure, lane, port.variable);
    }
  }

  void finish_geometry(Machine& machine, Lane lane) {
    Emitted& own = emitted_[lane];
    end_strip(own);
    const bool is_sure = !machine.state(lane).may_emit_otherwise;
    uint32_t record = first_record_of_geometry(lane);
    put(machine, record, 0, counter_, {own.vertices.size()}, is_sure, lane);
    if (!is_sure) own.vertices.resize(layout_.vertices_out, {std::vector<Value>(stage_.outputs.size())});
    for (const Emitted::Vertex& vertex : own.vertices) {
      put(machine, ++record, kStripStartWord, counter_, {vertex.starts_strip ? 1U : 0U}, is_sure, lane);
      for (size_t at = 0; at < stage_.outputs.size(); ++at) {
        const Port& port = stage_.outputs[at];
        put(machine, record, output_word(stage_.program, port), *port.type, vertex.outputs[at], is_sure, lane,
            port.variable);
      }
    }
  }

  const Type counter_{.opcode = Op::OpTypeInt, .size = 1, .width = 32};
  const Shader& shader_;
  const Inputs& inputs_;
  LoneLayout layout_;
  DecodedStage stage_;
  Slot slot_;
  ir::Id payload_ = ir::Id::None;

  uint32_t group_ = 0;
  std::vector<Emitted> emitted_;  // By lane.
  std::array<Value, 3> counts_;   // Of a mesh's vertices and primitives, or of the workgroups that a task starts.
  bool has_payload_ = false;
};

}  // namespace

std::unique_ptr<Pipeline> lone_stage_pipeline(const Shader& shader, const Inputs& inputs, Outcome& start) {
  return std::make_unique<LoneStagePipeline>(shader, inputs, start);
}

}  // namespace spvshrink::exec::reference
