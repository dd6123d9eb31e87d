#include "report/report_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>

#include "support/files.h"
#include "support/foreign_text.h"
#include "support/hash.h"

namespace spvshrink::report {

std::string bucket_folder(const std::string& signature) {
  constexpr size_t kLongestHint = 24;
  std::string name;
  for (const char c : before(before(signature, ":"), " in ").substr(0, kLongestHint)) {
    if (is_lower(c) || is_upper(c) || is_digit(c)) {
      name += c;
    } else if (!name.empty() && !name.ends_with('-')) {
      name += '-';
    }
  }
  return fmt::format("buckets/{}{}{:012x}", name, name.ends_with('-') ? "" : "-", hash_text(signature) >> 16);
}

Result<ReportFolder> ReportFolder::open(const std::string& path) {
  if (path_exists(path) && !is_folder(path)) return Error{path + ": is a file, not a folder"};
  if (const Status made = make_folders(path); !made) return made.error();
  Descriptor lock(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return os_error(path, errno);
  // Some network file systems have no such locks, and then we do without.
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return Error{path + ": another triage is writing this report; each shard needs a folder of its own"};

  ReportFolder report(path, std::move(lock));
  if (path_exists(report.file(kJournalFile))) return report;
  for (const char* name : {kJsonFile, kPageFile, "buckets"})
    if (path_exists(report.file(name)))
      return Error{fmt::format("{}: has '{}' but no {}; choose another folder", path, name, kJournalFile)};
  return report;
}

bool ReportFolder::has_reduction(const std::string& signature) const {
  return std::all_of(kReductionFiles.begin(), kReductionFiles.end(),
                     [&](auto name) { return path_exists(bucket_file(signature, name)); });
}

void ReportFolder::remove_buckets_except(const std::vector<Bucket>& buckets) const {
  std::set<std::string> wanted;
  for (const Bucket& bucket : buckets) wanted.insert(bucket_folder(bucket.signature));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(file("buckets").c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string folder = std::string("buckets/") + entry->d_name;
    if (entry->d_name[0] == '.' || entry->d_type == DT_LNK || wanted.contains(folder)) continue;
    for (const char* name : kBucketFiles) unlink(file(folder + "/" + name).c_str());
    rmdir(file(folder).c_str());
  }
}

Status write_bucket_file(const std::string& folder, std::string_view name, std::string_view bytes) {
  if (Status made = make_folders(folder); !made) return made;
  const std::string path = folder + "/" + std::string(name);
  if (Status written = write_file_atomically(path, bytes); !written || name != kScriptFile) return written;
  // Whoever may read it may run it.
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 || chmod(path.c_str(), facts.st_mode | (facts.st_mode & 0444) >> 2) != 0)
    return os_error(path, errno);
  return {};
}

Status stream_file_atomically(const std::string& path, const std::function<void(std::ostream&)>& write) {
  // One name will do, since the report's folder is locked.
  const std::string draft = path + ".new";
  std::ofstream file(draft, std::ios::binary);
  if (file) write(file);
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return {};
  const int code = errno;
  std::remove(draft.c_str());
  return os_error(path + ": cannot write", code);
}

}  // namespace spvshrink::report
