// Asks what depends on what in a module.
#pragma once

#include <spirv-shrink/export.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace spvshrink {
inline namespace v1 {

// A module and its dependency graph, across functions and through memory. An instruction is named by its position in
// the module, from 0. A position out of range counts as no instruction. Any number of threads may ask at once.
// Where accesses may overlap, such as those to one buffer, they count as dependent.
class Dependences {
 public:
  enum class Through : uint8_t {
    Values,            // Operands, calls and memory.
    ValuesAndControl,  // Also the branches that decide whether an instruction runs.
  };

  // Copies a binary in either byte order. It has to parse, but need not be valid.
  SPVSHRINK_API explicit Dependences(std::span<const uint32_t> words);

  explicit operator bool() const { return error().empty(); }
  // Why the binary does not parse, in which case the module is empty.
  SPVSHRINK_API const std::string& error() const;

  SPVSHRINK_API uint32_t instruction_count() const;
  // Its words, valid while this object or a copy lives. The opcode is the low half of the first.
  SPVSHRINK_API std::span<const uint32_t> instruction(uint32_t position) const;
  // The instruction whose result is `id`.
  SPVSHRINK_API std::optional<uint32_t> definition(uint32_t id) const;

  // The roots and all that they depend on, directly or not, in module order. A variable as a root also stands for what
  // writes it. Types are left out. A call takes time in proportion to the module, so give many roots at once.
  SPVSHRINK_API std::vector<uint32_t> dependencies(const std::vector<uint32_t>& roots,
                                                   Through through = Through::ValuesAndControl) const;
  // The roots and all that depends on them.
  SPVSHRINK_API std::vector<uint32_t> dependents(const std::vector<uint32_t>& roots,
                                                 Through through = Through::ValuesAndControl) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace v1
}  // namespace spvshrink
