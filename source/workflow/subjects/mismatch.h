#pragma once

#include "amber/writer/writer.h"
#include "oracle/mismatch/mismatch_test.h"
#include "workflow/subjects/subjects.h"

namespace spvshrink::workflow {

// What the result of a mismatch shows.
struct MismatchFinding {
  oracle::MismatchTest::Settings settings;  // With the workgroups and pixels that turned out to be enough.
  oracle::MismatchVerdict verdict;
  std::string judgement;  // One line, which names only those who are wrong.
  std::string hazards;    // What is known of undefined behaviour in the result, in lines.
  std::string first_device;
  std::string second_device;
  // Where nobody is to blame, the command's output, or else the first device, is held to the other side.
  bool first_is_wrong = false;
  Result<amber::WrongResult> on_least_data = Error();
  std::optional<oracle::MismatchRuns> drawn;  // If it draws: at the size that was asked for, where that shows it too.
};

inline Result<amber::WrittenScript> script_of(const MismatchFinding& finding) {
  const Result<amber::WrongResult>& least = finding.on_least_data;
  return least ? amber::script_that_checks(*least, finding.judgement) : least.error();
}

struct MismatchEvents {
  ShrunkCommandsEvent on_shrunk_commands;
  // Optional. It comes last, and only if the mismatch is seen again in the result.
  std::function<Status(MismatchFinding)> on_finding;
};

// Two ways to run a shader give different results, and no undefined behaviour is added.
std::unique_ptr<Subject> mismatch_subject(Task& task, oracle::MismatchTest::Settings settings, RunPolicy policy,
                                          MismatchEvents events = {});

}  // namespace spvshrink::workflow
