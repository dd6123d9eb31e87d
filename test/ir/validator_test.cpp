#include "ir/validator.h"

#include <gtest/gtest.h>

#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

TEST(Validator, RefusesALodQueryInAComputeShaderWithoutModes) {
  ir::Module module = compiled(R"(#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec2 lod;
void main() { lod = textureQueryLod(image, vec2(0)); })",
                               "frag");
  EXPECT_EQ(validation_error(module), "");
  std::erase_if(module.instructions, [](const ir::Instruction& mode) { return mode.is(ir::Op::OpExecutionMode); });
  for (ir::Instruction& entry_point : module.instructions)
    if (entry_point.is(ir::Op::OpEntryPoint)) entry_point.operands[0] = ir::literal(spv::ExecutionModel::GLCompute);
  EXPECT_NE(validation_error(module), "");
}

}  // namespace
}  // namespace spvshrink::testing
