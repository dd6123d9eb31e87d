#pragma once

#include "report/report_folder.h"
#include "triage/triage.h"

namespace spvshrink::triage {

// Writes all that follows from the findings and the buckets' reductions: the JSON, the page, the Markdown and the
// journal. Buckets that no input fills any more are removed.
Status write_report(const ReportFolder& report, Findings& findings);

// Signatures of different kinds must not share a report. It is empty for the first kind, which had no name.
std::string_view signature_kind(const Setup& setup);

// An error unless the report at `path`, made with `existing`, may be continued with `wanted`.
Status check_same_triage(const std::string& path, const Setup& existing, const Setup& wanted);

}  // namespace spvshrink::triage
