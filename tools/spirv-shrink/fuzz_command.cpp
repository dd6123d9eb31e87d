#include "campaign/display.h"
#include "campaign/request.h"
#include "subcommands.h"
#include "triage/fuzz.h"
#include "triage/fuzzed_shaders.h"

namespace spvshrink::cli {
namespace {

// The reference runs every pixel, and a generated shader needs few.
constexpr std::array<uint32_t, 2> kFuzzedSize = {4, 4};
constexpr double kFuzzedTimeout = 10;

Status check_fuzz_request(TriageRequest& request, const std::string& emit) {
  const triage::Settings& settings = request.settings;
  if (settings.places.empty() && request.merge) return Error{"--merge needs the reports to join"};
  if (!emit.empty()) {
    if (!settings.places.empty() || !settings.report.empty() || !request.command.empty() || request.compares() ||
        request.tool.vulkan || request.merge || !request.tool.device.empty() ||
        !request.search.input.validator.target_env.empty())
      return Error{"--emit only writes shaders, and takes no DIR, COMMAND or flags but --count, --seed and --shard"};
    return settings.fuzzing->count ? Status() : Error{"--emit needs --count"};
  }
  if (request.comparison.run.inputs.groups != exec::Inputs().groups)
    return Error{"a generated shader is for one workgroup, so fuzz takes no --groups"};
  if (names_output(request.command, request.tool.command)) request.mismatch = true;
  if (!request.merge && request.command.empty() && !request.compares() && !request.tool.vulkan)
    return Error{"-- COMMAND, --against, --vulkan or --emit is missing"};
  return check_triage_request(request);
}

}  // namespace

Result<int> fuzz_command(Flags& flags, Session& session) {
  TriageRequest request;
  triage::Settings& settings = request.settings;
  triage::Fuzzing& fuzzing = settings.fuzzing.emplace();
  std::string emit;
  flags.describe(
      "[DIR...] -o REPORT [options] (-- COMMAND [ARG...] | --against DEVICE | --vulkan | --merge)",
      "Generates shaders and triages them until --count, --max-time or Ctrl-C; a rerun goes on from there.\n"
      "With DIR, half of them are mutants of the shaders below it. With --emit DIR --count N, it only writes them.\n"
      "It finds crashes and hangs. With @out in COMMAND or with --against, it also finds invalid output, added\n"
      "undefined behaviour and wrong results; --vulkan only compiles. @passes in COMMAND stands for a random\n"
      "sequence of spirv-opt's passes.");
  add_report_flags(flags, request);
  flags.add("--count", "N", fuzzing.count, "Stop after the first N shaders, of all runs and shards together");
  flags.add("--emit", "DIR", emit, "Only write the shaders into DIR, as binaries");
  add_testing_flags(flags, request, kFuzzedSize);
  flags.reword("--seed", "Generate the shaders and their data from this seed (default: 0)");
  flags.reword("--hang", fmt::format("A run this long is a failure (default: {})", kFuzzedTimeout));
  flags.reword("--timeout", "Skip a shader that takes longer, instead of counting it as a hang");
  flags.reword("--max-time", "Stop within this time, reductions included");
  flags.reword("--data-steps",
               fmt::format("The budget of the search for data (default: 0, and {} for a mutant)", kDataStepsOfMutants));
  flags.reword("--groups", "Only 1, since a generated shader is for one workgroup");
  flags.reword("--mismatch", "Implied by @out in COMMAND");
  flags.add_check([&] { return check_fuzz_request(request, emit); });
  if (const std::optional<int> status = flags.parse()) return *status;
  if (request.merge) return conclude_triage(triage::merge_reports(settings.places, settings.report), settings.report);

  fuzzing.seed = request.comparison.run.inputs.seed;
  if (!emit.empty()) {
    const Result<size_t> emitted =
        triage::emit_shaders(emit, fuzzing.seed, *fuzzing.count, settings.shard, session.stop_token());
    if (!emitted) return emitted.error();
    print_note("Wrote " + counted(*emitted, "shader") + " to " + emit);
    return kExitDone;
  }
  const std::optional<double> seconds = std::exchange(request.search.max_time, std::nullopt);
  settings.usual_timeout = kFuzzedTimeout;
  if (const Status set = set_up_triage(request, session); !set) return set.error();
  if (seconds) fuzzing.time = std::chrono::duration<double>(std::max(0.0, *seconds - session.seconds()));
  if (request.tool.vulkan)
    print_note("--vulkan only compiles. To find wrong results as well, use --against reference.");
  show_triage_progress(settings, session);
  return conclude_triage(triage::run_fuzzer(settings), settings.report);
}

}  // namespace spvshrink::cli
