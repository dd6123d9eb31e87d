#include "oracle/signature/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "oracle/command/output_text.h"
#include "oracle/signature/diagnostics.h"
#include "support/process.h"

namespace spvshrink::oracle {
namespace {

constexpr size_t kLongestLine = 2000;
constexpr size_t kLongestSignature = 400;
constexpr int kShellSignalBase = 128;

std::vector<std::string_view> bounded_lines(std::string_view text) {
  std::vector<std::string_view> lines = split_lines(text);
  for (std::string_view& line : lines) line = shortened(line, kLongestLine);
  return lines;
}

// The signal behind the failure, also where a wrapper script passed it on as a status. Otherwise 0.
int crash_signal_of(const Failure& failure) {
  const int signal = failure.kind == Failure::Kind::Signal ? failure.code
                     : failure.code > kShellSignalBase     ? failure.code - kShellSignalBase
                                                           : 0;
  return is_crash_signal(signal) ? signal : 0;
}

std::string status_text(const Failure& failure) {
  if (failure.kind == Failure::Kind::Signal) return signal_name(failure.code);
  const int signal = crash_signal_of(failure);
  return fmt::format("exit {}{}", failure.code, signal != 0 ? " (" + signal_name(signal) + ")" : "");
}

std::string find_in_either(std::string (*find)(Lines), Lines errors, Lines output) {
  std::string found = find(errors);
  return found.empty() ? find(output) : found;
}

Signature signature_from_stack(const std::string& status, const Stack& stack) {
  const std::string frames = summarize(stack);
  if (frames.empty()) return {.text = status, .weak = true, .needs_stack = true};
  return {.text = status + (stack.overflowed ? ": stack overflow in " : " in ") + frames, .needs_stack = true};
}

Signature identify(const Failure& failure, Lines errors, Lines output) {
  const std::string status = status_text(failure);
  if (const std::string report = find_in_either(find_fatal_report, errors, output); !report.empty())
    return {status + ": " + report};

  const int signal = crash_signal_of(failure);
  const auto overflow_notice = [](std::string_view line) { return contains(line, "has overflowed its stack"); };
  if (signal != 0 || std::any_of(errors.begin(), errors.end(), is_shell_crash_notice)) {
    // A program may explain an abort. It did not see any other crash coming, so what it said before is no guide.
    const bool deliberate = signal == SIGABRT && std::none_of(errors.begin(), errors.end(), overflow_notice);
    const std::string reason = deliberate ? find_error_line(errors) : "";
    return reason.empty() ? signature_from_stack(status, failure.stack) : Signature{status + ": " + reason};
  }
  if (failure.kind == Failure::Kind::Signal) return {.text = status, .weak = true};

  std::string line = find_in_either(find_error_line, errors, output);
  if (line.empty()) line = find_last_words(errors);
  // Longer output is the tool's product, which changes with the shader.
  if (line.empty() && output.size() == 1) line = find_last_words(output);
  return line.empty() ? Signature{.text = status, .weak = true} : Signature{status + ": " + line};
}

// Words and single punctuation marks.
std::vector<std::string_view> signature_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    while (is_word_character(text[at]) && end < text.size() && is_word_character(text[end])) ++end;
    if (text[at] != ' ') tokens.push_back(text.substr(at, end - at));
  }
  return tokens;
}

}  // namespace

Signature signature_of(const Failure& failure) {
  if (failure.kind == Failure::Kind::Hang) return {.text = "hang", .weak = true};
  const std::string errors = printable(failure.standard_error);
  const std::string output = printable(failure.standard_output);
  Signature signature = identify(failure, bounded_lines(errors), bounded_lines(output));
  signature.text = std::string(shortened(printable(signature.text), kLongestSignature));
  std::replace_if(
      signature.text.begin(), signature.text.end(), [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return signature;
}

bool same_failure(std::string_view wanted, std::string_view found, const std::set<std::string, std::less<>>& names) {
  if (wanted == found) return true;
  if (before(wanted, ":") != before(found, ":")) return false;
  const std::vector<std::string_view> others = signature_tokens(found);
  auto other = others.begin();
  for (const std::string_view token : signature_tokens(wanted)) {
    const bool is_name = names.contains(token);
    if (other != others.end() && (*other == token || (is_name && (*other == "N" || names.contains(*other))))) {
      ++other;
    } else if (!is_name) {
      return false;
    }
  }
  return other == others.end();
}

bool is_crash_signal(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGTRAP || signal == SIGSYS;
}

}  // namespace spvshrink::oracle
