#include "oracle/command/named_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "oracle/command/shell_text.h"
#include "oracle/command/shell_words.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::oracle {
namespace {

namespace fs = std::filesystem;
using NameSet = std::set<std::string, std::less<>>;

constexpr size_t kMostFilesInFolder = 500;
constexpr uintmax_t kMostBytesInFolder = 64 << 20;
constexpr size_t kLargestListOfNames = 64 << 10;

std::vector<std::string_view> split_at_any(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find_first_of(separators, at), text.size());
    if (end > at) pieces.push_back(text.substr(at, end - at));
  }
  return pieces;
}

std::vector<std::string_view> name_like_pieces(std::string_view text) {
  return split_at_any(text, " \t\r\n;|&<>()'\"`=,:");
}

// Whatever could be a file's name in an argument, which may be shell text.
void collect_names(const std::string& argument, NameSet& names) {
  std::vector<std::string> words = split_shell_words(argument).words;
  words.push_back(argument);
  for (const std::string_view word : words) {
    std::vector<std::string_view> pieces = name_like_pieces(word);
    pieces.insert(pieces.end(), {word, after(word, "=")});
    for (std::string_view piece : pieces) {
      // As in "-Iinclude" and "@flags.rsp".
      if (piece.starts_with('-')) piece.remove_prefix(std::min<size_t>(piece.size(), 2));
      if (piece.starts_with('@') && count_markers(piece, kOutputMarker) + count_markers(piece, kStageMarker) == 0)
        piece.remove_prefix(1);
      if (!piece.empty() && !piece.starts_with('/')) names.emplace(piece);
    }
  }
}

// A program, a library or a script.
bool is_code_file(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return false;
  for (const char* extension : {".sh", ".bash", ".py", ".pl", ".rb", ".js", ".mjs", ".lua", ".jar", ".exe", ".dll"})
    if (has_extension(path.native(), extension)) return true;
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  return starts_with_any(start, {"\177ELF", "#!"}) || (!path.has_extension() && access(path.c_str(), X_OK) == 0);
}

// Absolute, and without "." or "..". Links stay, as they do in the copy.
fs::path normal_path(const fs::path& path) {
  const fs::path normal = fs::path(absolute_path(path)).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool is_output_flag(std::string_view word) {
  if (word == "-o" || starts_with_any(word, {"-F", "/F"})) return word.size() <= 3;
  return word.starts_with('-') && contains_any(word, {"-out", "-emit", "-dest"});
}

// What one command of a shell plainly writes.
void collect_outputs(std::string_view command, std::set<fs::path>& outputs) {
  const std::vector<std::string_view> words = split_at_any(command, " \t<'\"=");
  bool copies = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string_view previous = at > 0 ? words[at - 1] : "";
    copies = copies || previous == "cp" || previous == "mv" || previous == "tee" || previous == "install";
    if (copies || is_output_flag(previous) || previous.ends_with('>') || contains(words[at], ">"))
      outputs.insert(normal_path(last_part(words[at], '>')));
  }
}

class NameFinder {
 public:
  explicit NameFinder(const Chain& commands) {
    NameSet names;
    for (const CommandLine& line : commands) {
      for (const auto& setting : line.environment) collect_names(setting.second, names);
      std::string text;
      for (const std::string& word : line.words) {
        collect_names(word, names);
        text += word + " ";
      }
      for (const std::string_view command : split_at_any(text, "\n;|&()`")) collect_outputs(command, built_);
    }
    for (const std::string& name : names) add_name(name);
  }

  NamedFiles finish(Chain commands) const {
    for (CommandLine& line : commands) anchor(line);
    return {layout(), std::move(commands), {shared_.begin(), shared_.end()}};
  }

 private:
  // An earlier try may have left a program behind that the command builds anew, by its name or by its folder's.
  bool stays_in_place(const fs::path& path) const {
    const fs::path folder = normal_path(path).parent_path();
    return is_code_file(path) && !built_.contains(normal_path(path)) &&
           (!built_.contains(folder) || folder == normal_path("."));
  }

  void add_name(const std::string& name) {
    // Even a file that is yet to be written needs the folders on its way.
    fs::path way;
    for (const fs::path& part : fs::path(name).parent_path()) {
      if (!is_folder(way /= part)) return;
      entries_[normal_path(way)] = {};
    }
    if (is_folder(name)) {
      add_folder(name);
    } else if (path_exists(name)) {
      add_file(name);
    }
  }

  ScratchEntry entry_for(const fs::path& path) const {
    if (is_folder(path)) return {};
    const bool linked = is_stream(path) || stays_in_place(path);
    return {linked ? ScratchEntry::Kind::Link : ScratchEntry::Kind::Copy, absolute_path(path)};
  }

  // A small text file may name others beside it, as a driver's manifest or a list of flags does.
  void add_file(const fs::path& path) {
    const ScratchEntry entry = entry_for(path);
    entries_[normal_path(path)] = entry;
    if (entry.kind != ScratchEntry::Kind::Copy || !searched_.insert(normal_path(path)).second) return;
    const Result<std::string> text = read_file(path, kLargestListOfNames);
    if (!text || text->find('\0') != text->npos) return;
    const std::vector<std::string_view> pieces = name_like_pieces(*text);
    for (const std::string_view name : std::set(pieces.begin(), pieces.end()))
      if (const fs::path other = path.parent_path() / name;
          !name.starts_with('/') && searched_.size() < kMostFilesInFolder && path_exists(other) && !is_folder(other))
        add_name(other);
  }

  void add_folder(const std::string& name) {
    entries_[normal_path(name)] = {};
    std::map<fs::path, ScratchEntry> contents;
    uintmax_t bytes = 0;
    std::error_code error;
    constexpr auto kOptions =
        fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
    for (fs::recursive_directory_iterator found(name, kOptions, error), end; found != end; found.increment(error)) {
      if (!path_exists(found->path())) continue;
      const ScratchEntry& entry = contents[normal_path(found->path())] = entry_for(found->path());
      if (entry.kind == ScratchEntry::Kind::Copy) bytes += found->file_size(error);
      if (contents.size() <= kMostFilesInFolder && bytes <= kMostBytesInFolder) continue;
      // A bare word may well be a flag's value, and no folder at all.
      if (contains(name, "/") || name == "." || name == "..") shared_.insert(name);
      return;
    }
    entries_.merge(contents);
  }

  ScratchLayout layout() const {
    const fs::path ours = normal_path(".");
    fs::path top = ours;
    for (const auto& entry : entries_)
      while (std::mismatch(top.begin(), top.end(), entry.first.begin(), entry.first.end()).first != top.end())
        top = top.parent_path();
    ScratchLayout layout{top == ours ? "" : ours.lexically_relative(top).string() + "/"};
    const auto place = [&](fs::path path, const ScratchEntry& entry) {
      if (path != top) layout.entries[path.lexically_relative(top)] = entry;
      while (path != top && (path = path.parent_path()) != top) layout.entries[path.lexically_relative(top)] = {};
    };
    place(ours, {});
    for (const auto& [path, entry] : entries_) place(path, entry);
    return layout;
  }

  bool needs_anchor(const std::string& name) const {
    return !name.starts_with('/') && !name.starts_with('-') && (shared_.contains(name) || stays_in_place(name));
  }

  // Also the value in "--plugin=file".
  std::string anchored_argument(const std::string& word) const {
    if (needs_anchor(word)) return absolute_path(word);
    const std::string value(after(word, "="));
    return needs_anchor(value) ? std::string(before(word, "=")) + "=" + absolute_path(value) : word;
  }

  // Only words outside quotes, which the shell takes as they stand. Others reach the same program through its link.
  std::string anchored_shell_text(std::string_view text) const {
    std::string script;
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      const bool quoted = text[at] == '\'' || text[at] == '"';
      end = quoted ? std::min(text.find(text[at], at + 1), text.size() - 1) + 1
                   : std::max(std::min(text.find_first_of(" \t\n;|&<>()='\"", at), text.size()), at + 1);
      const std::string word(text.substr(at, end - at));
      const bool is_searched_program = !contains(word, "/") && (at == 0 || find_program(word));
      script += !quoted && !is_searched_program && needs_anchor(word) ? shell_quoted(absolute_path(word)) : word;
    }
    return script;
  }

  void anchor(CommandLine& line) const {
    for (auto& setting : line.environment)
      if (needs_anchor(setting.second)) setting.second = absolute_path(setting.second);
    std::string& program = line.words.front();
    if (line.first_is_shell_text) {
      program = anchored_shell_text(program);
    } else if (contains(program, "/")) {
      program = absolute_path(program);
    }
    for (size_t at = line.words.size(); at-- > 1;) {
      const std::string_view shell = at > 1 && line.words[at - 1] == "-c" ? last_part(line.words[at - 2], '/') : "";
      std::string& word = line.words[at];
      word = shell == "sh" || shell == "bash" ? anchored_shell_text(word) : anchored_argument(word);
    }
  }

  std::map<fs::path, ScratchEntry> entries_;  // By `normal_path`, as are the next two.
  std::set<fs::path> built_;
  std::set<fs::path> searched_;
  NameSet shared_;
};

// Shell text that has parameters gets the candidate through them.
void mark_input_in(CommandLine& line, const std::string& input) {
  for (std::string& word : line.words) {
    if (is_same_file(word, input)) word = kCandidateMarker;
    if (!contains(word, " ") || contains_any(word, {"$0", "$1", "$2", "$@", "$*", "${"})) continue;
    const std::string text = word;
    const std::vector<std::string_view> pieces = name_like_pieces(text);
    for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece)
      if (is_same_file(std::string(*piece), input))
        word.replace(static_cast<size_t>(piece->data() - text.data()), piece->size(), kCandidateMarker);
  }
}

}  // namespace

bool mark_input(Chain& commands, const std::string& input) {
  if (commands.front().count(kCandidateMarker) > 0) return false;
  mark_input_in(commands.front(), input);
  if (commands.front().count(kCandidateMarker) == 0) return false;
  for (CommandLine& line : commands) mark_input_in(line, input);
  return true;
}

NamedFiles find_named_files(Chain commands) {
  const NameFinder finder(commands);
  return finder.finish(std::move(commands));
}

}  // namespace spvshrink::oracle
