#include "oracle/scratch_pool.h"

#include <sys/stat.h>

#include <chrono>
#include <filesystem>

#include "support/descriptor.h"
#include "support/files.h"

namespace spvshrink::oracle {
namespace {

namespace fs = std::filesystem;

ScratchPool::Stamp stamp_of(const std::string& path) {
  struct stat facts {};
  if (lstat(path.c_str(), &facts) != 0) return {};
  const auto inode = static_cast<int64_t>(facts.st_ino);
  if (S_ISDIR(facts.st_mode)) return {inode, facts.st_mode};
  return {inode, facts.st_mode, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
}

Status place_entry(const ScratchEntry& entry, const std::string& path) {
  std::error_code error;
  if (entry.kind == ScratchEntry::Kind::Folder) {
    fs::create_directory(path, error);
  } else if (entry.kind == ScratchEntry::Kind::Link) {
    fs::create_symlink(entry.source, path, error);
  } else if (access(entry.source.c_str(), R_OK) == 0 && fs::copy_file(entry.source, path, error)) {
    // With a time in the past, even the quickest write shows.
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(1), error);
  }
  // Our folder may change while we run.
  if (entry.kind == ScratchEntry::Kind::Copy && error == std::errc::no_such_file_or_directory) return {};
  return error ? os_error(entry.source.empty() ? path : entry.source + ": cannot copy it for a run", error.value())
               : Status();
}

}  // namespace

Result<ScratchPool::Scratch> ScratchPool::take_idle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    Result<TempFolder> folder = TempFolder::create();
    if (!folder) return folder.error();
    return Scratch{*std::move(folder)};
  }
  Scratch scratch = std::move(idle_.back());
  idle_.pop_back();
  return scratch;
}

Result<ScratchPool::Scratch> ScratchPool::take() {
  Result<Scratch> scratch = take_idle();
  if (!scratch) return scratch;
  for (const auto& [name, entry] : layout_.entries) {
    const std::string path = scratch->folder.file(name);
    if (scratch->placed.contains(path)) continue;
    if (const Status placed = place_entry(entry, path); !placed) return placed.error();
    scratch->placed[path] = stamp_of(path);
  }
  return scratch;
}

void ScratchPool::give_back(Scratch scratch) {
  std::map<std::string, Stamp> unchanged;
  std::vector<std::string> litter;
  std::error_code error;
  for (fs::recursive_directory_iterator found(scratch.folder.path(), error), end; found != end;
       found.increment(error)) {
    auto known = scratch.placed.extract(found->path());
    if (known && known.mapped() == stamp_of(found->path())) {
      unchanged.insert(std::move(known));
    } else {
      litter.push_back(found->path());
      found.disable_recursion_pending();
    }
  }
  for (const std::string& path : litter)
    if (!error) fs::remove_all(path, error);
  if (error) return;
  scratch.placed = std::move(unchanged);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(scratch));
}

}  // namespace spvshrink::oracle
