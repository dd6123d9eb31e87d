#include "exec/wire.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace spvshrink::exec {
namespace {

// Writes values to a message or reads them from one, so that each layout is stated once.
class Wire {
 public:
  Wire() = default;
  explicit Wire(std::string_view message) : reading_(true), unread_(message) {}

  template <typename... Values>
  void pass(Values&... values) {
    (item(values), ...);
  }
  bool read_all() const { return intact_ && unread_.empty(); }
  std::string written() && { return std::move(written_); }

 private:
  void raw(void* data, size_t size) {
    if (!reading_) {
      if (size > 0) written_.append(static_cast<const char*>(data), size);
    } else if (!intact_ || size > unread_.size()) {
      intact_ = false;
    } else if (size > 0) {
      std::memcpy(data, unread_.data(), size);
      unread_.remove_prefix(size);
    }
  }

  size_t count(size_t size) {
    item(size);
    if (reading_ && size > unread_.size()) intact_ = false;
    return intact_ ? size : 0;
  }

  template <typename Value>
  void item(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      raw(&value, sizeof value);
    } else {
      value.resize(count(value.size()));
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        raw(value.data(), value.size() * sizeof(typename Value::value_type));
      } else {
        for (auto& element : value) item(element);
      }
    }
  }

  template <typename Key, typename Value>
  void item(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> pairs(map.begin(), map.end());
    pairs.resize(count(pairs.size()));
    for (auto& [key, value] : pairs) pass(key, value);
    if (reading_) map = {pairs.begin(), pairs.end()};
  }

  template <typename Value>
  void item(std::optional<Value>& value) {
    bool present = value.has_value();
    item(present);
    if (present) item(value ? *value : value.emplace());
  }

  void item(Memory& memory) {
    pass(memory.slot, memory.name, memory.writable, memory.scalars, memory.before, memory.after, memory.image);
  }
  void item(Outcome& outcome) {
    pass(outcome.verdict, outcome.reason, outcome.memories, outcome.push, outcome.subgroup_size);
  }
  void item(Stage& stage) { pass(stage.words, stage.entry, stage.spec); }
  void item(Draw& draw) { pass(draw.is_strip, draw.first_vertex, draw.vertices, draw.write_masks, draw.depth); }
  void item(Inputs& in) {
    pass(in.seed, in.groups, in.buffers, in.push, in.spec, in.timeout, in.validate);
    pass(in.images, in.samplers, in.windows, in.size, in.draw, in.subgroups, in.features);
  }
  void item(Job& job) { pass(job.stages, job.inputs, job.compile_only); }

  bool reading_ = false;
  bool intact_ = true;
  std::string_view unread_;
  std::string written_;
};

template <typename Message>
std::string encode_message(Message& message) {
  Wire wire;
  wire.pass(message);
  return std::move(wire).written();
}

template <typename Message>
bool decode_message(std::string_view bytes, Message& message) {
  Wire wire(bytes);
  wire.pass(message);
  return wire.read_all();
}

bool is_consistent(const Memory& memory) {
  if (memory.image && (memory.image->format.spelling.back() != 0 || memory.image->levels > 32 ||
                       memory.image->texels() * memory.image->format.size() != memory.after.size()))
    return false;
  return memory.before.size() == memory.after.size() &&
         std::all_of(memory.scalars.begin(), memory.scalars.end(), [&](const Scalar& scalar) {
           return scalar.size > 0 && scalar.size <= 8 && size_t{scalar.offset} + scalar.size <= memory.after.size();
         });
}

}  // namespace

std::string encode(Job job) { return encode_message(job); }
std::string encode(Outcome outcome) { return encode_message(outcome); }
bool decode(std::string_view message, Job& job) { return decode_message(message, job); }

bool decode(std::string_view message, Outcome& outcome) {
  return decode_message(message, outcome) &&
         std::all_of(outcome.memories.begin(), outcome.memories.end(), is_consistent);
}

}  // namespace spvshrink::exec
