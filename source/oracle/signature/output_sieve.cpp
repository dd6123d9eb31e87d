#include "oracle/signature/output_sieve.h"

#include "oracle/signature/fatal_reports.h"
#include "support/foreign_text.h"

namespace spvshrink::oracle {

LineSieve signature_sieve(std::optional<OutputPattern> pattern) {
  constexpr size_t kLinesOfReport = 100;  // A stack, and perhaps a chain of them.
  constexpr size_t kLinesOfError = 40;    // Its causes.
  // The severities are the first kinds.
  constexpr size_t kMatch = static_cast<size_t>(Severity::Labelled) + 1;
  constexpr size_t kPhase = kMatch + 1;
  constexpr size_t kFirstReport = kPhase + 1;
  return [pattern = std::move(pattern)](std::string_view bytes) -> Excerpt {
    const std::string text = printable(bytes);
    const std::string_view line = before(text, "\n");
    if (const std::optional<size_t> format = report_format_of(line)) return {kLinesOfReport, kFirstReport + *format};
    if (pattern && pattern->found_in(line)) return {kLinesOfError, kMatch};
    if (!phase_in(line).empty()) return {kLinesOfError, kPhase};
    const Severity severity = severity_of(line);
    return {severity == Severity::None ? 0 : kLinesOfError, static_cast<size_t>(severity)};
  };
}

}  // namespace spvshrink::oracle
