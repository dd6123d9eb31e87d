#pragma once

#include "amber/source.h"
#include "io/input.h"

namespace spvshrink::amber {

// How shaders that name no TARGET_ENV are compiled.
struct CompileOptions {
  std::string target_env;  // If it is empty too, they get the oldest version of SPIR-V that will do.
  bool validates = true;   // The stages of pipelines.
  ir::ValidatorWorkers* validators = nullptr;
  io::SourceCompiler compiler;
};

// Throws a Problem. HLSL goes through glslang, where Amber has DXC.
ir::Module compile_shader(const Source& source, const ShaderSource& shader, const CompileOptions& options);

// Every attached shader as a stage of a job: for each pipeline, in the order of its attachments. Throws a Problem.
std::vector<std::vector<exec::Stage>> compile_pipelines(const Source& source, const CompileOptions& options);

// Assembly that can stand in a script, where the first "END" ends it.
Result<std::string> embedded_assembly(ir::WordSpan words, bool friendly_names);

}  // namespace spvshrink::amber
