#include "campaign/display.h"
#include "campaign/request.h"
#include "subcommands.h"

namespace spvshrink::cli {

Result<int> triage_command(Flags& flags, Session& session) {
  TriageRequest request;
  triage::Settings& settings = request.settings;
  flags.describe(
      "DIR... -o REPORT [options] (-- COMMAND [ARG...] | --vulkan | --against DEVICE | --merge)",
      "Runs COMMAND on every shader below DIR, and on each pipeline of a Fossilize archive. Failures with the same\n"
      "signature, a line that identifies them, form a bucket, and the smallest shader of each bucket is shrunk.\n"
      "A rerun does only what is new. With --against or --mismatch it runs every shader in two ways, and finds\n"
      "wrong results as well. @passes in COMMAND stands for a random sequence of spirv-opt's passes.");
  add_report_flags(flags, request);
  flags.add_custom(
      "--max-size", "SIZE",
      [&settings](const std::string& text) { return read_byte_size(text, settings.reading.max_bytes); },
      "Skip larger files, in MiB or with a unit, as in 500K (default: 64)");
  add_testing_flags(flags, request, kUsualSize);
  flags.reword("--timeout", fmt::format("Skip an input that takes longer (default: {})", triage::kDefaultTimeout));
  flags.reword("--hang", fmt::format("A run this long is a failure (default: {} where results are compared)",
                                     triage::kDefaultTimeout));
  flags.reword("--max-time", "Stop each reduction after this long");
  flags.add_check(
      [&request] { return request.settings.places.empty() ? Error{"DIR is missing"} : check_triage_request(request); });
  if (const std::optional<int> status = flags.parse()) return *status;
  if (request.merge) return conclude_triage(triage::merge_reports(settings.places, settings.report), settings.report);
  if (const Status set = set_up_triage(request, session); !set) return set.error();
  show_triage_progress(settings, session);
  return conclude_triage(triage::run_triage(settings), settings.report);
}

}  // namespace spvshrink::cli
