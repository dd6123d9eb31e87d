#include "manual/manual.h"

namespace spvshrink::cli {
namespace {

// What follows the table of flags. With `-o default`, an empty answer completes file names.
constexpr const char* kBashCompleter = R"sh(  for ((at = 1; at < COMP_CWORD; ++at)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if ((at + 1 == COMP_CWORD)) && [[ $word != */* ]]; then mapfile -t COMPREPLY < <(compgen -c -- "$word"); fi
    return 0
  done
  if [[ ${COMP_WORDS[COMP_CWORD - 1]} == --finders ]]; then
    mapfile -t COMPREPLY < <(compgen -P "${word%"${word##*,}"}" -W "$finders" -- "${word##*,}")
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
  elif ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W "$subcommands" -- "$word"; compgen -f -- "$word")
    compopt -o filenames 2>/dev/null
  fi
  return 0
}
complete -o default -F _spirv_shrink spirv-shrink
)sh";

constexpr const char* kZshCompleter = R"sh(local separator=${words[(i)--]}
if ((separator < CURRENT)); then
  shift $separator words
  ((CURRENT -= separator))
  _normal
  return
fi
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  _describe subcommand subcommands
  _files
  return
fi
_arguments : $flags '*:file:_files'
)sh";

template <typename Items>
std::string spaced_names(const Items& items) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : " ").append(item.name);
  return text;
}

std::string finder_names(const Manual& manual) {
  return spaced_names(manual.catalog.finders()) + " " + spaced_names(ir::kCaseFinders);
}

// A shell's `case` with an arm for each subcommand. The default one comes last and matches any word.
std::string case_by_subcommand(const Manual& manual, const std::string& word,
                               std::string (*arm)(const ManualCommand&)) {
  std::string text = "case " + word + " in\n";
  for (size_t number = 1; number < manual.commands.size(); ++number)
    text += "  " + manual.commands[number].name + ") " + arm(manual.commands[number]) + " ;;\n";
  return text + "  *) " + arm(manual.commands.front()) + " ;;\nesac\n";
}

std::string bash_flags(const ManualCommand& command) {
  std::string names;
  for (const auto* list : {&command.flags, &command.passes})
    for (const ManualFlag& flag : *list)
      for (const std::string& name : flag.names) names += " " + name;
  return "flags='" + names.substr(1) + "'";
}

// For use between single quotes, in a field of a completion's specification.
std::string zsh_field(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]:\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\'' ? std::string("'\\''") : std::string(1, letter == '\n' ? ' ' : letter);
  }
  return escaped;
}

std::string zsh_flag(const std::string& name, const ManualFlag& flag) {
  const std::string help = "[" + zsh_field(flag.help) + "]";
  if (name.ends_with('=')) return "*" + name + "-" + help + ":value: ";
  if (flag.value_name.empty()) return "*" + name + help;
  const char* values = name == "--finders" ? "_values -s , finder $finders" : "_files";
  return "*" + name + (name.starts_with("--") ? "=" : "+") + help + ":" + zsh_field(flag.value_name) + ":" + values;
}

std::string zsh_flags(const ManualCommand& command) {
  std::string text = "flags=(\n";
  for (const auto* list : {&command.flags, &command.passes})
    for (const ManualFlag& flag : *list)
      for (const std::string& name : flag.names) text += "    '" + zsh_flag(name, flag) + "'\n";
  return text + "  )";
}

}  // namespace

std::string bash_completion(const Manual& manual) {
  std::string text = "# Completion of spirv-shrink for bash.\n_spirv_shrink() {\n";
  text += "  local word=${COMP_WORDS[COMP_CWORD]} flags at\n";
  text += "  local subcommands='" + spaced_names(manual.commands) + "'\n";
  text += "  local finders='" + finder_names(manual) + "'\n  COMPREPLY=()\n";
  return text + case_by_subcommand(manual, "${COMP_WORDS[1]}", bash_flags) + kBashCompleter;
}

std::string zsh_completion(const Manual& manual) {
  std::string text = "#compdef spirv-shrink\nlocal -a flags finders subcommands\n";
  text += "finders=(" + finder_names(manual) + ")\nsubcommands=(\n";
  for (const ManualCommand& command : manual.commands)
    text += "  '" + command.name + ":" + zsh_field(command.summary) + "'\n";
  return text + ")\n" + case_by_subcommand(manual, "$words[2]", zsh_flags) + kZshCompleter;
}

}  // namespace spvshrink::cli
