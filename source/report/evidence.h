#pragma once

#include "amber/container.h"
#include "amber/writer/writer.h"
#include "oracle/tool.h"
#include "report/findings.h"
#include "report/source_lines.h"

namespace spvshrink::report {

// What only the subject of a reduction knows of its result, for a report. All of it is plain text.
struct Evidence {
  std::string signature;
  bool weak = false;
  bool reproduced = true;
  // For the title, around the trigger: "spirv-cross fails on", and what it said.
  std::string headline;
  std::string message;

  std::string command;     // As typed, with @@ for the shader.
  std::string invocation;  // Where filling in @@ is not enough.
  std::string script;
  std::string output;
  std::string written;  // What a command wrote that the failure is about, if anything.
  std::string versions;

  Shrunk::Script amber_kind = Shrunk::Script::None;
  std::string amber;
  std::string amber_note;
  ir::Words largest_shader;  // If the input was a script.
};

// Of a tool that fails. `run` was on `reduced`, and `device` is empty unless the tool is a driver. It leaves `command`
// and `versions` to the caller.
Evidence failure_evidence(const std::string& signature, const oracle::ToolSettings& tool, const std::string& device,
                          const oracle::ToolRun& run, ir::WordSpan reduced);

// The `script` that was shrunk, or else the one that `write_script` makes of the result for a driver. Both may be null.
void add_amber_script(Evidence& evidence, const amber::Container* script, const amber::ScriptMaker& write_script,
                      const std::string& device, ir::WordSpan reduced);

// Names the culprit and the trigger, in one line.
std::string report_title(const Evidence& evidence, const SourceLines& lines, size_t instructions);

}  // namespace spvshrink::report
