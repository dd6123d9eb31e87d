#pragma once

#include "report/findings.h"

namespace spvshrink::report {

// What is in a bucket's folder. The last three may be missing.
struct BucketContents {
  std::string assembly;
  std::string output;
  std::string written;
  std::string script;
  bool has_pictures = false;
};

// A report for a bug tracker, of a bucket that is shrunk. All text from outside stands in code spans and blocks.
std::string bug_report_markdown(const Bucket& bucket, std::string_view command, const BucketContents& contents);

inline const char* output_heading(const Shrunk& shrunk) {
  return shrunk.is_wrong_result ? "Expected and got" : "Output";
}

// The start and the end of a text with more than `most_lines`, or with very long ones.
std::string excerpt(std::string_view text, size_t most_lines);

}  // namespace spvshrink::report
