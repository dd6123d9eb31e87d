#include "amber/expectations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "amber/vocabulary.h"
#include "spirv/scalar.h"
#include "support/text.h"

namespace spvshrink::amber {
namespace {

using exec::CompareOp, exec::Encoding, exec::Field;

constexpr Tolerance kUsualNumberTolerance = {1e-6, true};
constexpr Tolerance kUsualColourTolerance = {0.002, false};

[[noreturn]] void unexpected(size_t line, const std::string& reason) {
  throw Problem(Failure::Kind::Unexpected, line, "EXPECT fails: " + reason);
}

[[noreturn]] void cannot_decide(size_t line, const Buffer& buffer) {
  throw Problem(
      Failure::Kind::Unsupported, line,
      "the reference cannot decide this EXPECT, since Vulkan allows several results in " + in_quotes(buffer.name));
}

// A percentage is of `base`.
bool is_within(double value, double base, Tolerance tolerance) {
  if (std::isunordered(value, base)) return std::isnan(value) == std::isnan(base);
  return !(std::fabs(value - base) >
           (tolerance.is_percent ? tolerance.amount / 100 * std::fabs(base) : tolerance.amount));
}

// It is written so that a NaN passes the four orders, as in Amber.
template <typename Value>
bool compares(Value got, CompareOp comparison, Value wanted, bool are_equal) {
  if (comparison == CompareOp::Less) return !(got >= wanted);
  if (comparison == CompareOp::LessOrEqual) return !(got > wanted);
  if (comparison == CompareOp::Greater) return !(got <= wanted);
  if (comparison == CompareOp::GreaterOrEqual) return !(got < wanted);
  return are_equal == (comparison == CompareOp::Equal);
}

std::string number_text(uint64_t bits, const Field& field) {
  if (field.encoding == Encoding::Unsigned) return std::to_string(bits);
  if (field.encoding == Encoding::Signed) return std::to_string(spirv::sign_extended(bits, field.width));
  const double value = value_of(bits, field);
  return field.width == 64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

bool holds(const ExpectNumbers& expect, const Number& number, const Field& field, const Contents& contents) {
  const uint64_t got = exec::read_field(contents.bytes(), field);
  const uint64_t wanted_bits = bits_for(number, field);
  const auto [low, high] = contents.bounds(field);
  if (field.is_integer() && !expect.tolerance && low == high) {
    if (field.encoding == Encoding::Unsigned) return compares(got, expect.comparison, wanted_bits, got == wanted_bits);
    return compares(spirv::sign_extended(got, field.width), expect.comparison,
                    spirv::sign_extended(wanted_bits, field.width), got == wanted_bits);
  }
  const bool is_half = !field.is_integer() && field.width == 16;
  const double wanted = is_half ? static_cast<float>(number.real) : value_of(wanted_bits, field);
  const auto passes = [&](double value) {
    return compares(value, expect.comparison, wanted,
                    is_within(value, wanted, expect.tolerance.value_or(kUsualNumberTolerance)));
  };
  return passes(value_of(got, field)) ||
         (low < high && (passes(low) || passes(high) || passes(std::clamp(wanted, low, high))));
}

// As EQ_RGBA sees a channel: from 0 to 1 if it is normalized.
double colour_of(double stored, const Field& channel, bool is_curved) {
  const double value = channel.is_normalized() ? stored / exec::normalized_one(channel) : stored;
  if (!is_curved) return value;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

Field as_stored(Field channel) {
  if (channel.encoding == Encoding::Unorm) channel.encoding = Encoding::Unsigned;
  if (channel.encoding == Encoding::Snorm) channel.encoding = Encoding::Signed;
  return channel;
}

class ColourCheck {
 public:
  ColourCheck(const ExpectColour& expect, const Buffer& buffer, const Contents& contents)
      : expect_(expect),
        buffer_(buffer),
        contents_(contents),
        channels_(exec::channels_of(buffer.type.format.value())),
        is_srgb_(buffer.type.format->numeric_type() == "SRGB") {
    channels_.resize(std::min(channels_.size(), expect.channels.size()));
  }

  void check(size_t line) {
    size_t wrong = 0;
    std::string first;
    for (uint32_t y = expect_.corner[1]; y < expect_.corner[1] + expect_.size[1]; ++y) {
      for (uint32_t x = expect_.corner[0]; x < expect_.corner[0] + expect_.size[0]; ++x) {
        const size_t offset = (size_t{y} * buffer_.extent[0] + x) * buffer_.type.size;
        if (!is_wrong(offset)) continue;
        ++wrong;
        if (wrong > 1) continue;
        first = fmt::format("{} at pixel {} {}: expected", in_quotes(buffer_.name), x, y);
        for (size_t channel = 0; channel < channels_.size(); ++channel)
          first += fmt::format(" {}", expect_.channels[channel]);
        first += ", got";
        for (size_t channel = 0; channel < channels_.size(); ++channel)
          first += fmt::format(" {:g}", 255 * colour_at(offset, channel));
      }
    }
    if (wrong > 0) unexpected(line, fmt::format("{} ({} wrong)", first, counted(wrong, "pixel")));
    if (is_undecided_) cannot_decide(line, buffer_);
  }

 private:
  double colour(double stored, size_t channel) const {
    return colour_of(stored, channels_[channel], is_srgb_ && channel < 3);
  }
  Field field_at(size_t offset, size_t channel) const { return as_stored(channels_[channel]).moved_by(offset); }
  double colour_at(size_t offset, size_t channel) const {
    const Field field = field_at(offset, channel);
    return colour(value_of(exec::read_field(contents_.bytes(), field), field), channel);
  }

  bool is_wrong(size_t offset) {
    const std::vector<Tolerance>& tolerances = expect_.tolerances;
    for (size_t channel = 0; channel < channels_.size(); ++channel) {
      const double wanted = static_cast<float>(expect_.channels[channel]) / 255;
      const Tolerance tolerance =
          tolerances.empty() ? kUsualColourTolerance : tolerances[tolerances.size() == 4 ? channel : 0];
      if (is_within(wanted, colour_at(offset, channel), tolerance)) continue;
      const auto [low, high] = contents_.bounds(field_at(offset, channel));
      if (low < high && is_within(wanted, std::clamp(wanted, colour(low, channel), colour(high, channel)), tolerance))
        continue;
      if (!contents_.is_undecided(field_at(offset, channel))) return true;
      is_undecided_ = true;
    }
    return false;
  }

  const ExpectColour& expect_;
  const Buffer& buffer_;
  const Contents& contents_;
  std::vector<Field> channels_;
  bool is_srgb_;
  bool is_undecided_ = false;
};

double root_mean_square(const DataType& type, const exec::Bytes& a, const exec::Bytes& b) {
  const size_t count = a.size() / type.size * type.fields.size();
  double sum = 0;
  for (size_t position = 0; position < count; ++position) {
    const Field field = type.field_at(position);
    sum += std::pow(value_of(exec::read_field(a, field), field) - value_of(exec::read_field(b, field), field), 2);
  }
  return std::sqrt(sum / static_cast<double>(count));
}

// The earth mover's distance between the histograms of a channel, from 0 to 1; the largest of the four.
double histogram_distance(const exec::Bytes& a, const exec::Bytes& b) {
  double largest = 0;
  for (size_t channel = 0; channel < 4; ++channel) {
    std::array<int64_t, 256> surplus = {};
    for (size_t byte = channel; byte < a.size(); byte += 4) {
      ++surplus[a[byte]];
      --surplus[b[byte]];
    }
    int64_t carried = 0;
    int64_t moved = 0;
    for (const int64_t count : surplus) moved += std::abs(carried += count);
    largest = std::max(largest, static_cast<double>(moved) / (static_cast<double>(a.size()) / 4 * surplus.size()));
  }
  return largest;
}

void check_bytes(size_t line, const Buffer& buffer, const Buffer& other, const Contents& got, const Contents& wanted) {
  if (got.bytes() == wanted.bytes()) return;
  const auto describe = [&](const Field& field) {
    return fmt::format("{} at byte {}: expected {} as in {}, got {}", in_quotes(buffer.name), field.offset,
                       number_text(exec::read_field(wanted.bytes(), field), field), in_quotes(other.name),
                       number_text(exec::read_field(got.bytes(), field), field));
  };
  bool is_undecided = false;
  for (size_t position = 0; position < buffer.elements() * buffer.type.fields.size(); ++position) {
    const Field field = buffer.type.field_at(position);
    if (exec::read_field(got.bytes(), field) == exec::read_field(wanted.bytes(), field)) continue;
    const auto [low, high] = got.bounds(field);
    const auto [other_low, other_high] = wanted.bounds(field);
    const bool has_room = low < high || other_low < other_high ||
                          (low == 0 && !field.is_integer() && !(got.is_exact() && wanted.is_exact()));
    if (has_room && low <= other_high && other_low <= high) continue;
    if (!got.is_undecided(field) && !wanted.is_undecided(field)) unexpected(line, describe(field));
    is_undecided = true;
  }
  if (is_undecided) cannot_decide(line, buffer);
  if (!got.is_exact() || !wanted.is_exact()) return;
  // It is in the padding.
  const auto byte = std::mismatch(got.bytes().begin(), got.bytes().end(), wanted.bytes().begin()).first;
  unexpected(line, describe({static_cast<uint32_t>(byte - got.bytes().begin()), 0, 8}));
}

}  // namespace

void require_fit(const ExpectNumbers& expect, size_t line, const Buffer& buffer) {
  if (expect.offset % buffer.type.size != 0)
    malformed(line, fmt::format("IDX counts bytes, and must be a multiple of {} here", buffer.type.size));
  const size_t elements = (expect.numbers.size() - 1) / buffer.type.fields.size() + 1;
  if (expect.offset / buffer.type.size + elements > buffer.elements())
    malformed(line, fmt::format("the EXPECT goes beyond the {} of {}", counted(buffer.bytes.size(), "byte"),
                                in_quotes(buffer.name)));
}

void check(const ExpectNumbers& expect, size_t line, const Buffer& buffer, const Contents& contents) {
  require_fit(expect, line, buffer);
  bool is_undecided = false;
  for (size_t position = 0; position < expect.numbers.size(); ++position) {
    const Field field = buffer.type.field_at(position).moved_by(expect.offset);
    const Number& number = expect.numbers[position];
    if (holds(expect, number, field, contents)) continue;
    if (contents.is_undecided(field)) {
      is_undecided = true;
      continue;
    }
    std::string wanted =
        field.is_integer() ? number_text(bits_for(number, field), field) : fmt::format("{}", number.real);
    if (expect.comparison != CompareOp::Equal)
      wanted = fmt::format("{} {}", kComparatorNames[static_cast<size_t>(expect.comparison) - 1], wanted);
    if (expect.tolerance)
      wanted += fmt::format(" within {}{}", expect.tolerance->amount, expect.tolerance->is_percent ? "%" : "");
    unexpected(line, fmt::format("{} at byte {}: expected {}, got {}", in_quotes(buffer.name), field.offset, wanted,
                                 number_text(exec::read_field(contents.bytes(), field), field)));
  }
  if (is_undecided) cannot_decide(line, buffer);
}

void require_fit(const ExpectColour& expect, size_t line, const Buffer& buffer) {
  if (!buffer.type.format) malformed(line, in_quotes(buffer.name) + " does not hold texels");
  const auto [width, height, depth] = buffer.extent;
  if (uint64_t{expect.corner[0]} + expect.size[0] > width || uint64_t{expect.corner[1]} + expect.size[1] > height ||
      buffer.elements() < uint64_t{width} * height)
    malformed(line,
              fmt::format("the EXPECT goes beyond the {} by {} pixels of {}", width, height, in_quotes(buffer.name)));
}

void check(const ExpectColour& expect, size_t line, const Buffer& buffer, const Contents& contents) {
  require_fit(expect, line, buffer);
  // A depth is no colour, so nothing about it is compared.
  if (!buffer.type.format.value().is_depth()) ColourCheck(expect, buffer, contents).check(line);
}

void check(const ExpectAlike& expect, size_t line, std::span<const Buffer> buffers,
           std::span<const Contents> contents) {
  const Buffer& buffer = buffers[expect.buffer];
  const Buffer& other = buffers[expect.other];
  if (buffer.type != other.type || buffer.bytes.size() != other.bytes.size())
    malformed(line, fmt::format("{} and {} differ in type or size", in_quotes(buffer.name), in_quotes(other.name)));
  const Contents& got = contents[expect.buffer];
  const Contents& wanted = contents[expect.other];
  if (expect.measure == ExpectAlike::Measure::Bytes) return check_bytes(line, buffer, other, got, wanted);

  const bool by_histograms = expect.measure == ExpectAlike::Measure::Histograms;
  if (by_histograms && (buffer.type.size != 4 || buffer.type.fields.size() != 4))
    malformed(line, "histograms need four channels of 8 bits");
  const double distance = by_histograms ? histogram_distance(got.bytes(), wanted.bytes())
                                        : root_mean_square(buffer.type, got.bytes(), wanted.bytes());
  if (!(distance > expect.tolerance)) return;
  // Neither measure changes by more than the number that may change the most.
  double slack = 0;
  for (size_t position = 0; position < buffer.elements() * buffer.type.fields.size(); ++position) {
    const Field field = buffer.type.field_at(position);
    if (got.is_undecided(field) || wanted.is_undecided(field)) cannot_decide(line, buffer);
    const auto [low, high] = got.bounds(field);
    const auto [other_low, other_high] = wanted.bounds(field);
    slack = std::max(slack, high - low + other_high - other_low);
  }
  if (distance - (by_histograms ? slack / 256 : slack) <= expect.tolerance) cannot_decide(line, buffer);
  unexpected(line, fmt::format("{} against {}: expected {} of at most {:g}, got {:g}", in_quotes(buffer.name),
                               in_quotes(other.name),
                               by_histograms ? "a distance between histograms" : "a root mean square error",
                               expect.tolerance, distance));
}

}  // namespace spvshrink::amber
