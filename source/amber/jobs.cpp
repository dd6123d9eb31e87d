#include "amber/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "amber/described.h"
#include "amber/vocabulary.h"
#include "exec/pipeline/seeded_draw.h"
#include "exec/refusal.h"
#include "reflect/address_flow.h"

namespace spvshrink::amber {
namespace {

using exec::Bytes, exec::DescriptorKind, exec::Slot;

// Two triangles a cell, in Amber's order.
Bytes grid_corners(const DrawRectangles& grid, std::array<uint32_t, 2> cells, std::array<uint32_t, 2> picture) {
  const auto edge = [&](size_t axis, uint32_t number) {
    const auto part = [&](uint32_t pixels) {
      return static_cast<float>(pixels) / static_cast<float>(picture[axis]) * 2;
    };
    return part(grid.corner[axis]) - 1 +
           part(grid.size[axis]) / static_cast<float>(cells[axis]) * static_cast<float>(number);
  };
  constexpr std::pair<uint32_t, uint32_t> kCorners[] = {{1, 1}, {0, 1}, {0, 0}, {1, 1}, {0, 0}, {1, 0}};
  std::vector<float> positions;
  for (uint32_t row = 0; row < cells[1]; ++row)
    for (uint32_t column = 0; column < cells[0]; ++column)
      for (const auto& [right, down] : kCorners)
        positions.insert(positions.end(), {edge(0, column + right), edge(1, row + down)});
  Bytes bytes(positions.size() * sizeof(float));
  std::memcpy(bytes.data(), positions.data(), bytes.size());
  return bytes;
}

// Whether a descriptor of the script's kind can serve one of the shader's.
bool serves(DescriptorKind bound, DescriptorKind used) {
  if (bound == DescriptorKind::CombinedImageSampler)
    return used == bound || used == DescriptorKind::Sampler || used == DescriptorKind::SampledImage;
  const auto is_block = [](DescriptorKind kind) { return exec::Resource{.kind = kind}.is_block(); };
  return bound == used || (is_block(bound) && is_block(used));
}

class JobBuilder {
 public:
  JobBuilder(const Source& source, const Script& script, const Command& command, std::span<const Contents> contents)
      : script_(script),
        line_(command.line),
        run_(std::get<Run>(command.action)),
        pipeline_(script.pipelines[run_.pipeline]),
        shaders_(source.pipelines()[run_.pipeline]),
        contents_(contents),
        inputs_(placed_.job.inputs) {}

  PlacedJob build(std::vector<exec::Stage> stages, exec::Inputs inputs) && {
    placed_.job = {std::move(stages), std::move(inputs)};
    for (const Requirement& requirement : script_.requirements) inputs_.features.push_back(requirement.name);
    if (pipeline_.push_constants) inputs_.push = bytes_of(*pipeline_.push_constants);
    for (const exec::Stage& stage : placed_.job.stages) add_resources(stage);
    if (const auto* dispatch = std::get_if<Dispatch>(&run_.work)) {
      inputs_.groups = dispatch->groups;
      inputs_.subgroups = pipeline_.subgroups.empty() ? exec::SubgroupControl() : pipeline_.subgroups.begin()->second;
      if (std::has_single_bit(inputs_.subgroups.size)) inputs_.subgroup_size = inputs_.subgroups.size;
    } else {
      add_draw();
    }
    refuse_shared_images();
    return std::move(placed_);
  }

 private:
  const Bytes& bytes_of(size_t buffer) {
    placed_.has_exact_inputs = placed_.has_exact_inputs && contents_[buffer].is_exact();
    return contents_[buffer].bytes();
  }

  // A shader may declare more than it reads, and Amber lets a script give less.
  void make_room(Bytes& bytes, uint64_t declared) {
    if (declared <= bytes.size()) return;
    padding_ += declared - bytes.size();
    if (padding_ > kMostDataBytes) not_supported(line_, "so large a block");
    bytes.resize(declared);
  }

  void add_resources(const exec::Stage& stage) {
    const ir::Context module(exec::value_or_fail(ir::parse(stage.words)));
    const exec::Shader shader(module, exec::chosen_entry_point(module, stage.entry),
                              exec::spec_values(module, inputs_, stage.spec));
    if (shader.push_block != ir::Id::None) {
      if (!inputs_.push) not_supported(line_, "a shader with push constants that the pipeline does not bind");
      make_room(*inputs_.push, shader.layout.size_of(shader.push_block));
    }
    for (const exec::Resource& resource : shader.resources) {
      // A script's descriptor has one kind, so it serves all variables on its binding or none.
      if (resource.view != 0) not_supported(line_, "a shader with several kinds of descriptor on one binding");
      const Slot first = exec::slot_of(resource);
      uint32_t count = resource.is_unsized ? 1 : resource.count;
      while (resource.is_unsized && pipeline_.descriptors.contains({first.set, first.binding, count})) ++count;
      if (resource.is_unsized) inputs_.descriptor_counts[first] = count;
      for (uint32_t element = 0; element < count; ++element) {
        const Slot slot = exec::slot_of(resource, element);
        const auto bound = pipeline_.descriptors.find(slot);
        if (bound == pipeline_.descriptors.end())
          not_supported(line_,
                        fmt::format("a shader that uses {}, which the pipeline does not bind,", slot_name(slot)));
        add_descriptor(shader, resource, slot, bound->second);
      }
    }
    // Seeding would write over the script's own bytes.
    if (std::ranges::any_of(reflect::address_flow(shader).roots, &reflect::Root::is_address))
      not_supported(line_, "a shader that uses device addresses");
  }

  void add_descriptor(const exec::Shader& shader, const exec::Resource& resource, Slot slot, const Binding& binding) {
    if (!serves(binding.kind, resource.kind))
      not_supported(binding.line, fmt::format("binding a {} where the shader has another kind of descriptor",
                                              kDescriptorNames[static_cast<size_t>(binding.kind)]));
    if (binding.sampler) inputs_.samplers[slot] = *binding.sampler;
    if (!binding.buffer || resource.kind == DescriptorKind::Sampler) return;
    if (resource.writable()) written_.insert(*binding.buffer);
    if (resource.is_block()) return add_block(shader, resource, slot, binding);
    if (resource.is_texel_buffer()) return add_texel_buffer(slot, binding);

    const Buffer& buffer = script_.buffers[*binding.buffer];
    const ir::ImageType declared(shader.module.definition(resource.types.front()));
    if (declared.dim() != buffer.dim || declared.arrayed() || declared.multisampled() != (buffer.samples > 1))
      not_supported(binding.line, "binding an image where the shader has another kind of image");
    // A storage image is one level of it.
    add_image(slot, binding, resource.writable() ? 1 : buffer.levels - binding.first_level);
  }

  void add_block(const exec::Shader& shader, const exec::Resource& resource, Slot slot, const Binding& binding) {
    const Bytes& all = bytes_of(binding.buffer.value());
    if (binding.offset + binding.range.value_or(1) > all.size())
      malformed(binding.line, "the range is not within the buffer");
    const auto start = all.begin() + static_cast<ptrdiff_t>(binding.offset);
    const auto end = binding.range ? start + static_cast<ptrdiff_t>(*binding.range) : all.end();
    Bytes& bytes = inputs_.buffers.try_emplace(slot, start, end).first->second;
    const size_t given = bytes.size();
    for (const ir::Id block : resource.types) make_room(bytes, shader.layout.size_of(block));
    // Beyond its range, a window still has to agree with the others.
    const size_t shared = std::min<size_t>(bytes.size(), all.size() - binding.offset);
    if (shared > given) std::copy_n(start, shared, bytes.begin());
    place_window(slot, binding);
  }

  void place_window(Slot slot, const Binding& binding) {
    placed_.places[slot] = {binding.buffer.value(), binding.offset};
    const auto uses = std::count_if(pipeline_.descriptors.begin(), pipeline_.descriptors.end(),
                                    [&](const auto& entry) { return entry.second.buffer == binding.buffer; });
    if (binding.offset > 0 || uses > 1)
      inputs_.windows[slot] = {static_cast<uint32_t>(*binding.buffer), static_cast<uint32_t>(binding.offset)};
  }

  const exec::TexelFormat& format_of(const Binding& binding) const {
    const Buffer& buffer = script_.buffers[binding.buffer.value()];
    if (!buffer.type.format || buffer.bytes.empty())
      malformed(binding.line, in_quotes(buffer.name) + " holds no texels");
    return *buffer.type.format;
  }

  void add_texel_buffer(Slot slot, const Binding& binding) {
    inputs_.images[slot] = {.format = format_of(binding), .dim = spv::Dim::Buffer};
    Bytes& bytes = inputs_.buffers[slot];
    bytes = bytes_of(binding.buffer.value());
    bytes.resize(bytes.size() - bytes.size() % format_of(binding).size());
    place_window(slot, {.buffer = binding.buffer});
  }

  void add_image(Slot slot, const Binding& binding, uint32_t levels) {
    const Buffer& buffer = script_.buffers[binding.buffer.value()];
    if (format_of(binding).channels == 3)
      not_supported(binding.line, "an image of three channels, which Amber pads to four,");
    exec::ImageShape shape{.format = format_of(binding),
                           .dim = buffer.dim,
                           .extent = buffer.extent,
                           .levels = levels,
                           .samples = buffer.samples};
    if (slot.set == exec::kAttachmentSet) shape.dim = spv::Dim::Dim2D;
    const auto [width, height, depth] = buffer.extent;
    if (uint64_t{width} * height * depth > buffer.elements() || (shape.dim != spv::Dim::Dim3D && depth > 1) ||
        (shape.dim == spv::Dim::Dim1D && height > 1) || std::max({width, height, depth}) >> (buffer.levels - 1) == 0)
      malformed(binding.line, in_quotes(buffer.name) + " has a size or levels that do not fit its dimensions and data");
    shape.extent = shape.extent_of(binding.first_level);
    const Bytes& all = contents_[*binding.buffer].bytes();
    // An attachment's contents are not read, unless a depth test does.
    if (slot.set != exec::kAttachmentSet || slot == exec::kDepthSlot) bytes_of(*binding.buffer);
    Bytes& bytes = inputs_.buffers[slot];
    bytes.clear();
    for (uint32_t level = 0; level < levels; ++level)
      std::copy_n(all.begin(), (shape.texels_before(level + 1) - shape.texels_before(level)) * shape.format.size(),
                  std::back_inserter(bytes));
    inputs_.images[slot] = shape;
    placed_.places[slot] = {*binding.buffer};
  }

  void add_attribute(uint32_t location, const exec::TexelFormat& format, Bytes bytes) {
    inputs_.images[exec::attribute_slot(location)] = {.format = format, .dim = spv::Dim::Buffer};
    inputs_.buffers[exec::attribute_slot(location)] = std::move(bytes);
  }

  void add_vertex_data(uint32_t location, const VertexData& data, uint64_t vertices) {
    const Bytes& all = bytes_of(data.buffer);
    if (vertices == 0) return add_attribute(location, data.format, Bytes(data.format.size()));
    if (data.offset + (vertices - 1) * data.stride + data.format.size() > all.size())
      not_supported(data.line, "a draw that goes beyond its vertex data");
    Bytes bytes;
    for (uint64_t vertex = 0; vertex < vertices; ++vertex)
      std::copy_n(&all[data.offset + vertex * data.stride], data.format.size(), std::back_inserter(bytes));
    add_attribute(location, data.format, std::move(bytes));
  }

  void refuse_what_no_job_draws(uint32_t topology) const {
    if (!pipeline_.subgroups.empty()) not_supported(line_, "running a graphics pipeline with SUBGROUP");
    for (const auto& [slot, attachment] : pipeline_.attachments)
      if (script_.buffers[attachment.buffer.value()].samples > 1 || !pipeline_.resolve_targets.empty())
        not_supported(attachment.line, "multisampled drawing");
    const bool has_patches = topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    if (shaders_.has(exec::Model::TessellationControl) != has_patches ||
        shaders_.has(exec::Model::TessellationEvaluation) != has_patches)
      malformed(line_, "a PATCH_LIST and the two tessellation shaders need each other");
  }

  exec::DrawExtras extras_of(const DrawArrays& arrays) const {
    exec::DrawExtras extras{.first_instance = arrays.first_instance, .instances = arrays.instances};
    for (const auto& [location, data] : pipeline_.vertex_data)
      if (data.is_per_instance) extras.instance_attributes.push_back(location);
    if (arrays.first_instance > 0 || arrays.instances > 1 || !extras.instance_attributes.empty())
      extras.first = "instances";
    if (!arrays.is_indexed) return extras;
    // Amber reads them before any command has changed them.
    const Buffer& indices = script_.buffers[pipeline_.indices.value()];
    extras.first = "indices";
    extras.index_size = indices.type.size;
    for (size_t at = 0; at < arrays.count; ++at)
      extras.indices.push_back(static_cast<uint32_t>(exec::read_field(indices.bytes, indices.type.field_at(at))));
    return extras;
  }

  // Empty if a plain `exec::Draw` says it all.
  std::string first_extra_state(uint32_t topology, bool tests_depth, bool tests_stencil) const {
    const FixedState& state = pipeline_.state;
    const auto is_set = [&](std::string_view member) { return pipeline::part(state.rasterization, member) != 0; };
    if (shaders_.has_tessellation()) return "tessellation";
    if (shaders_.has(exec::Model::Geometry)) return "a geometry shader";
    if (topology != VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST && topology != VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP)
      return "a " + std::string(kTopologyNames[topology]);
    if (pipeline::number(state.blend, "blendEnable") != 0) return "BLEND";
    if (tests_stencil) return "STENCIL";
    if (!state.viewport.is_null()) return "a VIEWPORT";
    if (is_set("polygonMode")) return "this POLYGON_MODE";
    if (is_set("depthBiasConstantFactor") || is_set("depthBiasSlopeFactor")) return "a depth BIAS";
    if (!tests_depth && is_set("depthClampEnable")) return "a clamped depth that is not tested";
    return tests_depth && !shaders_.has(exec::Model::Fragment) ? "a depth test and no fragment shader" : "";
  }

  void add_stencil(size_t buffer) {
    const Bytes& all = bytes_of(buffer);
    const size_t offset = script_.buffers[buffer].stencil_offset();
    inputs_.images[exec::kStencilSlot] = {.format = exec::plain_format(exec::Scalar::Kind::Unsigned, 8, 1),
                                          .extent = inputs_.images.at(exec::kDepthSlot).extent};
    inputs_.buffers[exec::kStencilSlot].assign(all.begin() + static_cast<ptrdiff_t>(offset), all.end());
    placed_.places[exec::kStencilSlot] = {buffer, offset};
  }

  void add_draw() {
    const uint32_t topology = topology_of(run_);
    refuse_what_no_job_draws(topology);
    const auto is_on = [&](std::string_view member) {
      return pipeline::number(pipeline_.state.depth_stencil, member) != 0;
    };
    const auto depth = pipeline_.attachments.find(exec::kDepthSlot);
    const bool has_depth = depth != pipeline_.attachments.end();
    const bool tests_depth = has_depth && is_on("depthTestEnable");
    const bool tests_stencil =
        has_depth && is_on("stencilTestEnable") && script_.buffers[depth->second.buffer.value()].type.has_stencil;

    inputs_.size = pipeline_.size;
    exec::Draw& draw = inputs_.draw.emplace(exec::Draw{.is_strip = topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP});
    const auto* arrays = std::get_if<DrawArrays>(&run_.work);
    exec::DrawExtras extras = arrays != nullptr ? extras_of(*arrays) : exec::DrawExtras();
    if (extras.first.empty()) extras.first = first_extra_state(topology, tests_depth, tests_stencil);
    if (!extras.first.empty()) {
      pipeline::Json state = fixed_state_of(script_, pipeline_, topology);
      state["viewportState"].erase("scissors");
      if (pipeline_.state.viewport.is_null()) state.erase("viewportState");
      extras.state = state.dump();
      draw.extras = std::move(extras);
    }
    if (tests_depth)
      draw.depth = {static_cast<exec::CompareOp>(pipeline::number(pipeline_.state.depth_stencil, "depthCompareOp")),
                    is_on("depthWriteEnable"),
                    pipeline::number(pipeline_.state.rasterization, "depthClampEnable") != 0};
    if (arrays != nullptr) {
      draw.first_vertex = arrays->count > 0 ? arrays->first : 0;
      draw.vertices = arrays->count;
      for (const auto& [location, data] : pipeline_.vertex_data)
        add_vertex_data(location, data, draw.attribute_length(location));
    } else {
      const auto& rectangles = std::get<DrawRectangles>(run_.work);
      Bytes corners = rectangles.cells ? grid_corners(rectangles, *rectangles.cells, pipeline_.size)
                                       : exec::rectangle_corners(rectangles.corner, rectangles.size, pipeline_.size);
      draw.vertices = static_cast<uint32_t>(corners.size() / (2 * sizeof(float)));
      add_attribute(0, exec::plain_format(exec::Scalar::Kind::Float, 32, 2), std::move(corners));
    }
    for (const auto& [slot, attachment] : pipeline_.attachments) {
      if (slot == exec::kDepthSlot && !tests_depth && !tests_stencil) continue;
      add_image(slot, attachment, 1);
      written_.insert(attachment.buffer.value());
    }
    if (tests_stencil) add_stencil(depth->second.buffer.value());
  }

  // Only buffers can be one memory in two places.
  void refuse_shared_images() const {
    for (const auto& [slot, place] : placed_.places) {
      const bool is_image = inputs_.images.contains(slot) && inputs_.images.at(slot).dim != spv::Dim::Buffer;
      if (!is_image || slot == exec::kStencilSlot || !written_.contains(place.buffer)) continue;
      const size_t buffer = place.buffer;
      if (std::count_if(placed_.places.begin(), placed_.places.end(), [&](const auto& other) {
            return other.second.buffer == buffer && other.first != exec::kStencilSlot;
          }) > 1)
        not_supported(line_, fmt::format("writing to {} while it is bound twice, once as an image,",
                                         in_quotes(script_.buffers[buffer].name)));
    }
  }

  const Script& script_;
  size_t line_;
  const Run& run_;
  const Pipeline& pipeline_;
  const PipelineStages& shaders_;
  std::span<const Contents> contents_;
  PlacedJob placed_;
  exec::Inputs& inputs_;
  std::set<size_t> written_;
  uint64_t padding_ = 0;
};

}  // namespace

PlacedJob job_for(const Source& source, const Script& script, const Command& run, std::span<const Contents> contents,
                  std::vector<exec::Stage> stages, exec::Inputs inputs) {
  try {
    return JobBuilder(source, script, run, contents).build(std::move(stages), std::move(inputs));
  } catch (const Problem&) {
    throw;
  } catch (const Refusal& refusal) {
    throw Problem(refusal.failure.kind, run.line, refusal.what());
  }
}

}  // namespace spvshrink::amber
