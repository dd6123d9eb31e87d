#pragma once

#include "report/evidence.h"
#include "report/findings.h"
#include "workflow/workflow.h"

// The folder of one finding, whether it is a bucket of a triage or stands alone.
namespace spvshrink::report {

struct Finding {
  std::string source;  // The input's path.
  ir::Words input;
  workflow::Outcome outcome;  // Without a reduction, the input is kept as it is.
  SourceLines lines;
  Evidence evidence;
};

// What the Markdown, the page and the journal need of it.
Shrunk shrunk_of(const Finding& finding);

// Writes all but the Markdown.
Status write_reduction(const std::string& folder, const Finding& finding);

// From the files that `write_reduction` left there.
Status write_markdown(const std::string& folder, const Bucket& bucket, std::string_view command);

// For --report. Makes the folder, and refuses one in which we would overwrite files that are not a report's.
Status prepare_lone_report(const std::string& folder);
Status write_lone_report(const std::string& folder, const Finding& finding);

}  // namespace spvshrink::report
