#include "oracle/command/scratch_layout.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "oracle/command/named_files.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/paths.h"

namespace spvshrink::oracle {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostListsSearched = 500;
constexpr size_t kLargestScript = 1 << 20;

// Only the file itself may still be a link.
fs::path in_real_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::path(absolute_path(path)).parent_path(), ignored) / path.filename();
}

// Without spaces, since a name that had none may reach a script that does not quote it.
fs::path likeness_of_folder(const fs::path& real) {
  std::string path = kProgramsFolder;
  for (const char letter : real.native()) path += letter == ' ' ? "%20" : std::string(1, letter);
  return path;
}

fs::path likeness_of(const fs::path& real) { return likeness_of_folder(real.parent_path()) / real.filename(); }

class LayoutPlanner {
 public:
  explicit LayoutPlanner(Chain commands) {
    layout_.commands = std::move(commands);
    for (CommandLine& line : layout_.commands) note_possible_outputs(line);
    for (CommandLine& line : layout_.commands) leave_program_in_place(line);
    std::set<std::string> names;
    for (const Mention& mention : mentions_in(layout_.commands)) {
      if (mention.name.starts_with('/')) continue;
      names.insert(mention.name);
      if (mention.is_entered && is_folder(mention.name)) entered_.insert(mention.name);
    }
    for (const std::string& name : names) add_name(name);
    for (const std::string& name : files_read_by(layout_.commands).named_by_scripts) add_name(name);
    for (const std::string& folder : entered_)
      for (const std::string& name : names)
        if (!shared_.contains(folder) && name.starts_with("../")) add_name(folder + "/" + name);
  }

  ScratchLayout finish() && {
    place_entries();
    for (CommandLine& line : layout_.commands) respell(line, [this](const Mention& each) { return spelling_of(each); });
    layout_.shared_folders.assign(shared_.begin(), shared_.end());
    return std::move(layout_);
  }

 private:
  // Such a name keeps its spelling, so that what the command writes beside it lands in the working folder. A library
  // has to be loaded by the path among its neighbours.
  void note_possible_outputs(CommandLine& line) {
    respell(line, [this](const Mention& mention) {
      if (mention.is_output || (mention.follows_marker && !contains(mention.name, ".so")))
        possible_outputs_.insert(normal_path(mention.name));
      return std::nullopt;
    });
  }

  // A compiled program may be large, and does not write beside itself as a script may.
  void leave_program_in_place(CommandLine& line) const {
    std::string& program = line.words.front();
    if (line.first_is_shell_text || !contains(program, "/") || possible_outputs_.contains(normal_path(program))) return;
    if (const Result<std::string> code = read_file(program, kLargestScript);
        !code || code->find('\0') != std::string::npos)
      program = absolute_path(program);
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

  static ScratchEntry entry_for(const fs::path& path) {
    if (is_folder(path)) return {};
    return {is_stream(path) ? ScratchEntry::Kind::Link : ScratchEntry::Kind::Copy, absolute_path(path)};
  }

  void add_file(const std::string& name) {
    entries_[normal_path(name)] = entry_for(name);
    if (is_code_file(name)) programs_.insert(normal_path(name));
    if (is_code_file(name) || is_stream(name) || !searched_.insert(normal_path(name)).second) return;
    for (const std::string& other : files_listed_in(name))
      if (!other.starts_with('/') && searched_.size() < kMostListsSearched) add_name(other);
  }

  void add_folder(const std::string& name) {
    entries_[normal_path(name)] = {};
    const std::optional<std::vector<std::string>> contents = contents_of_small_folder(name);
    for (const std::string& path : contents.value_or(std::vector<std::string>()))
      entries_.emplace(normal_path(path), entry_for(path));
    // A bare word may well be a flag's value, and no folder at all.
    const bool is_meant = contains(name, "/") || name == "." || name == ".." || entered_.contains(name);
    if (!contents && is_meant) shared_.insert(name);
  }

  void place(const fs::path& path, const ScratchEntry& entry) {
    for (fs::path folder = path.parent_path(); !folder.empty(); folder = folder.parent_path())
      layout_.entries[folder] = {};
    if (!path.empty()) layout_.entries[path] = entry;
  }

  void place_link(const fs::path& path, const fs::path& target) {
    place(path, {ScratchEntry::Kind::Link, target.lexically_relative(path.parent_path())});
  }

  void place_likenesses_above(fs::path path) {
    while (path.has_relative_path()) {
      path = path.parent_path();
      if (path.has_relative_path()) place(likeness_of_folder(path), {});
      layout_.likenesses[likeness_of_folder(path)] = path;
    }
  }

  // With the files beside it that it names, since it may write those.
  void place_copy(const fs::path& real) {
    if (layout_.entries.contains(likeness_of(real))) return;
    place(likeness_of(real), {ScratchEntry::Kind::Copy, real});
    place_likenesses_above(real);
    if (!is_code_file(real)) return;
    for (const Mention& mention : paths_beside(real)) {
      const fs::path path = in_real_folder(mention.name);
      std::error_code ignored;
      if (is_plain_file(path) && !fs::is_symlink(path, ignored)) place_copy(path);
      if (!mention.is_output || !is_folder(path.parent_path())) continue;
      place_likenesses_above(path);
      if (knows_its_folder(real)) folders_of_scripts_.insert(path.parent_path());
    }
    if (knows_its_folder(real)) folders_of_scripts_.insert(real.parent_path());
  }

  // A write through a link would reach the user's file. What a compiler writes is small, so the smallest come first.
  void copy_data_files_in(const fs::path& folder) {
    constexpr uintmax_t kMostBytes = 64 << 20;
    std::multimap<uintmax_t, fs::path> by_size;
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator found(folder, error), end; found != end; found.increment(error))
      if (is_plain_file(found->path()) && !is_code_file(found->path()))
        by_size.emplace(found->file_size(ignored), found->path());
    uintmax_t bytes = 0;
    for (const auto& [size, path] : by_size) {
      bytes += size;
      if (bytes > kMostBytes) break;
      layout_.entries.try_emplace(likeness_of(path), ScratchEntry{ScratchEntry::Kind::Copy, path, false});
    }
  }

  void place_program(const fs::path& program, const fs::path& name) {
    const fs::path named = in_real_folder(program);
    const fs::path real = real_path(program);
    place_copy(real);
    if (named != real) place_link(likeness_of(named), likeness_of(real));
    place_likenesses_above(named);
    place_link(name, likeness_of(named));
    // Such as "a.out.map".
    std::error_code error;
    for (fs::directory_iterator found(real.parent_path(), error), end; found != end; found.increment(error))
      if (found->path().native().starts_with(real.native() + ".") && is_plain_file(found->path()))
        place_copy(found->path());
  }

  // A name may lead up with "..", so the scratch folder stands for the lowest folder that holds them all.
  void place_entries() {
    const fs::path ours = normal_path(".");
    fs::path top = ours;
    for (const auto& entry : entries_)
      while (!is_within(entry.first, top)) top = top.parent_path();
    const auto inside = [&](const fs::path& path) {
      const fs::path root = programs_.empty() ? "" : "work";
      return path == top ? root : root / path.lexically_relative(top);
    };
    if (!inside(ours).empty()) layout_.working_folder = inside(ours).string() + "/";
    place(inside(ours), {});
    for (const auto& [path, entry] : entries_) place(inside(path), entry);
    for (const fs::path& program : programs_) place_program(program, inside(program));
    for (const fs::path& folder : folders_of_scripts_) copy_data_files_in(folder);
  }

  std::optional<std::string> spelling_of(const Mention& mention) const {
    const std::string& name = mention.name;
    if (name.empty() || mention.is_elsewhere || name.starts_with('/') || name.starts_with('-')) return std::nullopt;
    if (shared_.contains(name) && !mention.starts_command) return absolute_path(name);
    const bool may_be_on_path = !contains(name, "/") && (mention.starts_command || find_program(Command{{name}}));
    if (may_be_on_path || !programs_.contains(normal_path(name)) || possible_outputs_.contains(normal_path(name)))
      return std::nullopt;
    return likeness_of(in_real_folder(name)).lexically_relative(layout_.working_folder);
  }

  ScratchLayout layout_;
  std::map<fs::path, ScratchEntry> entries_;  // By `normal_path`, as are the next three.
  std::set<fs::path> programs_;
  std::set<fs::path> possible_outputs_;
  std::set<fs::path> searched_;
  std::set<fs::path> folders_of_scripts_;
  std::set<std::string> entered_;
  std::set<std::string> shared_;
};

}  // namespace

ScratchLayout scratch_layout_for(Chain commands) { return LayoutPlanner(std::move(commands)).finish(); }

}  // namespace spvshrink::oracle
