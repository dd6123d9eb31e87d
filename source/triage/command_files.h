#pragma once

#include <map>

#include "triage/triage.h"

namespace spvshrink::triage {

// The files that the commands read or execute, as they are now. Any change to them makes a rerun start afresh.
class CommandFiles {
 public:
  explicit CommandFiles(const Settings& settings);

  // Of all but the logs, which are paths, a line each.
  uint64_t stamp(std::string_view logs) const;
  // Nothing tells a log from an input but that it changes while the commands run. A program is never one.
  std::string logs_written_since(const CommandFiles& start) const;

  // Takes those files as they are now.
  void look_again_at(std::string_view logs);

  // Of the shared libraries that the programs among them are linked to. It starts a process.
  uint64_t stamp_of_libraries(const oracle::Chain& commands) const;

 private:
  std::map<std::string, uint64_t> stamps_;
};

}  // namespace spvshrink::triage
