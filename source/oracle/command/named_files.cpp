#include "oracle/command/named_files.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/files.h"
#include "support/foreign_text.h"
#include "support/paths.h"

namespace spvshrink::oracle {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestListOfNames = 64 << 10;
constexpr size_t kMostFilesSearched = 500;
constexpr size_t kMostFilesInFolder = 500;
constexpr uintmax_t kMostBytesInFolder = 64 << 20;

std::vector<Mention> mentions_in_small_text(const std::string& path) { return mentions_in_file(small_text_of(path)); }

class ReadFileFinder {
 public:
  explicit ReadFileFinder(const Chain& commands) {
    for (const CommandLine& line : commands) add_mentions(mentions_in({line}), false);
    // Each file may name more.
    const size_t named_by_commands = pending_.size();
    for (size_t next = 0; next < std::min(pending_.size(), kMostFilesSearched); ++next) {
      const std::string path = pending_[next];
      // Any word of a script may happen to be a system's utility, and those lead on to hundreds of others.
      if (next >= named_by_commands && is_of_the_system(path)) continue;
      if (is_code_file(path)) {
        add_mentions(own_mentions_of(path), true);
        add_mentions(paths_beside(path), true);
        if (has_extension(path, ".py")) add_python_modules(path);
      } else {
        for (const std::string& listed : files_listed_in(path)) add(listed, false);
      }
    }
  }

  ReadFiles found;

 private:
  void add(const std::string& name, bool is_from_script) {
    if (!is_plain_file(name)) return;
    const std::string path = normal_path(name);
    if (is_from_script && !is_code_file(path)) {
      found.likely.insert(path);
    } else if (found.named.insert(path).second) {
      pending_.push_back(path);
    }
  }

  // "import a.b" names a/b.py.
  void add_python_modules(const std::string& script) {
    for (const Mention& mention : mentions_in_small_text(script)) {
      std::string module = mention.name;
      std::ranges::replace(module, '.', '/');
      for (const char* ending : {".py", "/__init__.py"})
        add(fs::path(script).parent_path().string() + "/" + module + ending, true);
    }
  }

  // A script may put any folder on the path for libraries.
  void add_libraries_in(const std::string& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      if (contains(entry->path().filename().native(), ".so") && is_code_file(entry->path()))
        found.likely.insert(normal_path(entry->path()));
  }

  // A file that it names by an absolute path is its way to reach the world outside, unless that is a program.
  std::vector<Mention> own_mentions_of(const std::string& script) {
    std::vector<Mention> mentions = mentions_in_small_text(script);
    const auto is_outside = [](const Mention& mention) {
      const std::string name = with_variable_expanded(mention.name);
      return name.starts_with('/') && is_plain_file(name) && !is_code_file(name);
    };
    std::set<std::string> read;
    for (const Mention& mention : mentions)
      if (is_outside(mention) && starts_with_any(mention.name, {"/", "~/", "$HOME/"}) &&
          !starts_with_any(mention.name, {"/proc/", "/sys/"}))
        read.insert(mention.name);
    for (const Mention& mention : mentions)
      if (mention.is_output) read.erase(mention.name);
    for (const std::string& name : read) found.outside.insert(normal_path(with_variable_expanded(name)));
    std::erase_if(mentions, is_outside);
    for (const Mention& mention : mentions)
      if (!mention.name.starts_with('/') && is_plain_file(mention.name)) found.named_by_scripts.insert(mention.name);
    return mentions;
  }

  void add_mentions(const std::vector<Mention>& mentions, bool is_from_script) {
    std::set<std::string> names;
    for (const Mention& mention : mentions) names.insert(with_variable_expanded(mention.name));
    // What is written first is no input, though it may be read again.
    for (const Mention& mention : mentions)
      if (mention.is_output) names.erase(with_variable_expanded(mention.name));
    std::vector<std::string> folders;
    std::ranges::copy_if(names, std::back_inserter(folders), is_folder);
    for (const std::string& name : names) {
      add(name, is_from_script);
      if (const Result<std::string> program = find_program(Command{{name}})) add(*program, false);
      // Any folder may be on a PATH, or be entered.
      for (const std::string& folder : folders)
        if (!name.starts_with('/') && is_code_file(folder + "/" + name)) add(folder + "/" + name, false);
    }
    for (const std::string& folder : folders) {
      if (is_from_script) {
        if (!starts_with_any(folder, {"/usr/lib", "/lib"})) add_libraries_in(folder);
        continue;
      }
      for (const std::string& path : contents_of_small_folder(folder).value_or(std::vector<std::string>()))
        if (is_plain_file(path)) found.likely.insert(normal_path(path));
    }
  }

  std::vector<std::string> pending_;
};

// Shell text that has parameters gets the candidate through them.
void mark_input_in(CommandLine& line, const std::string& input) {
  CommandLine marked = line;
  respell(marked, [&](const Mention& mention) {
    return is_same_file(mention.name, input) ? std::optional<std::string>(kCandidateMarker) : std::nullopt;
  });
  for (size_t at = 0; at < line.words.size(); ++at)
    if (!contains_any(line.words[at], {"$0", "$1", "$2", "$@", "$*", "${"})) line.words[at] = marked.words[at];
}

}  // namespace

std::string with_variable_expanded(const std::string& name) {
  const std::string_view first = before(name, "/");
  if (first != "~" && !first.starts_with('$')) return name;
  std::string variable(first == "~" ? "HOME" : first);
  std::erase_if(variable, [](char letter) { return !is_word_character(letter); });
  const char* value = std::getenv(variable.c_str());
  return value != nullptr ? value + name.substr(first.size()) : name;
}

bool is_of_the_system(const std::string& path) {
  return starts_with_any(path, {"/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/"});
}

std::string small_text_of(const std::string& path) {
  const Result<std::string> text = read_file(path, kLargestListOfNames);
  return text && text->find('\0') == std::string::npos ? *text : "";
}

bool knows_its_folder(const std::string& path) {
  return is_code_file(path) &&
         contains_any(small_text_of(path), {"$0", "${0", "BASH_SOURCE", "__file__", "argv[0]", "__dirname", "FindBin"});
}

bool is_plain_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !is_stream(path);
}

bool is_code_file(const std::string& path) {
  if (!is_plain_file(path)) return false;
  for (const char* extension : {".sh", ".bash", ".py", ".pl", ".rb", ".js", ".mjs", ".lua", ".jar", ".exe", ".dll"})
    if (has_extension(path, extension)) return true;
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return starts_with_any(start, {"\177ELF", "#!"}) ||
         (!fs::path(path).has_extension() && access(path.c_str(), X_OK) == 0);
}

std::vector<std::string> files_listed_in(const std::string& path) {
  std::set<std::string> paths;
  for (const Mention& mention : mentions_in_small_text(path)) paths.insert(fs::path(path).parent_path() / mention.name);
  std::vector<std::string> files;
  std::ranges::copy_if(paths, std::back_inserter(files), is_plain_file);
  return files;
}

std::vector<Mention> paths_beside(const std::string& script) {
  const std::string folder = fs::path(real_path(script)).parent_path();
  std::vector<Mention> paths;
  for (const Mention& mention : mentions_in_small_text(script)) {
    if (mention.name.starts_with('/') && path_exists(mention.name)) continue;
    for (std::string_view rest = mention.name; !rest.empty(); rest = after(rest, "/"))
      if (!rest.starts_with('/')) paths.push_back({folder + "/" + std::string(rest), mention.is_output});
  }
  return paths;
}

std::optional<std::vector<std::string>> contents_of_small_folder(const std::string& folder) {
  std::vector<std::string> contents;
  uintmax_t bytes = 0;
  std::error_code error;
  constexpr auto kOptions =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator found(folder, kOptions, error), end; found != end; found.increment(error)) {
    if (!path_exists(found->path())) continue;
    contents.push_back(found->path());
    if (is_plain_file(found->path())) bytes += found->file_size(error);
    if (contents.size() > kMostFilesInFolder || bytes > kMostBytesInFolder) return std::nullopt;
  }
  return contents;
}

ReadFiles files_read_by(const Chain& commands) { return ReadFileFinder(commands).found; }

bool mark_input(Chain& commands, const std::string& input) {
  if (commands.front().count(kCandidateMarker) > 0) return false;
  mark_input_in(commands.front(), input);
  if (commands.front().count(kCandidateMarker) == 0) return false;
  for (CommandLine& line : commands) mark_input_in(line, input);
  return true;
}

}  // namespace spvshrink::oracle
