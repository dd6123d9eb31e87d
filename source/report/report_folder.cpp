#include "report/report_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "io/output.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/paths.h"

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
  if (path_exists(report.journal())) return report;
  for (const char* name : {kJsonFile, kPageFile, kBucketsFolder})
    if (path_exists(report.files().path(name)))
      return Error{fmt::format("{}: has '{}' but no {}; choose another folder", path, name, kJournalFile)};
  return report;
}

Status ReportFolder::keep_failed(std::string_view path, std::string_view bytes) const {
  return files_.within(kFailedFolder).write(std::string(last_part(path, '/')), bytes);
}

bool ReportFolder::has_reduction(const std::string& signature) const {
  return std::all_of(kReductionFiles.begin(), kReductionFiles.end(),
                     [&](auto name) { return path_exists(bucket_file(signature, name)); });
}

std::vector<std::string> ReportFolder::bucket_folders_except(const std::vector<Bucket>& buckets) const {
  std::set<std::string> wanted;
  for (const Bucket& bucket : buckets) wanted.insert(bucket_folder(bucket.signature));
  std::vector<std::string> others;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(path_ + "/buckets", error))
    if (const std::string folder = "buckets/" + entry.path().filename().string(); !wanted.contains(folder))
      others.push_back(folder);
  return others;
}

Status ReportFolder::set_aside(const std::string& path) const {
  const std::string source = path_ + "/" + path;
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(source, error))
    names.push_back(path + "/" + entry.path().filename().string());
  if (names.empty()) names.push_back(path);
  if (std::ranges::any_of(names, [&](const std::string& name) { return files_.is_foreign(name); })) return {};
  std::filesystem::path stem = fmt::format("{}/{}/{}", path_, kEarlierFolder, path);
  const std::string extension = stem.extension();
  const std::filesystem::path target = io::free_path_beside(stem.replace_extension(), extension);
  if (Status made = make_folders(target.parent_path()); !made) return made;
  std::filesystem::rename(source, target, error);
  return error && path_exists(source) ? os_error(source + ": cannot move it", error.value()) : Status();
}

std::vector<std::string> adoptable_files(const io::OwnFiles& files, const std::string& prefix) {
  const Result<std::string> markdown = read_file(files.path(prefix + kMarkdownFile));
  std::vector<std::string> names;
  const bool has_no_notes = markdown && (markdown->ends_with("```\n") || markdown->ends_with("</details>\n"));
  // No older version wrote GLSL, so any is the user's.
  for (const std::string_view name : kBucketFiles)
    if (name != kGlslFile && (name != kMarkdownFile || has_no_notes)) names.push_back(prefix + name.data());
  return names;
}

}  // namespace spvshrink::report
