#include "report/reproducer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spirv-tools/libspirv.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "oracle/command/named_tools.h"
#include "oracle/reproduction.h"
#include "report/report_folder.h"
#include "support/descriptor.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/temp_folder.h"

namespace spvshrink::report {
namespace {

// A script would take --version for a shader.
bool is_native_program(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string magic(4, '\0');
  return file && read(file.get(), magic.data(), magic.size()) == 4 && magic == "\177ELF";
}

// The first line that a command prints, or "" if it fails.
std::string first_line_from(Command command, const std::stop_token& stop) {
  constexpr double kPatienceSeconds = 5;
  constexpr size_t kLongestAnswer = 200;
  const Result<TempFolder> scratch = TempFolder::create();
  if (!scratch) return "";
  command.folder = scratch->path();
  command.limits.seconds = kPatienceSeconds;
  const Result<ProcessResult> result = run_process(command, stop);
  if (!result || !result->succeeded()) return "";
  const std::string text = printable(result->out.empty() ? result->err : result->out);
  return std::string(shortened(before(trimmed(text), "\n"), kLongestAnswer));
}

// Distributions often build without a version of the tool's own.
std::string debian_package_of(const std::string& program, const std::stop_token& stop) {
  if (!program.starts_with("/usr/")) return "";
  const std::string owner = first_line_from({{"dpkg-query", "--search", program}}, stop);
  if (owner.empty()) return "";
  return first_line_from(
      {{"dpkg-query", "--show", "--showformat=${Package} ${Version}", std::string(before(owner, ": "))}}, stop);
}

std::string tool_versions(const std::string& tool, const oracle::CommandLine& line, const std::stop_token& stop) {
  const Result<std::string> program = find_program(Command{{tool}, line.environment});
  if (!program) return "";
  std::string version;
  for (const char* flag : {"--version", "--revision"})
    if (version.empty() && is_native_program(*program))
      version = first_line_from({{*program, flag}, line.environment}, stop);
  const std::string package = debian_package_of(*program, stop);
  return fmt::format("{}: {}\n{}", last_part(*program, '/'), version.empty() ? "version unknown" : version,
                     package.empty() ? "" : "package: " + package + "\n");
}

}  // namespace

const char* reduced_file(const ir::Case& reduced) {
  return reduced.is_module()                                ? kReducedFile
         : has_extension(kArchiveFile, reduced.extension()) ? kArchiveFile
                                                            : kAmberFile;
}

std::string reproducer_script(const std::string& signature, const oracle::ToolSettings& tool, const ir::Case& reduced) {
  const char* file = reduced_file(reduced);
  // A signature is one line, so it cannot leave the comment.
  return fmt::format(
      "#!/bin/sh\n"
      "# Expected: {}\n"
      "# Runs the command on {}, or on the shader given, and exits as the command does.\n{}",
      signature, file,
      oracle::scripted_reproduction(tool, fmt::format("\"${{1:-{}{}}}\"", kScriptsFolder, file), reduced,
                                    kScriptsFolder));
}

std::string transcript(const oracle::ToolRun& run) {
  constexpr size_t kMostFrames = 16;
  std::string text = printable(run.output());
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text += fmt::format("[The command {}.]\n", describe_ending(run.process));
  std::map<std::string, std::string> build_ids;
  for (size_t depth = 0; depth < std::min(run.stack.frames.size(), kMostFrames); ++depth) {
    const oracle::Frame& frame = run.stack.frames[depth];
    text += fmt::format("  #{} {}\n", depth, printable(oracle::frame_name(frame)));
    if (!frame.build_id.empty()) build_ids[printable(frame.module)] = frame.build_id;
  }
  for (const auto& [module, build_id] : build_ids) text += fmt::format("  {} has the build id {}\n", module, build_id);
  return text;
}

std::string describe_versions(const oracle::Chain& commands, const std::string& driver, const std::stop_token& stop) {
  std::string text;
  for (const oracle::CommandLine& line : commands)
    for (const std::string& tool : oracle::named_tools(line))
      if (const std::string versions = tool_versions(tool, line, stop); !contains(text, versions)) text += versions;
  if (!driver.empty()) text += "device: " + driver + "\n";
  text += fmt::format("validator and disassembler: SPIRV-Tools {}\n", spvSoftwareVersionString());
  if (utsname system{}; uname(&system) == 0) text += fmt::format("system: {} {}\n", system.sysname, system.machine);
  return text;
}

}  // namespace spvshrink::report
