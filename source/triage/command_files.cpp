#include "triage/command_files.h"

#include <algorithm>

#include "oracle/command/named_files.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/paths.h"

namespace spvshrink::triage {

CommandFiles::CommandFiles(const Settings& settings) {
  oracle::ReadFiles files = oracle::files_read_by(settings.tool.commands());
  files.likely.merge(files.outside);
  for (const std::string& folder : settings.reading.source.include_folders)
    for (const std::string& path : oracle::contents_of_small_folder(folder).value_or(std::vector<std::string>()))
      if (oracle::is_plain_file(path)) files.likely.insert(normal_path(path));
  for (const std::string& path : files.likely) {
    const auto holds_it = [&](const std::string& folder) { return is_within(path, normal_path(folder)); };
    if (!holds_it(settings.report) && std::ranges::none_of(settings.places, holds_it)) files.named.insert(path);
  }
  for (const std::string& path : files.named) stamps_[path] = file_stamp(path);
}

uint64_t CommandFiles::stamp(std::string_view logs) const {
  const std::vector<std::string_view> left_out = split_lines(logs);
  uint64_t all = 0;
  for (const auto& [path, stamp] : stamps_)
    if (std::ranges::count(left_out, path) == 0) all = hash_combine(all, stamp);
  return all;
}

void CommandFiles::look_again_at(std::string_view logs) {
  for (const std::string_view log : split_lines(logs)) {
    const std::string path(log);
    stamps_.erase(path);
    if (path_exists(path)) stamps_[path] = file_stamp(path);
  }
}

uint64_t CommandFiles::stamp_of_libraries(const oracle::Chain& commands) const {
  Command ldd{{"ldd"}};
  for (const auto& [path, stamp] : stamps_)
    if (oracle::is_code_file(path)) ldd.arguments.push_back(path);
  for (const oracle::CommandLine& line : commands)
    for (const auto& setting : line.environment)
      if (setting.first == "LD_LIBRARY_PATH") ldd.environment.push_back(setting);
  const Result<ProcessResult> listed = run_process(ldd);
  if (!listed) return 0;
  uint64_t all = 0;
  // Such as "libz.so.1 => /lib/libz.so.1 (0x7f12)".
  for (const std::string_view line : split_lines(listed->out))
    all = hash_combine(all, file_stamp(std::string(before(after(line, " => "), " (0x"))));
  return all;
}

std::string CommandFiles::logs_written_since(const CommandFiles& start) const {
  std::string logs;
  for (const auto& [path, stamp] : stamps_) {
    const auto before = start.stamps_.find(path);
    if ((before == start.stamps_.end() || before->second != stamp) && !oracle::is_code_file(path)) logs += path + "\n";
  }
  return logs;
}

}  // namespace spvshrink::triage
