#pragma once

#include <array>

#include "io/own_files.h"
#include "report/findings.h"
#include "support/descriptor.h"

namespace spvshrink::report {

constexpr const char* kJournalFile = "journal.jsonl";
constexpr const char* kJsonFile = "report.json";
constexpr const char* kPageFile = "index.html";
constexpr const char* kBucketsFolder = "buckets";
constexpr const char* kFailedFolder = "failed";    // Some of the shaders that a fuzzer found to fail.
constexpr const char* kEarlierFolder = "earlier";  // What a fuzzer once found, and a later run did not.

// In each bucket's folder.
constexpr const char* kReducedFile = "reduced.spv";
constexpr const char* kAssemblyFile = "reduced.spvasm";
constexpr const char* kGlslFile = "reduced.glsl";  // Only if it shows the failure too.
constexpr const char* kOutputFile = "output.txt";
constexpr const char* kScriptFile = "reproduce.sh";
constexpr const char* kWrittenFile = "intermediate.txt";  // Only if the failure was on what a command wrote.
constexpr const char* kDataFile = "data.json";            // Only for a wrong result on data that is not seeded.
constexpr const char* kMarkdownFile = "report.md";
constexpr const char* kAmberFile = "reduced.amber";  // Only in some.
constexpr const char* kArchiveFile = "reduced.foz";  // This and the next two if the input was one.
constexpr const char* kStagesFile = "stages.txt";
constexpr const char* kStateFile = "state.txt";
constexpr const char* kListingFile = "listing.txt";  // The driver's, for one of its statistics.
inline constexpr std::array kPictureFiles = {"expected.png", "got.png", "difference.png"};  // Of a wrong picture.
inline constexpr std::array kReductionFiles = {kReducedFile, kAssemblyFile, kOutputFile, kScriptFile};
inline constexpr std::array kBucketFiles = {kGlslFile,        kAmberFile,       kReducedFile,     kAssemblyFile,
                                            kOutputFile,      kWrittenFile,     kScriptFile,      kMarkdownFile,
                                            kPictureFiles[0], kPictureFiles[1], kPictureFiles[2], kDataFile,
                                            kArchiveFile,     kStagesFile,      kStateFile,       kListingFile};

// The bucket's folder within a report. It depends only on the signature, and needs no quoting anywhere.
std::string bucket_folder(const std::string& signature);

// A report's folder, which no other triage can use while this object lives.
class ReportFolder {
 public:
  // Makes it if need be. Refuses one where we would overwrite files that are not a report's.
  static Result<ReportFolder> open(const std::string& path);

  const io::OwnFiles& files() const { return files_; }
  std::string journal() const { return path_ + "/" + kJournalFile; }
  io::OwnFiles bucket(const std::string& signature) const { return files_.within(bucket_folder(signature)); }
  // The path of our latest version of a bucket's file, and the same within the report.
  std::string bucket_file(const std::string& signature, const char* name) const { return bucket(signature).path(name); }
  std::string link_to(const std::string& signature, const char* name) const {
    return bucket_folder(signature) + "/" + bucket(signature).latest(name);
  }

  // `path` is the shader's within the report, in `kFailedFolder`.
  Status keep_failed(std::string_view path, std::string_view bytes) const;

  // Whether all that a reduction leaves is there.
  bool has_reduction(const std::string& signature) const;
  // The folders of all other buckets, as paths within the report.
  std::vector<std::string> bucket_folders_except(const std::vector<Bucket>& buckets) const;
  // Moves a file or a folder to the same path in `kEarlierFolder`, unless the user has changed it or added to it.
  Status set_aside(const std::string& path) const;

 private:
  ReportFolder(const std::string& path, Descriptor lock) : path_(path), lock_(std::move(lock)), files_(path) {}

  std::string path_;
  Descriptor lock_;
  io::OwnFiles files_;
};

// Those of a bucket's files that may be an older version's, with `prefix` before each. Notes at the end of the Markdown
// show even without a record.
std::vector<std::string> adoptable_files(const io::OwnFiles& files, const std::string& prefix);

}  // namespace spvshrink::report
