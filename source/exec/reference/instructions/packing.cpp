// Instructions that put the same bits, or small numbers, into scalars of another width.
#include "exec/reference/instructions/handlers.h"
#include "exec/reference/numbers/functions.h"
#include "exec/reference/numbers/texels.h"

namespace spvshrink::exec::reference {
namespace {

// Lower components take the lower bits.
void bitcast(Machine& machine, const Step& step) {
  const uint32_t from_width = step[0].width();
  const uint32_t width = step.result.width();
  for_each_component(machine, step, [&](Lane lane, uint32_t component) {
    if (width == from_width) return machine.value(step[0], lane, component);
    Inheritance from;
    uint64_t bits = 0;
    for (uint32_t bit = 0; bit < width; bit += from_width) {
      const uint32_t source = component * width + bit;
      bits |= from(machine.value(step[0], lane, source / from_width)).bits >> source % from_width << bit;
    }
    return from.result(spirv::low_bits(bits, width));
  });
}

// clang-format off
Field packed_field(GLSLstd450 function) {
  switch (function) {
    case GLSLstd450PackSnorm4x8: case GLSLstd450UnpackSnorm4x8: return {.width = 8, .encoding = Encoding::Snorm};
    case GLSLstd450PackUnorm4x8: case GLSLstd450UnpackUnorm4x8: return {.width = 8, .encoding = Encoding::Unorm};
    case GLSLstd450PackSnorm2x16: case GLSLstd450UnpackSnorm2x16: return {.width = 16, .encoding = Encoding::Snorm};
    case GLSLstd450PackUnorm2x16: case GLSLstd450UnpackUnorm2x16: return {.width = 16, .encoding = Encoding::Unorm};
    default: return {.width = 16, .encoding = Encoding::Float};
  }
}
// clang-format on

// round(clamp(c, -1 or 0, 1) * one), or the half.
Value packed_component(Machine& machine, const Step& step, const Value& component, const Field& field) {
  const Arithmetic math(step.rules, step.source);
  const Real x = math.operand(component);
  if (x.undefined != 0) return component;
  if (field.encoding == Encoding::Float) {
    const Arithmetic half(machine.program.rules_for(16), step.source);
    const Real converted = half.convert(x);
    // Bits are bits: a zero keeps its sign here.
    return integer_value(half.result(converted).bits, converted.exact || (x.exact && x.value == 0));
  }
  const Real clamped = evaluate_function(math, GLSLstd450FClamp, x,
                                         Real::exactly(field.encoding == Encoding::Snorm ? -1 : 0), Real::exactly(1));
  const Real whole =
      evaluate_function(math, GLSLstd450Round, math.multiply(clamped, Real::exactly(normalized_one(field))));
  return integer_value(spirv::low_bits(static_cast<uint64_t>(std::llrint(whole.value)), field.width),
                       whole.low == whole.high);
}

void pack(Machine& machine, const Step& step) {
  const Field field = packed_field(step.function);
  for_each_component(machine, step, [&](Lane lane, uint32_t) {
    std::array<Value, 4> parts;
    Inheritance from;
    uint64_t bits = 0;
    for (uint32_t at = 0; at < step[0].size; ++at) {
      parts[at] = packed_component(machine, step, machine.value(step[0], lane, at), field);
      bits |= from(parts[at]).bits << at * field.width;
    }
    return from.result(bits);
  });
}

void unpack(Machine& machine, const Step& step) {
  const Field field = packed_field(step.function);
  const Arithmetic math(step.rules, step.source);
  for_each_component(machine, step, [&](Lane lane, uint32_t component) {
    Inheritance from;
    const uint64_t bits =
        spirv::low_bits(from(machine.value(step[0], lane)).bits >> component * field.width, field.width);
    if (field.encoding == Encoding::Float) return from.result(channel_value(bits, field));
    // Unlike a texel's, the ends of the range come from a division too.
    const double number = number_from(bits, field);
    return from.result(math.result(number == 0 ? Real::exactly(0) : math.within_ulps(number, number, number, 2.5)));
  });
}

}  // namespace

// clang-format off
Handler packing_handler(const Step& step) {
  if (step.is(Op::OpBitcast)) return step.result.width() != 0 && step[0].width() != 0 ? bitcast : nullptr;
  switch (step.function) {
    case GLSLstd450PackDouble2x32: case GLSLstd450UnpackDouble2x32: return bitcast;
    case GLSLstd450PackSnorm4x8: case GLSLstd450PackUnorm4x8: case GLSLstd450PackSnorm2x16: case GLSLstd450PackUnorm2x16:
    case GLSLstd450PackHalf2x16: return pack;
    case GLSLstd450UnpackSnorm4x8: case GLSLstd450UnpackUnorm4x8: case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16: case GLSLstd450UnpackHalf2x16: return unpack;
    default: return nullptr;
  }
}
// clang-format on

}  // namespace spvshrink::exec::reference
