#pragma once

#include "io/own_files.h"
#include "report/evidence.h"
#include "report/findings.h"
#include "workflow/subjects/readable_forms.h"

// The folder of one finding, whether it is a bucket of a triage or stands alone.
namespace spvshrink::report {

struct Finding {
  std::string source;  // The input's path.
  ir::Case input;
  workflow::Outcome outcome;  // Without a reduction, the input is kept as it is.
  SourceLines lines;
  Evidence evidence;
  workflow::ReadableForms forms;
};

// What the Markdown, the page and the journal need of it.
Shrunk shrunk_of(const Finding& finding);

// An error if the case names a file that cannot lie beside it in a report.
Status check_names_suit_report(const ir::Case& whole);

// Writes all but the Markdown.
Status write_reduction(const io::OwnFiles& folder, const Finding& finding);

// From the files that `write_reduction` left there.
Status write_markdown(const io::OwnFiles& folder, const Bucket& bucket, std::string_view command);

// For --report. Makes the folder, and refuses one in which a file of the user's has the name of one of ours.
Status prepare_lone_report(const std::string& folder, const workflow::Events& events);
Status write_lone_report(const std::string& path, const Finding& finding);

}  // namespace spvshrink::report
