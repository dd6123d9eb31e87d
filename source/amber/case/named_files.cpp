#include "amber/case/named_files.h"

#include <algorithm>
#include <filesystem>

#include "amber/case/script_case.h"
#include "support/paths.h"
#include "support/replace_file.h"

namespace spvshrink::amber {
namespace {

// With its slash, or empty.
std::string folder_part(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace

Status check_named_files(const Source& source) {
  for (const std::string& name : source.named_files()) {
    const std::filesystem::path path(name);
    if (path.is_absolute() || std::find(path.begin(), path.end(), "..") != path.end())
      return Error{"the script names the file " + in_quotes(name) +
                   ", which a copy of the script would not find; move it into the script's folder or below"};
  }
  return {};
}

Status copy_named_files(const Source& source, const NamedFileSink& sink) {
  if (Status checked = check_named_files(source); !checked) return checked;
  for (const std::string& name : source.named_files()) {
    const std::string path = source.path_of(name);
    if (!path_exists(path) || is_folder(path) || is_stream(path)) continue;
    const Result<std::string> bytes = read_file(path, kMostScriptBytes);
    if (!bytes) return bytes.error();
    if (Status taken = sink(name, *bytes); !taken) return taken;
  }
  return {};
}

Status copy_named_files(const ir::Case& whole, const NamedFileSink& sink) {
  const Source* input = source_of(whole);
  if (input == nullptr || input->named_files().empty()) return {};
  // A shader that has shrunk is in the text, and needs its file no more.
  const Result<std::string> text = whole.file();
  const Result<Source> now = text ? input->with_text(*text) : text.error();
  return now ? copy_named_files(*now, sink) : now.error();
}

Status check_room_for_named_files(const ir::Case& whole, const std::string& path) {
  return copy_named_files(whole, [&](const std::string& name, const std::string& bytes) -> Status {
    const std::string copy = folder_part(path) + name;
    const Result<std::string> there = path_exists(copy) && !is_stream(copy) ? read_file(copy, bytes.size()) : Error{};
    const bool is_free = !path_exists(copy) && normal_path(copy) != normal_path(path);
    if (is_free || (there && *there == bytes)) return {};
    return Error{copy + ": the result needs the script's " + in_quotes(name) +
                 " under this name, which is taken; write the result to another folder"};
  });
}

Status put_named_files_beside(const ir::Case& whole, const std::string& path) {
  return copy_named_files(whole, [&](const std::string& name, const std::string& bytes) -> Status {
    const std::string copy = absolute_path(folder_part(path) + name);
    if (path_exists(copy)) return {};
    if (Status made = make_folders(folder_part(copy)); !made) return made;
    return write_file_atomically(copy, bytes);
  });
}

}  // namespace spvshrink::amber
