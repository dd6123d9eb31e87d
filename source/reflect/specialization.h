#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "ir/context.h"
#include "spirv/scalar.h"

namespace spvshrink::reflect {

// The bits of the specialization constants that do not keep their defaults, by SpecId.
using SpecValues = std::map<uint32_t, uint64_t>;

// Reads each text ("7", "-1", "0x10", "1.5", "true") as the type of the constant with that SpecId. Ids that the module
// lacks are skipped.
Result<SpecValues> parse_spec_values(const ir::Context& context, const std::map<uint32_t, std::string>& texts);

// The scalar specialization constants that have a SpecId, by that id.
std::map<uint32_t, ir::Id> spec_constants(const ir::Context& context);

// The integer and boolean constants of a module once it is specialized.
class Specialization {
 public:
  explicit Specialization(const ir::Context& context, const SpecValues& values = {});

  // Of a scalar, without sign extension. Nothing for what is not constant, is undefined, or comes from a float.
  std::optional<uint64_t> value(ir::Id id) const;
  // Of a vector. A scalar stands for each component.
  spirv::Evaluation component(ir::Id id, size_t number) const;
  // The number of members or elements, if it is fixed.
  std::optional<uint64_t> element_count(ir::Id composite_type) const;
  std::optional<std::array<uint32_t, 3>> workgroup_size(ir::Id entry_function) const;

 private:
  spirv::Evaluation evaluate(ir::Id constant, uint32_t number) const;
  spirv::Evaluation compute(const ir::Instruction& operation, uint32_t number) const;

  const ir::Context& context_;
  std::unordered_map<ir::Id, std::vector<spirv::Evaluation>> values_;  // The scalars and vectors that are specialized.
};

}  // namespace spvshrink::reflect
