#include "report/evidence.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/text_encoding.h"
#include "ir/text.h"
#include "oracle/command/named_tools.h"
#include "oracle/command/output_text.h"
#include "oracle/reproduction.h"
#include "report/report_folder.h"
#include "report/reproducer.h"
#include "support/files.h"
#include "support/text.h"

namespace spvshrink::report {
namespace {

std::string culprit_in(const oracle::CommandLine& line, const std::string& device) {
  return !device.empty() && oracle::is_device_command(line) ? driver_name(device) : tool_names(line);
}

std::string headline_of(const oracle::Chain& commands, const std::string& device, const oracle::ToolRun& run) {
  const std::string culprit = culprit_in(commands.back(), device);
  if (run.wrote_invalid_module()) return culprit + " writes invalid SPIR-V for";
  const ProcessResult::Ending ending = run.process.ending;
  const char* verb = ending == ProcessResult::Ending::Signaled   ? "crashes"
                     : ending == ProcessResult::Ending::TimedOut ? "hangs"
                                                                 : "fails";
  if (commands.size() == 1) return fmt::format("{} {} on", culprit, verb);
  return fmt::format("{} {} on what {} writes for", culprit, verb, culprit_in(commands[commands.size() - 2], device));
}

// Without the status, and without the labels and file names that lead up to the words.
std::string_view message_in(std::string_view signature) {
  if (signature.starts_with("exit ")) signature = oracle::after(signature, ": ");
  while (oracle::starts_with_any(signature, {"spirv-shrink: ", "error: ", "ERROR: ", "FILE: ", "FILE:N: ", "line N: ",
                                             "invalid output: ", "SPIRV-Cross threw an exception: "}))
    signature = oracle::after(signature, ": ");
  return signature;
}

// The two most specific operations or, failing those, whatever comes first.
std::string trigger_text(const SourceLines& lines, size_t instructions) {
  std::string first;
  for (const SourceLine& line : lines)
    for (const SourceLine::Survivor& survivor : line.survivors) {
      if (!survivor.is_specific || survivor.operation == first) continue;
      if (!first.empty()) return first + " and " + survivor.operation;
      first = survivor.operation;
    }
  if (!first.empty()) return first;
  if (lines.empty()) return "a shader of " + counted(instructions, "instruction");
  const SourceLine::Survivor& survivor = lines[0].survivors[0];
  return survivor.name.empty() ? survivor.operation : survivor.name;
}

}  // namespace

std::string tool_names(const oracle::CommandLine& line) {
  std::string names;
  for (const std::string& tool : oracle::named_tools(line))
    names.append(names.empty() ? "" : " or ").append(oracle::last_part(tool, '/'));
  return names;
}

std::string driver_name(std::string_view device) {
  return oracle::printable(
      oracle::before(oracle::contains(device, ", driver ") ? oracle::after(device, ", driver ") : device, " ("));
}

std::string written_as_text(const std::map<std::string, std::string>& files) {
  std::string text;
  for (const auto& [suffix, bytes] : files) {
    Result<std::string> readable = ir::disassemble(words_of(bytes));
    if (!readable) readable = io::decode_text(bytes);
    if (files.size() > 1) text += fmt::format("==> @out{} <==\n", oracle::printable(suffix));
    text += readable ? *readable : "[" + counted(bytes.size(), "byte") + " that are neither text nor SPIR-V]";
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
  }
  return text;
}

Evidence failure_evidence(const std::string& signature, const oracle::ToolSettings& tool, const std::string& device,
                          const oracle::ToolRun& run, ir::WordSpan reduced) {
  Evidence evidence{.signature = signature,
                    .weak = run.signature.weak,
                    .headline = headline_of(tool.commands, device, run),
                    .message = std::string(message_in(signature)),
                    .script = reproducer_script(signature, tool, reduced),
                    .output = transcript(run),
                    .written = written_as_text(run.written)};
  const oracle::CommandLine& first = tool.commands[0];
  if (tool.commands.size() > 1 || first.count(oracle::kOutputMarker) + first.count(oracle::kStageMarker) > 0)
    evidence.invocation = oracle::typed_reproduction(tool, tool.packaging ? kAmberFile : kReducedFile, reduced);
  return evidence;
}

void add_amber_script(Evidence& evidence, const amber::Container* script, const amber::ScriptMaker& write_script,
                      const std::string& device, ir::WordSpan reduced) {
  if (script != nullptr) {
    evidence.amber_kind = Shrunk::Script::WasInput;
    evidence.amber = script->text();
    evidence.largest_shader =
        std::ranges::max_element(script->shaders(), {}, [](const auto& shader) { return shader.words.size(); })->words;
    return;
  }
  if (write_script) add_written_script(evidence, write_script(reduced, evidence.signature + "\non " + device));
}

void add_written_script(Evidence& evidence, const Result<amber::WrittenScript>& written) {
  if (!written) evidence.amber_note = written.error().message;
  if (!written) return;
  evidence.amber_kind = Shrunk::Script::Written;
  evidence.amber = written->text;
  evidence.amber_program = written->program;
  for (const std::string& caveat : written->caveats)
    evidence.amber_note += (evidence.amber_note.empty() ? "" : " ") + caveat;
}

std::string report_title(const Evidence& evidence, const SourceLines& lines, size_t instructions) {
  constexpr size_t kLongestTitle = 160;
  const std::string trigger = evidence.trigger.empty() ? trigger_text(lines, instructions) : evidence.trigger;
  const std::string title =
      oracle::printable(evidence.headline + " " + trigger + (evidence.message.empty() ? "" : ": " + evidence.message));
  return title.size() > kLongestTitle ? std::string(oracle::shortened(title, kLongestTitle)) + "..." : title;
}

}  // namespace spvshrink::report
