#include "triage/journal.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>

#include "report/report_folder.h"
#include "support/foreign_text.h"

namespace spvshrink::triage {
namespace {

using Record = nlohmann::json;

constexpr const char* kJournalFormat = "spirv-shrink triage journal";
constexpr std::array<std::string_view, 3> kOutcomeNames = {"passed", "failed", "skipped"};

// JSON holds only UTF-8, and a path can be any bytes.
std::string percent_encoded(const std::string& bytes) {
  const bool is_text = printable(bytes) == bytes;
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '%' || (byte >= 0x80 && !is_text)) {
      text += fmt::format("%{:02X}", byte);
    } else {
      text += c;
    }
  }
  return text;
}

std::string text_field(const Record& record, const char* name) {
  const auto& text = record.at(name).get_ref<const std::string&>();
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 3], byte, 16);
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// One that older journals lack.
std::string later_text_field(const Record& record, const char* name) {
  return record.contains(name) ? text_field(record, name) : "";
}

std::string header_line(const Setup& setup, bool complete) {
  return Record{{"format", kJournalFormat},
                {"version", kJournalVersion},
                {"command", percent_encoded(setup.command)},
                {"conditions", percent_encoded(setup.conditions)},
                {"limits", percent_encoded(setup.limits)},
                {"device", percent_encoded(setup.device)},
                {"shard", setup.shard.index},
                {"shards", setup.shard.count},
                {"complete", complete}}
             .dump() +
         "\n";
}

std::string input_line(const InputFile& input) {
  Record record;
  record["input"] = percent_encoded(input.path);
  record["stamp"] = input.stamp;
  record["instructions"] = input.instructions;
  record["outcome"] = kOutcomeNames[static_cast<size_t>(input.outcome->kind)];
  record["text"] = percent_encoded(input.outcome->text);
  record["weak"] = input.outcome->weak;
  return record.dump() + "\n";
}

std::string bucket_line(const std::string& signature, const Shrunk& shrunk) {
  Record history = Record::array();
  for (const reduce::SizeAtTime& step : shrunk.history)
    history.push_back({step.seconds, step.calls, step.instructions});
  return Record{{"bucket", percent_encoded(signature)},
                {"source", percent_encoded(shrunk.source)},
                {"before", shrunk.instructions_before},
                {"after", shrunk.instructions_after},
                {"valid", shrunk.valid},
                {"reproduced", shrunk.reproduced},
                {"minimal", shrunk.minimal},
                {"empty_shader_fails", shrunk.empty_shader_fails},
                {"keeps_undef", shrunk.keeps_undef},
                {"invocation", percent_encoded(shrunk.invocation)},
                {"named_files", percent_encoded(shrunk.named_files)},
                {"title", percent_encoded(shrunk.title)},
                {"source_lines", percent_encoded(shrunk.source_lines)},
                {"script", shrunk.script},
                {"script_note", percent_encoded(shrunk.script_note)},
                {"script_program", percent_encoded(shrunk.script_program)},
                {"wrong_result", shrunk.is_wrong_result},
                {"calls", shrunk.calls},
                {"seconds", shrunk.seconds},
                {"history", history},
                {"versions", percent_encoded(shrunk.versions)}}
             .dump() +
         "\n";
}

Shrunk shrunk_in(const Record& record) {
  Shrunk shrunk{text_field(record, "source"), record.at("before"),  record.at("after"), record.at("valid"),
                record.at("reproduced"),      record.at("minimal"), record.at("calls"), record.at("seconds")};
  for (const Record& step : record.at("history")) shrunk.history.push_back({step.at(0), step.at(1), step.at(2)});
  shrunk.versions = text_field(record, "versions");
  shrunk.empty_shader_fails = record.value("empty_shader_fails", false);
  shrunk.keeps_undef = record.value("keeps_undef", false);
  shrunk.invocation = later_text_field(record, "invocation");
  shrunk.named_files = later_text_field(record, "named_files");
  shrunk.title = later_text_field(record, "title");
  shrunk.source_lines = later_text_field(record, "source_lines");
  shrunk.script = record.value("script", Shrunk::Script::None);
  shrunk.script_note = later_text_field(record, "script_note");
  shrunk.script_program = later_text_field(record, "script_program");
  shrunk.is_wrong_result = record.value("wrong_result", false);
  return shrunk;
}

Result<JournalSummary> read_journal_header(const std::string& line, const std::string& path) {
  const Error foreign{path + ": not a triage journal"};
  try {
    const Record header = Record::parse(line);
    if (header.at("format") != kJournalFormat) return foreign;
    if (const int version = header.at("version"); version != kJournalVersion)
      return Error{fmt::format("{}: a journal of version {}, which needs a newer spirv-shrink", path, version)};
    const Shard shard{header.at("shard"), header.at("shards")};
    if (shard.index == 0 || shard.index > shard.count) return foreign;
    return JournalSummary{{text_field(header, "command"), text_field(header, "conditions"),
                           text_field(header, "limits"), shard, later_text_field(header, "device")},
                          {},
                          header.at("complete")};
  } catch (const Record::exception&) {
    return foreign;
  }
}

// False for a damaged one.
bool read_journal_record(const std::string& line, JournalSummary& summary,
                         const std::function<void(const Setup&, InputFile, Outcome)>& on_input) {
  try {
    const Record record = Record::parse(line);
    if (record.contains("bucket")) {
      summary.shrunk.insert_or_assign(text_field(record, "bucket"), shrunk_in(record));
      return true;
    }
    const auto* name = std::find(kOutcomeNames.begin(), kOutcomeNames.end(), text_field(record, "outcome"));
    if (name == kOutcomeNames.end()) return false;
    InputFile input{text_field(record, "input"), record.at("stamp"), record.at("instructions")};
    Outcome outcome{static_cast<Outcome::Kind>(name - kOutcomeNames.begin()), text_field(record, "text"),
                    record.at("weak")};
    on_input(summary.setup, std::move(input), std::move(outcome));
    return true;
  } catch (const Record::exception&) {
    return false;
  }
}

}  // namespace

Result<JournalSummary> read_journal(const std::string& path,
                                    const std::function<void(const Setup&, InputFile, Outcome)>& on_input) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return os_error(path, errno);
  std::string line;
  std::getline(file, line);
  Result<JournalSummary> summary = read_journal_header(line, path);
  while (summary && std::getline(file, line))
    if (!read_journal_record(line, *summary, on_input)) summary->complete = false;
  return summary;
}

Status write_journal(const std::string& path, const Findings& findings) {
  return stream_file_atomically(path, [&](std::ostream& file) {
    file << header_line(findings.setup, findings.complete);
    for (const InputFile& input : findings.inputs)
      if (input.outcome != nullptr) file << input_line(input);
    for (const auto& [signature, shrunk] : findings.shrunk) file << bucket_line(signature, shrunk);
  });
}

Result<JournalAppender> JournalAppender::open(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) return os_error(path, errno);
  return JournalAppender(path, std::move(file));
}

Status JournalAppender::add(const InputFile& input) { return add_line(input_line(input)); }

Status JournalAppender::add(const std::string& signature, const Shrunk& shrunk) {
  return add_line(bucket_line(signature, shrunk));
}

Status JournalAppender::add_line(std::string_view line) {
  while (!line.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file_.get(), line.data(), line.size()));
    if (const int code = errno; count < 0) return os_error(path_ + ": cannot write", code);
    line.remove_prefix(static_cast<size_t>(count));
  }
  return {};
}

}  // namespace spvshrink::triage
