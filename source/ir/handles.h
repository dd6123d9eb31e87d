#pragma once

#include <cstddef>
#include <cstdint>

namespace spvshrink::ir {

// A SPIR-V id. It stays the same across edits.
enum class Id : uint32_t { None = 0 };

constexpr uint32_t raw(Id id) { return static_cast<uint32_t>(id); }

// A dense number that is meaningful in one Context only. It converts to an integer, so it can index a vector.
template <typename Tag>
class Handle {
 public:
  constexpr Handle() = default;
  constexpr explicit Handle(size_t value) : value_(static_cast<uint32_t>(value)) {}

  constexpr bool valid() const { return value_ != kNone; }
  constexpr Handle next() const { return Handle(value_ + 1); }
  constexpr Handle previous() const { return Handle(value_ - 1); }
  constexpr operator uint32_t() const { return value_; }
  explicit operator bool() const = delete;

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};
  uint32_t value_ = kNone;
};

using Index = Handle<struct IndexTag>;  // An instruction's position in the module.
using BlockId = Handle<struct BlockTag>;
using FunctionId = Handle<struct FunctionTag>;

// The handles from `first` up to, but not including, `limit`.
template <typename H>
struct Range {
  struct Iterator {
    H at;
    H operator*() const { return at; }
    void operator++() { at = at.next(); }
    bool operator!=(const Iterator& other) const { return at != other.at; }
  };

  H first{0};
  H limit{0};

  Iterator begin() const { return {first}; }
  Iterator end() const { return {limit}; }
  size_t size() const { return limit - first; }
  bool empty() const { return first == limit; }
  bool contains(H handle) const { return first <= handle && handle < limit; }
  H last() const { return limit.previous(); }
};

}  // namespace spvshrink::ir
