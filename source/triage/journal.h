#pragma once

#include <functional>

#include "support/descriptor.h"
#include "triage/triage.h"

// The journal is a report's memory: JSON lines, a header and then one record for each piece of finished work. It is
// only ever appended to or replaced whole, so a kill can do no more than tear the last line.
namespace spvshrink::triage {

constexpr int kJournalVersion = 1;

struct JournalSummary {
  Setup setup;
  std::map<std::string, Shrunk> shrunk;
  bool complete = false;
};

// Passes each input's record to `on_input` as it is read, and returns the rest. Damaged records are left out.
Result<JournalSummary> read_journal(const std::string& path,
                                    const std::function<void(const Setup&, InputFile, Outcome)>& on_input);

// Replaces the journal by one that holds exactly `findings`.
Status write_journal(const std::string& path, const Findings& findings);

// Adds to a journal that `write_journal` has started. One thread at a time may use it.
class JournalAppender {
 public:
  static Result<JournalAppender> open(const std::string& path);

  Status add(const InputFile& input);
  Status add(const std::string& signature, const Shrunk& shrunk);

 private:
  JournalAppender(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}

  Status add_line(std::string_view line);

  std::string path_;
  Descriptor file_;
};

}  // namespace spvshrink::triage
