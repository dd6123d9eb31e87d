#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"

// Modules for tests. What cannot be built throws, which fails the test.
namespace spvshrink::testing {

ir::Module assembled(std::string_view text, uint32_t version = ir::spirv_version(1, 3));

// Compiles GLSL for Vulkan 1.1. `stage` is a file extension: "comp", "frag", "vert", "geom", "tesc" or "tese".
ir::Module compiled(std::string_view glsl, std::string_view stage = "comp");

// The shader that `tools/make_shader.py SEED FUNCTIONS` prints.
ir::Module generated(unsigned seed, unsigned functions);

struct CorpusShader {
  std::string name;
  ir::Words words;
};

// Every `stride`th valid module in the folder that SPVSHRINK_CORPUS names. Without that variable, seeded shaders of
// the generator stand in, fewer for a larger stride. It is never empty.
std::vector<CorpusShader> corpus(size_t stride = 1);

// The validator's complaint, or "" for a valid module.
std::string validation_error(const ir::Module& module);

size_t count_opcode(const ir::Module& module, ir::Op opcode);

// The project's top folder.
std::string source_dir();

}  // namespace spvshrink::testing
