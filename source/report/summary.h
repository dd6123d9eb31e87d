#pragma once

#include "report/source_lines.h"
#include "workflow/workflow.h"

// A finished reduction in figures. The outcome must have a reduction.
namespace spvshrink::report {

// `out` is where the result went; "-" is stdout.
std::string summary_line(const workflow::Task& task, const workflow::Outcome& outcome, const std::string& out);

// For --stats-json. The CPU time and the memory are those of this whole process.
std::string statistics_json(const workflow::Task& task, const workflow::Outcome& outcome, const SourceLines& lines);

}  // namespace spvshrink::report
