#pragma once

#include "oracle/tool.h"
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
};

// Of a tool that fails. `run` was on `reduced`, and `device` is empty unless the tool is a driver. It leaves `command`
// and `versions` to the caller.
Evidence failure_evidence(const std::string& signature, const oracle::ToolSettings& tool, const std::string& device,
                          const oracle::ToolRun& run, ir::WordSpan reduced);

// Names the culprit and the trigger, in one line.
std::string report_title(const Evidence& evidence, const SourceLines& lines, size_t instructions);

}  // namespace spvshrink::report
