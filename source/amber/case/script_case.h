#pragma once

#include "amber/shaders.h"
#include "ir/case.h"

// A script as a case, the thing that is being shrunk. Its stages are its shaders, and its state is a
// `pipeline::PipelineState`. Text that no edit touches stays as it is, so the script may be of any kind.
namespace spvshrink::amber {

// What a user is told who wants to keep a failing EXPECT.
constexpr const char* kExpectIsNoTest =
    "an EXPECT that fails is no test for shrinking, since an empty shader fails it too; `spirv-shrink mismatch` keeps "
    "a wrong result";

// A PASSTHROUGH shader is a stage only in a script that is understood.
struct ScriptCase {
  ir::Case whole;                     // It has those shaders that can be made into SPIR-V,
  std::vector<std::string> left_out;  // and here is why it lacks each of the others.
};

ScriptCase case_of(Source source, const CompileOptions& options);

// Null unless the case is a script.
const Source* source_of(const ir::Case& whole);

// Empty if the description of a script's case states all of its pipelines' state. Otherwise, why not.
std::string lost_in_description(const ir::Case& whole);
// Those of its features that change what every shader computes. The description has none.
std::vector<std::string> required_features(const ir::Case& whole);

// A stage of a script that is GLSL or HLSL there, compiled again with the lines that it has in the file `path`.
std::optional<ir::Module> stage_with_lines(const ir::Case& script, size_t stage, const std::string& path);

}  // namespace spvshrink::amber
