#pragma once

#include "amber/writer/writer.h"
#include "failure/command_flags.h"
#include "oracle/tool.h"
#include "shrink/search_flags.h"

namespace spvshrink::cli {

// How `crash` and `triage` run the failing command.
struct ToolFlags {
  bool vulkan = false;
  std::string device;
  std::vector<std::string> partners;
  std::vector<std::string> features;
  std::map<uint32_t, std::string> spec;
  std::vector<std::string> bounds;  // Of --statistic.
  CommandFlags command;
  std::optional<double> hang;
  // No flag sets these two. They are for `vulkan`, where it stands for one side of a comparison.
  std::vector<std::string> variables;       // NAME=VALUE.
  std::optional<exec::Inputs> executes_on;  // Without it, the shader is only compiled.
};

void add_tool_flags(Flags& flags, ToolFlags& tool);

Status check_hang_flag(const ToolFlags& tool, const SearchFlags& search);

// A usage error unless exactly one of COMMAND and --vulkan is given, with flags that suit it.
Status check_tool_flags(const ToolFlags& tool, const std::vector<std::string>& command, const SearchFlags& search);

// Under --vulkan, holds modules to Vulkan's rules unless the user chose an environment. Call it before reading any.
void apply_vulkan_rules(const ToolFlags& tool, SearchFlags& search);

struct ChosenTool {
  oracle::ToolSettings settings;  // It has a time limit only if the user gave one.
  std::string text;               // The commands as the user would type them, with @@ for the shader.
  std::string driver;             // Empty unless the command is our `run`.
  uint64_t driver_build = 0;      // As in `DeviceFacts`.
  unsigned jobs = 1;
  amber::ScriptMaker write_script;  // For the pipeline that the driver gets, if there is one.
};

// COMMAND and each --then, or what --vulkan stands for.
Result<oracle::Chain> tool_commands(const ToolFlags& tool, const std::vector<std::string>& command,
                                    const SearchFlags& search);

// `typed` is COMMAND as it was given.
Result<ChosenTool> choose_tool(const ToolFlags& tool, oracle::Chain commands, const std::vector<std::string>& typed,
                               const SearchFlags& search, Session& session);

}  // namespace spvshrink::cli
