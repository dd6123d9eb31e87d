#pragma once

#include "report/evidence.h"
#include "report/findings.h"
#include "workflow/workflow.h"

// The folder of one finding, whether it is a bucket of a triage or stands alone.
namespace spvshrink::report {

// Writes all but the Markdown, and gives what that needs. Without a reduction, the input is kept as it is.
Result<Shrunk> write_reduction(const std::string& folder, const std::string& source, ir::WordSpan input,
                               const workflow::Outcome& outcome, const SourceLines& lines, const Evidence& evidence);

// From the files that `write_reduction` left there.
Status write_markdown(const std::string& folder, const Bucket& bucket, std::string_view command);

// For --report. Makes the folder, and refuses one in which we would overwrite files that are not a report's.
Status prepare_lone_report(const std::string& folder);
Status write_lone_report(const std::string& folder, const std::string& source, ir::WordSpan input,
                         const workflow::Outcome& outcome, const SourceLines& lines, const Evidence& evidence);

}  // namespace spvshrink::report
