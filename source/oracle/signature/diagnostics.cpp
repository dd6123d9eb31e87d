#include "oracle/signature/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "oracle/command/output_text.h"
#include "oracle/signature/stable_message.h"
#include "oracle/signature/stack.h"

namespace spvshrink::oracle {
namespace {

std::string_view line_at(Lines lines, size_t at) { return at < lines.size() ? trimmed(lines[at]) : ""; }

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

std::string with_detail(std::string_view head, std::string_view detail) {
  return detail.empty() ? std::string(head) : fmt::format("{}: {}", head, detail);
}

// Of "Cannot select: t5: v4i32 = bitcast t4" only the operation stays: types and operands change with the shader.
std::string without_operands(std::string_view message) {
  const std::string_view head = before(message, " = ");
  if (head.size() == message.size() || !contains(head, ": ")) return stable_message(message);
  std::string_view operation = after(message, " = ");
  if (operation.starts_with("intrinsic ")) operation = after(operation, " ");
  return with_detail(stable_message(before(head, ": ")), operation.substr(0, operation.find_first_of(" (<")));
}

// "#1 0x55d in f(int) /src/a.cpp:3:1", "#1 0x55d in f (/bin/a+0x11)" or "#1 0x55d (/bin/a+0x11) (BuildId: 12)".
Frame parse_sanitizer_frame(std::string_view line) {
  std::string_view text = trimmed(after(before(line, " (BuildId"), " "));
  if (text.starts_with("0x")) text = trimmed(after(text, " "));
  if (text.starts_with("in ")) text.remove_prefix(3);
  Frame frame;
  const size_t open = text.rfind('(');
  if (open != text.npos && contains(text.substr(open), "+0x")) {
    const std::string_view place = last_part(text.substr(open + 1), '/');
    frame.module = before(place, "+0x");
    frame.offset = before(last_part(place, '+'), ")");
    text = trimmed(text.substr(0, open));
  }
  if (contains_any(text, {"/libsanitizer/", "/compiler-rt/"})) return {};
  // A C function has no parameter list to end its name.
  frame.function = contains(before(text, " /"), "(") ? text : before(text, " ");
  return frame;
}

// Only the first stack: later ones tell where the memory was allocated or freed.
Stack parse_sanitizer_stack(Lines lines) {
  Stack stack;
  for (const std::string_view untrimmed : lines) {
    const std::string_view line = trimmed(untrimmed);
    if (line.size() > 1 && line[0] == '#' && is_digit(line[1])) {
      stack.frames.push_back(parse_sanitizer_frame(line));
    } else if (!stack.frames.empty()) {
      break;
    }
  }
  return stack;
}

std::string read_sanitizer_report(Lines lines, size_t at) {
  const std::string_view head = before(lines[at], "Sanitizer: ");
  if (head.size() == lines[at].size() || !contains_any(head, {"ERROR: ", "WARNING: "})) return "";
  std::string_view kind = after(lines[at], "Sanitizer: ");
  for (const std::string_view detail : {" on ", " (", ":"}) kind = before(kind, detail);
  Stack stack = parse_sanitizer_stack(lines.subspan(at + 1));
  stack.overflowed = kind == "stack-overflow";
  const std::string frames = summarize(stack);
  return fmt::format("{}Sanitizer: {}{}{}", last_part(head, ' '), stable_message(kind), frames.empty() ? "" : " in ",
                     frames);
}

// The location already tells these apart, and the words after the kind quote values and types.
std::string read_undefined_behaviour(Lines lines, size_t at) {
  const std::string_view message = after(lines[at], ": runtime error: ");
  if (message.empty() || before(lines[at], ": runtime error: ") == "panic") return "";
  return fmt::format("{}: runtime error: {}", last_part(before(lines[at], ": runtime error: "), '/'),
                     stable_message(before(message, ": ")));
}

// "program: file:line: function: Assertion `condition' failed." The condition is source code, so it stays as it is.
std::string read_assertion(Lines lines, size_t at) {
  const std::string_view line = trimmed(lines[at]);
  if (line.starts_with("Assertion failed: ")) {  // musl and the BSDs put the location last.
    const size_t place = std::min(line.rfind(", file "), line.rfind(" ("));
    return place == line.npos ? stable_message(line)
                              : fmt::format("{} at {}", line.substr(0, place), last_part(line.substr(place), '/'));
  }
  const std::string_view condition = after(line, ": Assertion ");
  if (!condition.starts_with('`') && !condition.starts_with('\'')) return "";
  std::string_view head = before(line, ": Assertion ");
  if (!contains(before(head, ": "), ":")) head = after(head, ": ");  // The program's name; libstdc++ gives none.
  return fmt::format("{}: {}: Assertion {}", last_part(before(head, ": "), '/'), bare_function_name(after(head, ": ")),
                     condition);
}

// The message follows on the next line since Rust 1.73. Past its first colon it dumps the program's data.
std::string read_rust_panic(Lines lines, size_t at) {
  std::string_view place = after(lines[at], " panicked at ");
  if (place.empty() || !lines[at].starts_with("thread ")) return "";
  std::string_view message = line_at(lines, at + 1);
  if (const size_t close = place.rfind("', "); place.starts_with('\'') && close != place.npos && close > 0) {
    message = place.substr(1, close - 1);
    place.remove_prefix(close + 3);
  }
  if (place.ends_with(':')) place.remove_suffix(1);
  return with_detail(fmt::format("panic at {}", last_part(place, '/')), stable_message(before(message, ": ")));
}

std::string read_uncaught_exception(Lines lines, size_t at) {
  const std::string_view gnu = after(lines[at], "terminate called after throwing an instance of '");
  if (!gnu.empty())
    return with_detail(fmt::format("uncaught {}", before(gnu, "'")),
                       stable_message(after(line_at(lines, at + 1), "what():")));
  const std::string_view llvm = after(lines[at], " uncaught exception of type ");
  if (llvm.empty()) return "";
  return with_detail(fmt::format("uncaught {}", before(llvm, ": ")), stable_message(after(llvm, ": ")));
}

std::string read_python_traceback(Lines lines, size_t at) {
  if (lines[at] != "Traceback (most recent call last):") return "";
  while (++at < lines.size())
    if (!lines[at].starts_with(' ') && !lines[at].empty()) return stable_message(lines[at]);
  return "Traceback";
}

std::string read_llvm_error(Lines lines, size_t at) {
  if (contains(lines[at], "LLVM ERROR: "))
    return with_detail("LLVM ERROR", without_operands(after(lines[at], "LLVM ERROR: ")));
  return lines[at].starts_with("UNREACHABLE executed") ? stable_message(lines[at]) : "";
}

std::string read_mesa_error(Lines lines, size_t at) {
  for (const std::string_view heading : {"SPIR-V parsing FAILED", "ACO ERROR"}) {
    if (!contains(lines[at], heading)) continue;
    const bool located = line_at(lines, at + 1).starts_with("In file ");
    const std::string place = located ? " at " + stable_message(after(lines[at + 1], "In file ")) : "";
    return with_detail(std::string(heading) + place, without_operands(line_at(lines, at + (located ? 2 : 1))));
  }
  if (!lines[at].starts_with("NIR validation failed")) return "";
  // The whole shader follows, with the broken rule somewhere inside.
  const auto rule = std::find_if(lines.begin() + static_cast<ptrdiff_t>(at), lines.end(),
                                 [](auto line) { return trimmed(line).starts_with("error: "); });
  return with_detail(stable_message(before(lines[at], " in ")),
                     rule == lines.end() ? "" : stable_message(after(*rule, "error: ")));
}

std::string read_glibc_abort(Lines lines, size_t at) {
  const std::string_view line = lines[at];
  for (const std::string_view start : {"free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ", "corrupted ",
                                       "malloc_consolidate(): ", "double free or corruption", "Fatal glibc error: "})
    if (line.starts_with(start)) return stable_message(line);
  return line.starts_with("*** ") && contains(line, " detected ***") ? stable_message(before(line, ":")) : "";
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

bool is_chatter(std::string_view line) {
  const std::string lower = in_lower_case(line);
  const size_t warning = std::min({lower.find("warning"), lower.find("note:"), lower.find("info:")});
  return warning < lower.find("error") || is_shell_crash_notice(line) ||
         std::none_of(line.begin(), line.end(), is_word_character);
}

// A line such as "Compilation failed:" only announces the next.
std::string message_at(Lines lines, size_t at) {
  const std::string message = stable_message(lines[at]);
  return message.ends_with(':') && at + 1 < lines.size() ? message + " " + stable_message(lines[at + 1]) : message;
}

}  // namespace

std::string find_fatal_report(Lines lines) {
  // Those that end a program for certain come before those that it may survive.
  constexpr std::array kReaders = {read_sanitizer_report,   read_assertion,        read_rust_panic,
                                   read_uncaught_exception, read_llvm_error,       read_mesa_error,
                                   read_glibc_abort,        read_python_traceback, read_undefined_behaviour};
  for (const auto read : kReaders)
    for (size_t at = 0; at < lines.size(); ++at)
      if (std::string report = read(lines, at); !report.empty()) return report;
  return "";
}

std::string find_error_line(Lines lines) {
  size_t hinted = lines.size();
  for (size_t at = 0; at < lines.size(); ++at) {
    if (is_chatter(lines[at])) continue;
    const std::string lower = in_lower_case(lines[at]);
    if (contains_any(lower, {"error:", "error[", "error ", "exception", "fatal", "panic:"}))
      return message_at(lines, at);
    if (contains_any(lower, {"fail", "invalid", "unsupported", "unimplemented", "unhandled", "cannot", "not support"}))
      hinted = std::min(hinted, at);
  }
  return hinted < lines.size() ? message_at(lines, hinted) : "";
}

std::string find_last_words(Lines lines) {
  const auto last = std::find_if_not(lines.rbegin(), lines.rend(), is_chatter);
  return last == lines.rend() ? "" : stable_message(*last);
}

bool is_shell_crash_notice(std::string_view line) {
  for (const std::string_view notice :
       {"Segmentation fault", "Aborted", "Bus error", "Illegal instruction", "Floating point exception"})
    if (line.starts_with(notice) || (contains(line, ": line ") && contains(line, notice))) return true;
  return contains(line, "the monitored command dumped core");
}

}  // namespace spvshrink::oracle
