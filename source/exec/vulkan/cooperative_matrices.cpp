#include "exec/vulkan/cooperative_matrices.h"

#include <algorithm>

#include "ir/text.h"

namespace spvshrink::exec::vulkan {

#ifdef VK_KHR_cooperative_matrix

namespace {

// The values of a matrix type's Use.
enum MatrixUse : uint8_t { kLeftFactor, kRightFactor, kAccumulator };

// What the device can multiply: an M by K matrix with a K by N one, added to an M by N one.
struct Multiplication {
  uint32_t m, n, k;
  std::array<VkComponentTypeKHR, 4> types;  // Of both factors, the addend and the result.
  VkScopeKHR scope;
  bool takes_multiples = false;
};

template <typename Properties, typename Query>
std::vector<Properties> listed_by(const Driver& driver, const char* function, VkStructureType type) {
  const auto query = reinterpret_cast<Query>(driver.api.GetInstanceProcAddr(driver.api.instance, function));
  uint32_t count = 0;
  if (query == nullptr || query(driver.physical, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<Properties> list(count, Properties{type});
  query(driver.physical, &count, list.data());
  return list;
}

std::vector<Multiplication> multiplications_of(const Driver& driver) {
  std::vector<Multiplication> all;
  for (const auto& each :
       listed_by<VkCooperativeMatrixPropertiesKHR, PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
           driver, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR",
           VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR))
    all.push_back(
        {each.MSize, each.NSize, each.KSize, {each.AType, each.BType, each.CType, each.ResultType}, each.scope});
#ifdef VK_NV_cooperative_matrix2
  if (!driver.features.has("cooperativeMatrixFlexibleDimensions")) return all;
  for (const auto& each : listed_by<VkCooperativeMatrixFlexibleDimensionsPropertiesNV,
                                    PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV>(
           driver, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
           VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV))
    all.push_back({each.MGranularity,
                   each.NGranularity,
                   each.KGranularity,
                   {each.AType, each.BType, each.CType, each.ResultType},
                   each.scope,
                   true});
#endif
  return all;
}

// An integer's sign is up to each multiplication.
bool is_component(const ir::Instruction& scalar, VkComponentTypeKHR type) {
  const uint32_t width = ir::NumberType(scalar).width();
  const auto is_width = [&](VkComponentTypeKHR narrowest, uint32_t its_width, VkComponentTypeKHR widest) {
    return type >= narrowest && type <= widest && its_width << (type - narrowest) == width;
  };
  if (scalar.is(ir::Op::OpTypeInt))
    return is_width(VK_COMPONENT_TYPE_SINT8_KHR, 8, VK_COMPONENT_TYPE_SINT64_KHR) ||
           is_width(VK_COMPONENT_TYPE_UINT8_KHR, 8, VK_COMPONENT_TYPE_UINT64_KHR);
  const bool has_encoding = scalar.size() > 1;  // All such types are from extensions.
  return has_encoding ? type > VK_COMPONENT_TYPE_UINT64_KHR
                      : is_width(VK_COMPONENT_TYPE_FLOAT16_KHR, 16, VK_COMPONENT_TYPE_FLOAT64_KHR);
}

// Whether an OpTypeCooperativeMatrixKHR can be the multiplication's operand number `role`, the result being the last.
bool can_be(const Shader& shader, const ir::Instruction& matrix, const Multiplication& offered, size_t role) {
  const auto operand = [&](size_t number) { return shader.constants.value(matrix.id(number)).value_or(0); };
  const auto fits = [&](uint64_t side, uint32_t unit) {
    return offered.takes_multiples ? unit != 0 && side % unit == 0 : side == unit;
  };
  return is_component(shader.module.definition(matrix.id(0)), offered.types[role]) && operand(1) == offered.scope &&
         fits(operand(2), role == kRightFactor ? offered.k : offered.m) &&
         fits(operand(3), role == kLeftFactor ? offered.k : offered.n) &&
         operand(4) == std::min<size_t>(role, kAccumulator);
}

}  // namespace

// The instructions go by their names, since older SPIRV-Headers have no enumerators for them.
void require_cooperative_matrices(const Driver& driver, const Shader& shader) {
  if (!driver.features.has("VK_KHR_cooperative_matrix")) return;
  const ir::Context& module = shader.module;
  std::optional<std::vector<Multiplication>> offered;
  for (const ir::Index index : module.instructions()) {
    if (!offered && !module.globals().contains(index)) return;
    const ir::Instruction& instruction = module[index];
    const std::string name = ir::opcode_name(instruction.opcode);
    const bool is_type = name == "OpTypeCooperativeMatrixKHR";
    if (!is_type && name != "OpCooperativeMatrixMulAddKHR") continue;
    if (!offered) offered = multiplications_of(driver);
    const auto suits = [&](const Multiplication& multiplication) {
      size_t roles = 0;
      for (size_t role = 0; role < 4; ++role) {
        const ir::Id type = role < 3 ? module.type_of(instruction.id(role)) : instruction.type;
        roles += can_be(shader, is_type ? instruction : module.definition(type), multiplication, role) ? 1 : 0;
      }
      return roles >= (is_type ? 1 : 4);
    };
    if (std::none_of(offered->begin(), offered->end(), suits))
      unsupported("the device lacks the sizes, types or scope of an " + name);
  }
}

#else

// With these headers the extension is never enabled.
void require_cooperative_matrices(const Driver& /*driver*/, const Shader& /*shader*/) {}

#endif

}  // namespace spvshrink::exec::vulkan
