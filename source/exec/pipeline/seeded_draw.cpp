#include "exec/pipeline/seeded_draw.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "exec/pipeline/output_capture.h"
#include "exec/pipeline/partner_stage.h"
#include "exec/pipeline/stage_builder.h"
#include "exec/refusal.h"
#include "ir/queries.h"
#include "reflect/varyings.h"
#include "support/hash.h"

namespace spvshrink::exec {
namespace {

using ir::Id, ir::Op;
using reflect::Interface, reflect::Leaf, reflect::Varying;

// Above the limit of any device, and a bound on the memory that attachments take.
constexpr uint64_t kMostPixels = uint64_t{1} << 22;

// A float input is (centre + across * x + down * y) / 64, where x and y go from -1 to 1. One slope is odd and the other
// even, so on 64 pixels a side no value lies on the edge between two of a seeded image's 64 texels, where rounding
// would choose the texel. Every float type holds the values at the corners exactly.
struct Gradient {
  explicit Gradient(uint64_t random)
      : centre(static_cast<double>(24 + random % 16) + 0.5),
        across(static_cast<double>(1 + 2 * ((random >> 8) % 6)) * ((random >> 16) % 2 == 0 ? 1 : -1)),
        down(static_cast<double>(2 + 2 * ((random >> 24) % 6)) * ((random >> 32) % 2 == 0 ? 1 : -1)) {}

  double centre;
  double across;
  double down;
};

class SeededVertexWriter {
 public:
  SeededVertexWriter(const Shader& fragment, const Inputs& inputs)
      : fragment_(fragment),
        seed_(inputs.seed),
        passes_attributes_(inputs.staging.varyings_are_attributes),
        real_(out_.number_type(Kind::Float)) {}

  ir::Module write() {
    const Id vector = out_.number_type(Kind::Float, 32, 4);
    const Id corner = load_attribute(vector, 0);
    const Id position = out_.variable(spv::StorageClass::Output, vector);
    out_.decorate(position, spv::BuiltIn::Position);
    out_.store(position, corner);
    x_ = out_.value(Op::OpCompositeExtract, real_, {corner, ir::literal(0)});
    y_ = out_.value(Op::OpCompositeExtract, real_, {corner, ir::literal(1)});

    const Interface wanted = interface_of(fragment_, spv::StorageClass::Input);
    for (const Varying& input : wanted.varyings) produce(input);
    for (const Distances& kind : kDistances) {
      const uint32_t length = distances_read(fragment_, wanted, kind);
      if (length == 0) continue;
      out_.capability(kind.capability);
      const Id variable = out_.variable(spv::StorageClass::Output, out_.array_type(real_, length));
      out_.decorate(variable, kind.built_in);
      for (uint32_t index = 0; index < length; ++index) {
        const Id distance = component(Kind::Float, false, UINT32_MAX - static_cast<uint32_t>(kind.built_in), index);
        out_.store(out_.pointer_to(spv::StorageClass::Output, real_, {variable}, {index}), distance);
      }
    }
    return out_.finish_stage(Model::Vertex);
  }

 private:
  using Kind = Scalar::Kind;

  Id sixty_fourths(double value) { return out_.real(real_, value / 64); }

  Id load_attribute(Id type, uint32_t location) {
    const Id variable = out_.variable(spv::StorageClass::Input, type);
    out_.decorate(variable, spv::Decoration::Location, location);
    return out_.value(Op::OpLoad, type, {variable});
  }

  // Of 32 bits.
  Id component(Kind kind, bool flat, uint32_t location, uint32_t number) {
    const uint32_t where[] = {location, number};
    const uint64_t random = hash_combine(hash_words(where), seed_);
    if (kind != Kind::Float) return out_.constant(out_.number_type(kind), random % 16);
    const Gradient gradient(random);
    Id sum = sixty_fourths(gradient.centre);
    if (flat) return sum;
    for (const auto& [axis, slope] : {std::pair(x_, gradient.across), std::pair(y_, gradient.down)})
      sum = out_.value(Op::OpFAdd, real_, {sum, out_.value(Op::OpFMul, real_, {axis, sixty_fourths(slope)})});
    return sum;
  }

  // Nothing if the location has both floats and integers.
  std::optional<Id> attribute_component(Kind kind, uint32_t location, uint32_t number) {
    constexpr uint32_t kLeastAttributes = 16;
    if (!passes_attributes_ || location + 1 >= kLeastAttributes || number > 3) return std::nullopt;
    if (kind == Kind::Signed) {
      const std::optional<Id> bits = attribute_component(Kind::Unsigned, location, number);
      return bits ? std::optional(out_.value(Op::OpBitcast, out_.number_type(kind), {*bits})) : std::nullopt;
    }
    const auto [known, is_new] = attributes_.try_emplace(location, kind, Id::None);
    auto& [own_kind, vector] = known->second;
    if (is_new) vector = load_attribute(out_.number_type(kind, 32, 4), location + 1);
    if (own_kind != kind) return std::nullopt;
    return out_.value(Op::OpCompositeExtract, out_.number_type(kind), {vector, ir::literal(number)});
  }

  void produce(const Varying& input) {
    if (input.per_primitive) unsupported("an input comes from a mesh shader; --compile-only works");
    const Id variable = out_.variable(spv::StorageClass::Output, out_.copy_type(fragment_, input.type));
    out_.copy_placement(fragment_.module, input.variable, variable);
    for (const Leaf& leaf : input.leaves) {
      const Kind kind = reflect::scalar_kind(*leaf.scalar);
      ir::Operands parts;
      for (uint32_t number = leaf.component; number < leaf.component + leaf.count; ++number) {
        const std::optional<Id> given = attribute_component(kind, leaf.location, number);
        parts.emplace_back(given ? *given : component(kind, leaf.is_flat, leaf.location, number));
      }
      Id value = parts.size() == 1
                     ? parts.front().id()
                     : out_.value(Op::OpCompositeConstruct, out_.number_type(kind, 32, leaf.count), parts);
      if (leaf.width() != 32) value = out_.resized(value, kind, leaf.width(), leaf.count);
      const Id type = out_.number_type(kind, leaf.width(), leaf.count);
      out_.store(out_.pointer_to(spv::StorageClass::Output, type, {variable}, leaf.path), value);
    }
  }

  StageBuilder out_;
  const Shader& fragment_;
  uint64_t seed_;
  bool passes_attributes_;
  std::map<uint32_t, std::pair<Kind, Id>> attributes_;  // Their kinds and values, by the varying's location.
  Id real_;
  Id x_ = Id::None;
  Id y_ = Id::None;
};

// By location.
std::map<uint32_t, TexelFormat> attribute_formats(const Shader& vertex) {
  std::map<uint32_t, TexelFormat> formats;
  for (const Varying& input : interface_of(vertex, spv::StorageClass::Input).varyings) {
    for (const Leaf& leaf : input.leaves) {
      const TexelFormat format = attribute_format(leaf);
      TexelFormat& known = formats.try_emplace(leaf.location, format).first->second;
      if (format.size() > known.size()) known = format;
    }
  }
  return formats;
}

// Its channels have 32 bits.
void add_attachment(Slot slot, const TexelFormat& format, uint32_t undrawn_bits, Inputs& inputs) {
  const ImageShape shape{.format = format, .extent = {inputs.size[0], inputs.size[1], 1}};
  inputs.images[slot] = shape;
  Bytes& contents = inputs.buffers[slot];
  contents.resize(shape.texels() * format.size());
  for (size_t offset = 0; offset < contents.size(); offset += sizeof undrawn_bits)
    std::memcpy(&contents[offset], &undrawn_bits, sizeof undrawn_bits);
}

void add_colours(const Shader& fragment, const Varying& output, Inputs& inputs) {
  if (ir::decoration_value(fragment.module, output.variable, spv::Decoration::Index).value_or(0) != 0)
    unsupported("an output with an Index needs blending; --compile-only works");
  for (const Leaf& leaf : output.leaves) {
    if (leaf.width() == 64) unsupported("a fragment shader's output has 64-bit numbers");
    const Scalar::Kind kind = reflect::scalar_kind(*leaf.scalar);
    add_attachment(colour_slot(leaf.location), plain_format(kind, 32, 4),
                   kind == Scalar::Kind::Float ? std::bit_cast<uint32_t>(kUndrawnColour) : kUndrawnInteger, inputs);
  }
}

Bytes staged_corners(const Inputs& inputs) {
  const auto [width, height] = inputs.size;
  // In sixteenths of a pixel. The diagonal of a square would leave it open which triangle has the pixel's middle.
  Bytes corners = inputs.staging.draws_one_pixel ? rectangle_corners({0, 0}, {16, 11}, {16 * width, 16 * height})
                                                 : rectangle_corners({0, 0}, inputs.size, inputs.size);
  if (inputs.staging.is_mirrored)
    std::rotate(corners.begin(), corners.begin() + std::ssize(corners) / 2, corners.end());
  return corners;
}

}  // namespace

ir::Module seeded_vertex_stage(const Shader& fragment, const Inputs& inputs) {
  return SeededVertexWriter(fragment, inputs).write();
}

Bytes rectangle_corners(std::array<uint32_t, 2> corner, std::array<uint32_t, 2> size, std::array<uint32_t, 2> picture) {
  const auto part = [&](uint32_t pixels, size_t axis) {
    return static_cast<float>(pixels) / static_cast<float>(picture[axis]) * 2;
  };
  const float left = part(corner[0], 0) - 1;
  const float top = part(corner[1], 1) - 1;
  const float right = left + part(size[0], 0);
  const float bottom = top + part(size[1], 1);
  const float positions[] = {left, bottom, left, top, right, bottom, right, top};
  Bytes bytes(sizeof positions);
  std::memcpy(bytes.data(), positions, sizeof positions);
  return bytes;
}

void add_attribute(uint32_t location, const TexelFormat& format, uint32_t vertices, Inputs& inputs) {
  inputs.images[attribute_slot(location)] = {.format = format, .dim = spv::Dim::Buffer, .extent = {vertices, 1, 1}};
}

void add_attributes(const Shader& shader, uint32_t vertices, Inputs& inputs) {
  for (const auto& [location, format] : attribute_formats(shader)) add_attribute(location, format, vertices, inputs);
}

std::map<uint32_t, uint8_t> written_channels(const Shader& fragment) {
  std::map<uint32_t, uint8_t> masks;
  for (const Varying& output : interface_of(fragment, spv::StorageClass::Output).varyings) {
    const bool is_used = std::ranges::count(fragment.use.variables, output.variable) > 0;
    for (const Leaf& leaf : output.leaves)
      masks[leaf.location] |= is_used ? (((1U << leaf.count) - 1) << std::min(leaf.component, 4U)) & 0xF : 0;
  }
  return masks;
}

void add_rectangle(const Shader& vertex, const Shader& fragment, Inputs& inputs) {
  if (uint64_t{inputs.size[0]} * inputs.size[1] > kMostPixels)
    unsupported(fmt::format("a picture may have {} pixels at most", kMostPixels));
  Draw draw;
  bool has_corners = false;
  for (const auto& [location, format] : attribute_formats(vertex)) {
    const bool takes_corners = !has_corners && format == plain_format(Scalar::Kind::Float, 32, 4);
    add_attribute(location, takes_corners ? plain_format(Scalar::Kind::Float, 32, 2) : format, draw.vertices, inputs);
    if (takes_corners) inputs.buffers[attribute_slot(location)] = staged_corners(inputs);
    has_corners = has_corners || takes_corners;
  }
  for (const Varying& output : interface_of(fragment, spv::StorageClass::Output).varyings)
    add_colours(fragment, output, inputs);
  draw.write_masks = written_channels(fragment);
  if (fragment.find_mode(spv::ExecutionMode::DepthReplacing) || inputs.staging.records_depth) {
    add_attachment(kDepthSlot, texel_format("D32_SFLOAT").value(), std::bit_cast<uint32_t>(kUndrawnDepth), inputs);
    draw.depth.emplace();
  }
  inputs.draw = std::move(draw);
}

void add_loose_vertices(const Shader& vertex, Inputs& inputs) {
  const uint32_t vertices = std::clamp(inputs.size[0], 3U, kMostCapturedVertices) / 3 * 3;
  add_attributes(vertex, vertices, inputs);
  inputs.draw = Draw{.is_strip = false, .vertices = vertices};
}

void require_attributes(const Shader& vertex, const Inputs& inputs) {
  const Draw& draw = inputs.draw.value();
  for (const auto& [location, format] : attribute_formats(vertex)) {
    const auto shape = inputs.images.find(attribute_slot(location));
    if (shape == inputs.images.end())
      unsupported(fmt::format("the vertex shader has an input at location {}, and the draw gives it none", location));
    const auto given = inputs.buffers.find(shape->first);
    const size_t count =
        given != inputs.buffers.end() ? given->second.size() / shape->second.format.size() : shape->second.texels();
    if (count < draw.attribute_length(location))
      fail(fmt::format("attribute {} has too few vertices for the draw", location));
  }
}

}  // namespace spvshrink::exec
