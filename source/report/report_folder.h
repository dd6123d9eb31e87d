#pragma once

#include <array>
#include <ostream>

#include "report/findings.h"
#include "support/descriptor.h"

namespace spvshrink::report {

constexpr const char* kJournalFile = "journal.jsonl";
constexpr const char* kJsonFile = "report.json";
constexpr const char* kPageFile = "index.html";

// In each bucket's folder.
constexpr const char* kReducedFile = "reduced.spv";
constexpr const char* kAssemblyFile = "reduced.spvasm";
constexpr const char* kOutputFile = "output.txt";
constexpr const char* kScriptFile = "reproduce.sh";
constexpr const char* kWrittenFile = "intermediate.txt";  // Only if the failure was on what a command wrote.
constexpr const char* kMarkdownFile = "report.md";
constexpr const char* kAmberFile = "reduced.amber";                                         // Only in some.
inline constexpr std::array kPictureFiles = {"expected.png", "got.png", "difference.png"};  // Of a wrong picture.
inline constexpr std::array kReductionFiles = {kReducedFile, kAssemblyFile, kOutputFile, kScriptFile};
inline constexpr std::array kBucketFiles = {kAmberFile,       kReducedFile,    kAssemblyFile, kOutputFile,
                                            kWrittenFile,     kScriptFile,     kMarkdownFile, kPictureFiles[0],
                                            kPictureFiles[1], kPictureFiles[2]};

// The bucket's folder within a report. It depends only on the signature, and needs no quoting anywhere.
std::string bucket_folder(const std::string& signature);

// A report's folder, which no other triage can use while this object lives.
class ReportFolder {
 public:
  // Makes it if need be. Refuses one where we would overwrite files that are not a report's.
  static Result<ReportFolder> open(const std::string& path);

  std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }
  std::string bucket(const std::string& signature) const { return file(bucket_folder(signature)); }
  std::string bucket_file(const std::string& signature, std::string_view name) const {
    return bucket(signature) + "/" + std::string(name);
  }

  // Whether all that a reduction leaves is there.
  bool has_reduction(const std::string& signature) const;
  // Files that we did not write stay, and so does a folder that holds some.
  void remove_buckets_except(const std::vector<Bucket>& buckets) const;

 private:
  ReportFolder(std::string path, Descriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  Descriptor lock_;
};

// Writes one of a bucket's files atomically, making the folder, and the script executable.
Status write_bucket_file(const std::string& folder, std::string_view name, std::string_view bytes);

// Replaces a file of an open report atomically by what `write` produces, which never has to be in memory as a whole.
Status stream_file_atomically(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace spvshrink::report
