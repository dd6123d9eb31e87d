#include "oracle/command/shared_paths.h"

#include "oracle/command/mentions.h"
#include "oracle/command/named_files.h"
#include "support/foreign_text.h"
#include "support/paths.h"

namespace spvshrink::oracle {
namespace {

// Not the system's, and no pattern for a name of the run's own, as in /tmp/a.$$ or for mktemp.
bool may_be_written(const std::string& name) {
  if (starts_with_any(name, {"~/", "$HOME/"})) return !is_code_file(with_variable_expanded(name));
  if (!name.starts_with('/') || contains_any(name, {"$", "XXX", "*"})) return false;
  const std::string top = "/" + std::string(before(std::string_view(name).substr(1), "/"));
  if (top == "/" || !is_folder(top) || is_stream(name) || is_code_file(name)) return false;
  return name.starts_with("/dev/shm/") ||
         !contains(" /bin /sbin /lib /lib64 /usr /etc /dev /proc /sys ", " " + top + " ");
}

// A command's other paths are mostly what it reads, such as folders of includes.
bool looks_like_product(const Mention& mention) {
  const std::string path = with_variable_expanded(mention.name);
  return mention.is_output || mention.is_entered || !path_exists(path) || has_extension(path, ".spv") ||
         has_extension(path, ".spvasm");
}

// Comments and lines that set a search path write nothing.
std::string lines_that_may_write(std::string_view script) {
  std::string text;
  for (const std::string_view line : split_lines(script)) {
    const bool sets_search_path =
        starts_with_any(trimmed(line), {"export PATH=", "export LD_LIBRARY_PATH="}) && !contains_any(line, {";", "&"});
    if (!trimmed(line).starts_with('#') && !sets_search_path) text.append(line).append("\n");
  }
  return text;
}

}  // namespace

std::optional<std::string> path_shared_by_runs(const Chain& commands) {
  for (const CommandLine& line : commands) {
    for (const Mention& mention : line.is_our_run ? std::vector<Mention>() : mentions_in({line})) {
      if (may_be_written(mention.name) && looks_like_product(mention)) return mention.name;
      // Only a script that is named by a relative path gets a folder of its own.
      if (mention.name.starts_with('/') && !is_of_the_system(mention.name) && knows_its_folder(mention.name))
        return "the folder of " + mention.name;
    }
  }
  for (const std::string& path : files_read_by(commands).named) {
    if (!is_code_file(path) || is_of_the_system(path)) continue;
    for (const Mention& mention : mentions_in_file(lines_that_may_write(small_text_of(path))))
      if (may_be_written(mention.name)) return mention.name;
  }
  return std::nullopt;
}

}  // namespace spvshrink::oracle
