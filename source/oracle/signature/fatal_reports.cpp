#include "oracle/signature/fatal_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "oracle/signature/stable_message.h"
#include "oracle/signature/stack.h"
#include "support/foreign_text.h"

namespace spvshrink::oracle {
namespace {

using Grain = FatalReport::Grain;
using MaybeReport = std::optional<FatalReport>;

std::string_view line_at(Lines lines, size_t at) { return at < lines.size() ? trimmed(lines[at]) : ""; }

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

MaybeReport read_any_sanitizer(Lines lines, size_t at) {
  const std::string_view head = before(lines[at], "Sanitizer: ");
  if (head.size() == lines[at].size() || !contains_any(head, {"ERROR: ", "WARNING: "})) return {};
  std::string_view kind = after(lines[at], "Sanitizer: ");
  for (const std::string_view detail : {" on ", " (", ":"}) kind = before(kind, detail);
  Stack stack = parse_sanitizer_stack(lines.subspan(at + 1));
  stack.overflowed = kind == "stack-overflow";
  const std::string text = fmt::format("{}Sanitizer: {}", last_part(head, ' '), stable_message(kind));
  const std::string frames = summarize(stack);
  return frames.empty() ? FatalReport{text, Grain::Generic} : FatalReport{text + " in " + frames};
}

bool is_race_or_leak(std::string_view line) {
  return contains_any(line, {"WARNING: ThreadSanitizer: ", "ERROR: LeakSanitizer: "});
}

MaybeReport read_sanitizer_error(Lines lines, size_t at) {
  return is_race_or_leak(lines[at]) ? std::nullopt : read_any_sanitizer(lines, at);
}

MaybeReport read_race_or_leak(Lines lines, size_t at) {
  return is_race_or_leak(lines[at]) ? read_any_sanitizer(lines, at) : std::nullopt;
}

// The location already tells these apart, and the words after the kind quote values and types.
MaybeReport read_undefined_behaviour(Lines lines, size_t at) {
  if (!is_undefined_behaviour_notice(lines[at])) return {};
  const Lines rest = lines.subspan(at + 1);
  const auto shows_survival = [](std::string_view line) {
    return is_undefined_behaviour_notice(line) || (!line.starts_with(' ') && !is_chatter(line));
  };
  if (std::any_of(rest.begin(), rest.end(), shows_survival)) return {};
  const std::string_view place = before(lines[at], ": runtime error: ");
  const std::string text = fmt::format("{}: runtime error: {}", last_part(place, '/'),
                                       stable_message(before(after(lines[at], ": runtime error: "), ": ")));
  if (grain_of(place) == Grain::Specific) return FatalReport{text};
  const std::string frames = summarize(parse_sanitizer_stack(rest));
  return frames.empty() ? FatalReport{text, grain_of(place)} : FatalReport{text + " in " + frames};
}

// "program: file:line: function: Assertion `condition' failed." The condition is source code, so it stays as it is.
MaybeReport read_assertion(Lines lines, size_t at) {
  const std::string_view line = trimmed(lines[at]);
  if (line.starts_with("Assertion failed: ")) {  // musl and the BSDs put the location last.
    const size_t place = std::min(line.rfind(", file "), line.rfind(" ("));
    if (place == line.npos) return FatalReport{stable_message(line), Grain::Shared};
    const std::string_view without_label = after(line.substr(place), line[place] == ',' ? "file " : "(");
    return FatalReport{fmt::format("{} at {}", line.substr(0, place), last_part(without_label, '/')),
                       grain_of(line.substr(place))};
  }
  // libc++ has no quotes and no function.
  if (const std::string_view place = before(line, ": assertion "); place != line && contains(place, "/c++/"))
    return FatalReport{std::string(line.substr(place.rfind('/') + 1)), Grain::Generic};
  const std::string_view condition = after(line, ": Assertion ");
  if (!condition.starts_with('`') && !condition.starts_with('\'')) return {};
  std::string_view head = before(line, ": Assertion ");
  if (!contains(before(head, ": "), ":")) head = after(head, ": ");  // The program's name; libstdc++ gives none.
  const std::string_view place = before(head, ": ");
  return FatalReport{
      fmt::format("{}: {}: Assertion {}", last_part(place, '/'), bare_function_name(after(head, ": ")), condition),
      grain_of(place)};
}

// Of a value that Rust dumps, only the names of types and variants stay. Strings and lists change with the shader.
std::string variants_in(std::string_view dump) {
  std::vector<std::string> names{""};
  int depth = 0;
  bool quoted = false;
  for (const char c : dump) {
    quoted = quoted != (c == '"');
    if (!quoted) depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
    if (!quoted && depth == 0 && is_word_character(c)) {
      names.back() += c;
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  std::erase_if(names, [](const std::string& name) { return !is_upper(name[0]) || name == "Some" || name == "None"; });
  return names.empty() ? "" : joined_causes(names);
}

// The message follows on the next line since Rust 1.73. Past its first colon it dumps the program's data.
MaybeReport read_rust_panic(Lines lines, size_t at) {
  std::string_view place = after(lines[at], " panicked at ");
  if (place.empty() || !lines[at].starts_with("thread ")) return {};
  std::string_view message = line_at(lines, at + 1);
  if (const size_t close = place.rfind("', "); place.starts_with('\'') && close != place.npos && close > 0) {
    message = place.substr(1, close - 1);
    place.remove_prefix(close + 3);
  }
  if (place.ends_with(':')) place.remove_suffix(1);
  const std::string said = with_detail(stable_message(before(message, ": ")), variants_in(after(message, ": ")));
  return FatalReport{with_detail(fmt::format("panic at {}", last_part(place, '/')), said),
                     place.starts_with("/rustc/") || place.starts_with("library/") ? Grain::Generic : Grain::Specific};
}

MaybeReport read_uncaught_exception(Lines lines, size_t at) {
  const auto report = [](std::string_view type, std::string_view what) {
    // The standard library never throws these two, so their text is the tool's.
    const bool own_words = !type.starts_with("std::") || type == "std::runtime_error" || type == "std::exception";
    return FatalReport{with_detail(fmt::format("uncaught {}", type), stable_message(what)),
                       own_words && !what.empty() ? Grain::Shared : Grain::Generic};
  };
  if (const std::string_view gnu = after(lines[at], "terminate called after throwing an instance of '"); !gnu.empty())
    return report(before(gnu, "'"), after(line_at(lines, at + 1), "what():"));
  if (const std::string_view llvm = after(lines[at], " uncaught exception of type "); !llvm.empty())
    return report(before(llvm, ": "), after(llvm, ": "));
  if (lines[at].starts_with("terminate called ") || lines[at] == "pure virtual method called")
    return FatalReport{std::string(lines[at]), Grain::Generic};
  return {};
}

// Each exception of the chain, with the function that raised it: a KeyError alone says little.
MaybeReport read_python_traceback(Lines lines, size_t at) {
  constexpr std::string_view kHeading = "Traceback (most recent call last):";
  if (lines[at] != kHeading) return {};
  std::vector<std::string> chain;
  std::string function;
  for (bool within = false; const std::string_view line : lines.subspan(at)) {
    if (line == kHeading) {
      within = true;
    } else if (within && line.starts_with("  File ")) {
      function = after(line, ", in ");
    } else if (within && !line.empty() && !line.starts_with(' ')) {
      chain.push_back(stable_message(line) + (function.empty() ? "" : " in " + function));
      within = false;
    }
  }
  return chain.empty() ? FatalReport{"Traceback", Grain::Generic} : FatalReport{joined_causes(chain)};
}

MaybeReport read_llvm_error(Lines lines, size_t at) {
  if (contains(lines[at], "LLVM ERROR: "))
    return FatalReport{with_detail("LLVM ERROR", without_operands(after(lines[at], "LLVM ERROR: ")))};
  if (!lines[at].starts_with("UNREACHABLE executed")) return {};
  return FatalReport{stable_message(lines[at]), grain_of(lines[at])};
}

MaybeReport read_mesa_error(Lines lines, size_t at) {
  for (const std::string_view heading : {"SPIR-V parsing FAILED", "ACO ERROR"}) {
    if (!contains(lines[at], heading)) continue;
    const bool located = line_at(lines, at + 1).starts_with("In file ");
    const std::string place = located ? " at " + stable_message(after(lines[at + 1], "In file ")) : "";
    return FatalReport{
        with_detail(std::string(heading) + place, without_operands(line_at(lines, at + (located ? 2 : 1))))};
  }
  if (!lines[at].starts_with("NIR validation failed")) return {};
  // The whole shader follows, with the broken rule somewhere inside.
  const auto rule = std::find_if(lines.begin() + static_cast<ptrdiff_t>(at), lines.end(),
                                 [](auto line) { return trimmed(line).starts_with("error: "); });
  const std::string heading = stable_message(before(lines[at], " in "));
  if (rule == lines.end()) return FatalReport{heading, Grain::Generic};
  return FatalReport{with_detail(heading, stable_message(after(*rule, "error: ")))};
}

MaybeReport read_glibc_abort(Lines lines, size_t at) {
  const std::string_view line = lines[at];
  if (starts_with_any(line, {"free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ", "corrupted ",
                             "malloc_consolidate(): ", "double free or corruption", "Fatal glibc error: "}))
    return FatalReport{stable_message(line), Grain::Generic};
  if (!line.starts_with("*** ") || !contains(line, " detected ***")) return {};
  return FatalReport{stable_message(before(line, ":")), Grain::Generic};
}

using ReportReader = MaybeReport (*)(Lines, size_t);

// Those that end a program for certain come first.
constexpr std::array<ReportReader, 8> kFatalReaders = {read_sanitizer_error,    read_assertion,       read_rust_panic,
                                                       read_uncaught_exception, read_llvm_error,      read_mesa_error,
                                                       read_glibc_abort,        read_python_traceback};
constexpr std::array<ReportReader, 2> kSurvivableReaders = {read_race_or_leak, read_undefined_behaviour};

// A warning or a note may quote a report that ended nothing.
MaybeReport read_report(ReportReader read, Lines lines, size_t at) {
  MaybeReport report = read(lines, at);
  return report && is_note(lines[at]) && !contains(lines[at], "Sanitizer: ") ? std::nullopt : report;
}

MaybeReport first_report(std::span<const ReportReader> readers, Lines lines) {
  for (const ReportReader read : readers)
    for (size_t at = 0; at < lines.size(); ++at)
      if (MaybeReport report = read_report(read, lines, at)) return report;
  return {};
}

}  // namespace

std::optional<FatalReport> find_fatal_report(Lines lines) { return first_report(kFatalReaders, lines); }

std::optional<FatalReport> find_survivable_report(Lines lines) { return first_report(kSurvivableReaders, lines); }

std::optional<size_t> report_format_of(std::string_view line) {
  size_t format = 0;
  for (const auto readers : {std::span<const ReportReader>(kFatalReaders), {kSurvivableReaders}})
    for (const ReportReader read : readers)
      if (++format; read_report(read, {&line, 1}, 0)) return format;
  return std::nullopt;
}

FatalReport::Grain grain_of(std::string_view message) {
  if (contains_any(message, {"/c++/", "/bits/"})) return Grain::Generic;
  // A header's code is usually a container or a cast, which all of the tool uses.
  for (const std::string_view source : {".c:", ".cc:", ".cpp:", ".cxx:", ".rs:", ".go:"})
    if (const std::string_view line = after(message, source); !line.empty() && is_digit(line[0]))
      return Grain::Specific;
  return Grain::Shared;
}

}  // namespace spvshrink::oracle
