#pragma once

#include "report/findings.h"

namespace spvshrink::report {

// A report for a bug tracker, of a bucket that is shrunk. All text from outside stands in code spans and blocks.
// `script` is the bucket's Amber script, if it has one.
std::string bug_report_markdown(const Bucket& bucket, std::string_view command, std::string_view assembly,
                                std::string_view output, std::string_view written, std::string_view script);

// The start and the end of a text with more than `most_lines`, or with very long ones.
std::string excerpt(std::string_view text, size_t most_lines);

}  // namespace spvshrink::report
