#include "oracle/reproduction.h"

#include <fmt/core.h>
#include <set>

#include "io/output.h"
#include "io/versions.h"
#include "oracle/command/shell_text.h"
#include "oracle/stage_name.h"
#include "support/paths.h"

namespace spvshrink::oracle {
namespace {

// `last_prefix` goes before the command that fails.
std::string chain_text(const ToolSettings& settings, const Chain& commands, const std::string& shader,
                       const std::string& output, ir::WordSpan words, const std::string& last_prefix = "") {
  const std::string stage = stage_name(words, settings.runner.entry);
  std::string text;
  for (const CommandLine& line : commands) {
    text += (text.empty() ? "" : " && ") + (&line == &commands.back() ? last_prefix : "");
    text += shell_text(line, shader, output, stage);
  }
  if (!settings.checks_output()) return text;
  const ir::ValidatorOptions& rules = *settings.output_rules;
  text += " && spirv-val";
  if (!rules.target_env.empty() && rules.target_env != "universal")
    text += " --target-env " + shell_quoted(rules.target_env);
  for (const std::string& flag : ir::switches_in(rules)) text.append(" ").append(flag);
  return text + " " + output;
}

std::string in_scratch(const std::string& path) {
  return path.empty() ? "\"$scratch\"" : "\"$scratch\"/" + shell_quoted(path);
}

std::string lines_that_place(const ScratchLayout& layout) {
  std::string lines;
  std::set<std::string> folders_to_copy;
  for (const auto& [name, entry] : layout.entries) {
    if (!entry.is_named) {
      folders_to_copy.insert(name.substr(0, name.rfind('/')));
      continue;
    }
    // What is to be copied may have been an old output, which nobody misses.
    const char* line = entry.kind == ScratchEntry::Kind::Folder ? "mkdir {1}\n"
                       : entry.kind == ScratchEntry::Kind::Link ? "ln -s -- {0} {1}\n"
                                                                : "[ ! -e {0} ] || cp {0} {1}\n";
    lines += fmt::format(fmt::runtime(line), shell_quoted(entry.source), in_scratch(name));
  }
  // A report must not list the user's other files.
  for (const std::string& likeness : folders_to_copy)
    lines += fmt::format("find -L {} -maxdepth 1 -type f ! -perm -u+x -size -65M -exec cp -n -t {} {{}} +\n",
                         shell_quoted(layout.likenesses.at(likeness)), in_scratch(likeness));
  for (const auto& [likeness, real] : layout.likenesses)
    lines += fmt::format("ln -s {0}/* {0}/.[!.]* {1} 2>/dev/null\n", real == "/" ? "" : shell_quoted(real),
                         in_scratch(likeness));
  return lines;
}

}  // namespace

std::string typed_reproduction(const ToolSettings& settings, const std::string& shader, const ir::Case& reduced) {
  const ir::Words& words = reduced.words();
  const std::string path = shader.starts_with('-') ? "./" + shader : shader;
  const std::string stem = has_extension(path, ".spv") ? path.substr(0, path.rfind('.')) : path;
  const std::string output = shell_quoted(stem + ".out.spv");
  if (!io::is_assembly_path(path)) return chain_text(settings, settings.commands(), shell_quoted(path), output, words);
  const std::string binary = shell_quoted(path + ".spv");
  return fmt::format("spirv-as --preserve-numeric-ids --target-env {} {} -o {} && {}", io::environment_of(words),
                     shell_quoted(path), binary, chain_text(settings, settings.commands(), binary, output, words));
}

std::string scripted_reproduction(const ToolSettings& settings, std::string_view shader, const ir::Case& reduced,
                                  std::string_view folder) {
  const ScratchLayout& layout = settings.runner.layout();
  const ProcessLimits& limits = settings.runner.limits;
  std::string script = "scratch=$(mktemp -d) || exit\ntrap 'rm -rf \"$scratch\"' EXIT\n" + lines_that_place(layout);
  for (const auto& [name, path] :
       reduced.is_module() ? std::map<std::string, std::string>() : reduced.state->companions)
    script += fmt::format("[ ! -e \"{0}\"{1} ] || install -D -m 644 -- \"{0}\"{1} {2}\n", folder, shell_quoted(name),
                          in_scratch(layout.working_folder + name));
  const std::string prefix = layout.working_folder + own_files_prefix(layout);
  script += fmt::format("shader={}\n", in_scratch(prefix + kShaderStem + reduced.extension()));
  const bool has_output = count_markers(layout.commands, kOutputMarker) > 0;
  if (has_output) script += fmt::format("output={}\n", in_scratch(prefix + kOutputModuleFile));
  const bool has_scratch = settings.runner.place() == Runner::Place::Scratch;
  script += fmt::format("cp -- {} \"$shader\" || exit\ncd {} || exit\nulimit -c 0\n", shader,
                        has_scratch ? in_scratch(layout.working_folder) : shell_quoted(absolute_path(".")));
  if (limits.memory_bytes) script += fmt::format("ulimit -v {}\n", *limits.memory_bytes >> 10);
  const std::string timer =
      settings.hang_is_failure ? fmt::format("timeout -k 1 {:g} env ", limits.seconds.value_or(0)) : "";
  return script +
         chain_text(settings, layout.commands, "\"$shader\"", has_output ? "\"$output\"" : "", reduced.words(), timer) +
         "\n";
}

}  // namespace spvshrink::oracle
