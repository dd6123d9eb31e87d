#pragma once

#include <optional>

#include "oracle/signature/diagnostics.h"

// Reads the reports that runtimes and compilers print in known formats. All results are in stable form.
namespace spvshrink::oracle {

struct FatalReport {
  enum class Grain : uint8_t {
    Specific,  // It names one place in the tool's own code.
    Shared,    // It comes from the tool, but perhaps from a helper with many callers.
    Generic,   // It comes from a runtime library, and unrelated bugs give the same words.
  };

  std::string text;
  Grain grain = Grain::Specific;
};

// A sanitizer's error, an assertion, a panic, an uncaught exception, or a fatal error of LLVM, Mesa or glibc.
std::optional<FatalReport> find_fatal_report(Lines lines);

// A sanitizer's report of something that a program may survive: a data race, a leak, or undefined behaviour. The last
// counts only if the program said nothing after it.
std::optional<FatalReport> find_survivable_report(Lines lines);

// If the line starts one of these reports, a small number that differs between the formats.
std::optional<size_t> report_format_of(std::string_view line);

// How closely a message in the tool's own words pins the failure down.
FatalReport::Grain grain_of(std::string_view message);

}  // namespace spvshrink::oracle
