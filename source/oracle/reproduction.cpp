#include "oracle/reproduction.h"

#include <fmt/core.h>

#include "io/output.h"
#include "io/versions.h"
#include "oracle/command/shell_text.h"
#include "oracle/stage_name.h"
#include "support/files.h"

namespace spvshrink::oracle {
namespace {

// `last_prefix` goes before the command that fails.
std::string chain_text(const ToolSettings& settings, const Chain& commands, const std::string& shader,
                       const std::string& output, ir::WordSpan words, const std::string& last_prefix = "") {
  const std::string stage = stage_name(words, settings.entry);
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

std::string line_that_places(const std::string& name, const ScratchEntry& entry) {
  const std::string path = "\"$scratch\"/" + shell_quoted(name);
  if (entry.kind == ScratchEntry::Kind::Folder) return fmt::format("mkdir {}\n", path);
  if (entry.kind == ScratchEntry::Kind::Link) return fmt::format("ln -s {} {}\n", shell_quoted(entry.source), path);
  // It may have been an old output, which nobody misses.
  return fmt::format("[ ! -e {0} ] || cp {0} {1}\n", shell_quoted(entry.source), path);
}

}  // namespace

std::string typed_reproduction(const ToolSettings& settings, const std::string& shader, ir::WordSpan words) {
  const std::string path = shader.starts_with('-') ? "./" + shader : shader;
  const std::string stem = has_extension(path, ".spv") ? path.substr(0, path.rfind('.')) : path;
  const std::string output = shell_quoted(stem + ".out.spv");
  if (!io::is_assembly_path(path)) return chain_text(settings, settings.commands, shell_quoted(path), output, words);
  const std::string binary = shell_quoted(path + ".spv");
  return fmt::format("spirv-as --preserve-numeric-ids --target-env {} {} -o {} && {}", io::environment_of(words),
                     shell_quoted(path), binary, chain_text(settings, settings.commands, binary, output, words));
}

std::string scripted_reproduction(const ToolSettings& settings, std::string_view shader, ir::WordSpan words) {
  const NamedFiles files = files_of(settings);
  std::string script = "scratch=$(mktemp -d) || exit\ntrap 'rm -rf \"$scratch\"' EXIT\n";
  for (const auto& [name, entry] : files.layout.entries) script += line_that_places(name, entry);
  const auto inside = [&](const std::string& name) {
    const std::string path = files.layout.working_folder + name;
    return path.empty() ? "\"$scratch\"" : "\"$scratch\"/" + shell_quoted(path);
  };
  const std::string prefix = own_files_prefix(files.layout);
  script += fmt::format("shader={}\n", inside(prefix + shader_file(settings)));
  const bool has_output = count_markers(files.commands, kOutputMarker) > 0;
  if (has_output) script += fmt::format("output={}\n", inside(prefix + kOutputModuleFile));
  script += fmt::format("cp -- {} \"$shader\" || exit\ncd {} || exit\nulimit -c 0\n", shader,
                        settings.in_our_folder ? shell_quoted(absolute_path(".")) : inside(""));
  if (settings.limits.memory_bytes) script += fmt::format("ulimit -v {}\n", *settings.limits.memory_bytes >> 10);
  const std::string timer =
      settings.hang_is_failure ? fmt::format("timeout -k 1 {:g} env ", settings.limits.seconds.value_or(0)) : "";
  return script + chain_text(settings, files.commands, "\"$shader\"", has_output ? "\"$output\"" : "", words, timer) +
         "\n";
}

}  // namespace spvshrink::oracle
