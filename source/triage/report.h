#pragma once

#include "report/report_folder.h"
#include "triage/journal.h"

namespace spvshrink::triage {

// Writes all that follows from the findings and the buckets' reductions: the JSON, the page, the Markdown and the
// journal. Buckets that no input fills any more are removed, or set aside if they are a fuzzer's.
Status write_report(const ReportFolder& report, Findings& findings);

// Signatures of different kinds must not share a report. It is empty for the first kind, which had no name.
std::string_view signature_kind(const Setup& setup);

// Reads the journal of a report that is to be continued with `wanted`, and refuses that of another command or shard.
Result<JournalSummary> take_over(const ReportFolder& report, const std::string& path, const Setup& wanted,
                                 const std::function<void(const Setup&, InputFile, Outcome)>& on_input);

}  // namespace spvshrink::triage
