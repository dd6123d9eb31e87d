#pragma once

#include "amber/container.h"
#include "amber/writer/writer.h"
#include "oracle/tool.h"
#include "report/findings.h"
#include "report/source_lines.h"

namespace spvshrink::report {

// What only the subject of a reduction knows of its result, for a report.
struct Evidence {
  std::string signature;
  bool weak = false;
  bool reproduced = true;
  bool is_wrong_result = false;
  // The parts of the title: "spirv-cross fails on", the trigger unless the source lines are to tell, and what it said.
  std::string headline;
  std::string trigger;
  std::string message;

  std::string command;     // As typed, with @@ for the shader.
  std::string invocation;  // Where filling in @@ is not enough.
  std::string named_files;
  std::string script;
  std::string output;
  std::string written;  // What a command wrote that the failure is about, if anything.
  std::string versions;
  std::array<std::string, 3> pictures;  // As in `kPictureFiles`, or empty.

  Shrunk::Script amber_kind = Shrunk::Script::None;
  std::string amber;
  std::string amber_note;
  std::string amber_program;  // After `driver_settings`.
  ir::Words largest_shader;   // If the input was a script.
};

// Of a tool that fails. `run` was on `reduced`, and `device` is empty unless the tool is a driver. It leaves `command`
// and `versions` to the caller.
Evidence failure_evidence(const std::string& signature, const oracle::ToolSettings& tool, const std::string& device,
                          const oracle::ToolRun& run, ir::WordSpan reduced);

// The `script` that was shrunk, or else the one that `write_script` makes of the result for a driver. Both may be null.
void add_amber_script(Evidence& evidence, const amber::Container* script, const amber::ScriptMaker& write_script,
                      const std::string& device, ir::WordSpan reduced);

void add_written_script(Evidence& evidence, const Result<amber::WrittenScript>& written);

// Such as "spirv-opt", and "lavapipe Mesa 22.3.6" for a device's description.
std::string tool_names(const oracle::CommandLine& line);
std::string driver_name(std::string_view device);

// Shell text to put before a program. It leaves out the NAME=VALUE that only say where the reporter's driver is.
std::string driver_settings(std::vector<std::string> variables);

// The user's files that the commands name, a line each.
std::string named_files(const oracle::ToolSettings& tool);

// The files that a command wrote, by what follows @out in their names, with SPIR-V as assembly.
std::string written_as_text(const std::map<std::string, std::string>& files);

// Names the culprit and the trigger, in one line.
std::string report_title(const Evidence& evidence, const SourceLines& lines, ir::WordSpan reduced);

}  // namespace spvshrink::report
