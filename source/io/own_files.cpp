#include "io/own_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "support/descriptor.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/replace_file.h"

namespace spvshrink::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecordFile = "/.written-by-spirv-shrink";

std::string name_beside(std::string name) { return name.insert(std::min(name.rfind('.'), name.size()), ".new"); }

// Whoever may read it may run it.
Status make_executable(const std::string& path) {
  std::error_code error;
  const auto mode = static_cast<unsigned>(fs::status(path, error).permissions());
  if (!error) fs::permissions(path, static_cast<fs::perms>((mode & 0444U) >> 2), fs::perm_options::add, error);
  return error ? os_error(path, error.value()) : Status();
}

}  // namespace

struct OwnFiles::Record {
  // Oldest first.
  std::vector<uint64_t> hashes_of(const std::string& name) {
    const std::lock_guard lock(mutex);
    return hashes[name];
  }

  Status add(const std::string& name, uint64_t hash) {
    const std::lock_guard lock(mutex);
    std::vector<uint64_t>& known = hashes[name];
    if (!known.empty() && known.back() == hash) return {};
    // The line break comes first, so that a torn line spoils no other.
    if (!(std::ofstream(folder + kRecordFile, std::ios::app) << fmt::format("\n{} {}", hash, name) << std::flush))
      return os_error(folder + kRecordFile + ": cannot write", errno);
    known.push_back(hash);
    return {};
  }

  void note(const std::string& subject, const std::string& text) {
    const std::lock_guard lock(mutex);
    notes[subject] = text;
  }

  std::string folder;
  std::mutex mutex;
  std::map<std::string, std::vector<uint64_t>> hashes;
  std::map<std::string, std::string> notes;  // By the path that they are about.
};

OwnFiles::OwnFiles(const std::string& folder) : record_(std::make_shared<Record>()) {
  record_->folder = folder.size() > 1 && folder.ends_with('/') ? folder.substr(0, folder.size() - 1) : folder;
  std::ifstream file(folder + kRecordFile);
  for (std::string line; std::getline(file, line);)
    if (const size_t space = line.find(' '); space != line.npos)
      record_->hashes[line.substr(space + 1)].push_back(std::strtoull(line.c_str(), nullptr, 10));
}

OwnFiles OwnFiles::within(const std::string& subfolder) const {
  OwnFiles files = *this;
  files.prefix_ += subfolder + "/";
  return files;
}

std::string OwnFiles::place_of(const std::string& name) const { return record_->folder + "/" + prefix_ + name; }

bool OwnFiles::is_ours(const std::string& name) const {
  const std::vector<uint64_t> hashes = record_->hashes_of(prefix_ + name);
  std::error_code error;
  if (hashes.empty() || !fs::is_regular_file(fs::symlink_status(place_of(name), error))) return false;
  const Result<std::string> bytes = read_file(place_of(name));
  return bytes && std::ranges::count(hashes, hash_text(*bytes)) > 0;
}

bool OwnFiles::is_foreign(const std::string& name) const {
  std::error_code error;
  return fs::exists(fs::symlink_status(place_of(name), error)) && !is_ours(name);
}

std::string OwnFiles::latest(const std::string& name) const {
  const std::string other = name_beside(name);
  return path_exists(place_of(other)) && is_foreign(name) ? latest(other) : name;
}

Status OwnFiles::write(const std::string& name, std::string_view bytes) const {
  const std::string path = place_of(name);
  const uint64_t hash = hash_text(bytes);
  if (is_foreign(name)) {
    // The user may have added notes to these very bytes, and then nothing is new.
    const std::vector<uint64_t> hashes = record_->hashes_of(prefix_ + name);
    if (hashes.empty() || hashes.back() != hash || !name.ends_with(".md")) {
      Status written = write(name_beside(name), bytes);
      record_->note(path, fmt::format("{} has your changes, so the new one is {}", path, this->path(name)));
      return written;
    }
  } else {
    Status written = make_folders(fs::path(path).parent_path());
    if (written) written = record_->add(prefix_ + name, hash);
    if (written) written = write_file_atomically(path, bytes);
    if (written && name.ends_with(".sh")) written = make_executable(path);
    if (!written) return written;
  }
  remove(name_beside(name));
  record_->note(path, "");
  return {};
}

void OwnFiles::remove(const std::string& name) const {
  if (path_exists(place_of(name_beside(name)))) remove(name_beside(name));
  if (is_ours(name)) unlink(place_of(name).c_str());
}

void OwnFiles::remove_folder() const {
  std::error_code error;
  const fs::path folder = fs::path(place_of("")).parent_path();
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder, error)) names.push_back(entry.path().filename());
  if (names.empty() || fs::is_symlink(folder, error)) return;
  if (!std::ranges::all_of(names, [&](const std::string& name) { return is_ours(name); })) return;
  for (const std::string& name : names) remove(name);
  rmdir(folder.c_str());
}

bool OwnFiles::has_record() const { return path_exists(record_->folder + kRecordFile); }

Status OwnFiles::adopt(const std::vector<std::string>& names) const {
  std::string copies = "earlier";
  for (unsigned number = 2; path_exists(place_of(copies)); ++number) copies = fmt::format("earlier-{}", number);
  std::map<std::string, uint64_t> copied;
  for (const std::string& name : names) {
    const Result<std::string> bytes = is_stream(place_of(name)) ? Error() : read_file(place_of(name));
    if (!bytes) continue;
    const fs::path copy = place_of(copies + "/" + name);
    if (Status made = make_folders(copy.parent_path()); !made) return made;
    std::error_code error;
    if (!fs::copy_file(place_of(name), copy, error)) return os_error(copy.string() + ": cannot write", error.value());
    copied[name] = hash_text(*bytes);
  }
  for (const auto& [name, hash] : copied)
    if (Status added = record_->add(prefix_ + name, hash); !added) return added;
  if (!copied.empty()) record_->note(copies, "What an older version wrote is kept in " + place_of(copies));
  return {};
}

std::vector<std::string> OwnFiles::notes() const {
  const std::lock_guard lock(record_->mutex);
  std::vector<std::string> notes;
  for (const auto& [subject, text] : record_->notes)
    if (!text.empty()) notes.push_back(text);
  return notes;
}

}  // namespace spvshrink::io
