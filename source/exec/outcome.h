#pragma once

#include <algorithm>
#include <span>

#include "exec/fields.h"
#include "exec/job.h"

// What comes out of a run.
namespace spvshrink::exec {

// A float or a normalized number that may be anything from `low` to `high`. Zero may have either sign, and bounds that
// are NaN stand for any NaN.
struct NumberRange {
  Field field;
  double low = 0;
  double high = 0;
};

struct ByteSpan {
  uint32_t offset = 0;
  uint32_t end = 0;
};

// The spans are sorted and without overlaps.
inline bool overlaps_any(std::span<const ByteSpan> spans, const Field& field) {
  const auto span = std::ranges::upper_bound(spans, field.offset, {}, &ByteSpan::end);
  return span != spans.end() && span->offset < field.end();
}

// A buffer, or an image's texels.
struct Memory {
  Slot slot;
  std::string name;
  bool writable = false;
  std::vector<Scalar> scalars;  // By offset, without overlaps. Padding has none.
  Bytes before;
  Bytes after;
  std::optional<ImageShape> image;
  // Only the reference gives these. `after` is then one right result of many, and exact wherever neither list has an
  // entry. Both are sorted and without overlaps.
  std::vector<NumberRange> ranges;
  std::vector<ByteSpan> undecided;  // Nothing can be said against any contents.
};

enum class Verdict : uint8_t {
  Done,
  Failed,       // A bad module or input, or an error from the driver.
  Unsupported,  // The module needs what this device, or Vulkan, lacks.
  Lost,         // The device was lost or timed out, and is of no further use. The reference stays usable.
  Undefined,    // The reference met undefined behaviour.
};

// Where the reference met undefined behaviour. The outcome's reason says all this in words.
struct FaultPlace {
  ir::Index instruction;
  ir::Index related;  // Where an undefined value comes from, or the other access of a race; else invalid.
  std::array<uint32_t, 3> workgroup = {};
  std::array<uint32_t, 3> local_invocation = {};
};

struct Outcome {
  Verdict verdict = Verdict::Done;
  std::string reason;            // Unless it is done.
  std::vector<Memory> memories;  // By slot.
  Bytes push;
  bool timed_out = false;  // Why it was lost, where the caller kept the time.
  FaultPlace fault;
  // Why the reference could decide nothing at all, if so. Every writable memory is then undecided as a whole.
  std::string indecision;
  // What the shader's subgroup operations ran with, or would have.
  uint32_t subgroup_size = 0;
  // The reference's subgroups crossed the rows of a workgroup, where a device may as well start a new one.
  bool guessed_subgroups = false;

  bool done() const { return verdict == Verdict::Done; }
};

}  // namespace spvshrink::exec
