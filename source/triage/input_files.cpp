#include "triage/input_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>

#include "support/descriptor.h"
#include "support/files.h"
#include "support/hash.h"

namespace spvshrink::triage {
namespace {

std::string joined_path(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + "/" + name;
}

// So that "./found/" and "found" resume one another.
std::string plain_spelling(std::string place) {
  while (place.starts_with("./") && place.size() > 2 && place[2] != '/') place.erase(0, 2);
  while (place.size() > 1 && place.ends_with('/')) place.pop_back();
  return place;
}

bool is_real_folder(const std::string& path) {
  struct stat facts {};
  return lstat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode);
}

class FolderWalk {
 public:
  FolderWalk(const std::string& report, Shard shard) : report_(report), shard_(shard) {}

  Status add_place(const std::string& place) {
    if (!path_exists(place)) return os_error(place, errno);
    if (is_same_file(place, report_)) return Error{place + ": the report needs a folder of its own"};
    if (!is_folder(place)) add_file(place, place.substr(place.rfind('/') + 1));
    if (is_folder(place)) pending_.emplace_back();
    while (!pending_.empty()) {
      const std::string within = std::move(pending_.back());
      pending_.pop_back();
      if (list_folder(place, within)) continue;
      if (within.empty()) return os_error(place, errno);
      add_file(joined_path(place, within), within);  // To be recorded as skipped.
    }
    return {};
  }

  bool saw_a_file() const { return saw_a_file_; }
  std::vector<InputFile> take_files() { return std::move(files_); }

 private:
  bool list_folder(const std::string& place, const std::string& within) {
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(joined_path(place, within).c_str()), closedir);
    if (!folder) return false;
    while (const dirent* entry = readdir(folder.get())) {
      if (entry->d_name[0] == '.') continue;
      const std::string name = joined_path(within, entry->d_name);
      const std::string path = joined_path(place, name);
      if (entry->d_type == DT_REG || !is_folder(path)) {
        add_file(path, name);
      } else if (is_real_folder(path) && !is_same_file(path, report_)) {
        pending_.push_back(name);
      }
    }
    return true;
  }

  void add_file(const std::string& path, const std::string& name_within_place) {
    saw_a_file_ = true;
    if (hash_text(name_within_place) % shard_.count + 1 == shard_.index) files_.push_back({path, file_stamp(path)});
  }

  const std::string& report_;
  Shard shard_;
  std::vector<std::string> pending_;
  std::vector<InputFile> files_;
  bool saw_a_file_ = false;
};

}  // namespace

Result<std::vector<InputFile>> find_input_files(const std::vector<std::string>& places, const std::string& report,
                                                Shard shard) {
  FolderWalk walk(report, shard);
  for (const std::string& place : places)
    if (const Status added = walk.add_place(plain_spelling(place)); !added) return added.error();
  if (!walk.saw_a_file()) return Error{(places.empty() ? "triage" : places.front()) + ": holds no files"};
  std::vector<InputFile> files = walk.take_files();
  sort_inputs(files);
  return files;
}

uint64_t file_stamp(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return 0;
  uint64_t stamp = facts.st_mode;
  for (const int64_t part : {int64_t{facts.st_size}, int64_t{facts.st_mtim.tv_sec}, int64_t{facts.st_mtim.tv_nsec}})
    stamp = hash_combine(stamp, static_cast<uint64_t>(part));
  return stamp;
}

}  // namespace spvshrink::triage
