#include "report/mismatch_text.h"

#include <fmt/format.h>

#include "io/shader_source.h"
#include "report/evidence.h"
#include "support/foreign_text.h"
#include "support/text.h"

namespace spvshrink::report {
namespace {

using oracle::MismatchVerdict;

std::string doubt_text(const MismatchVerdict& verdict) {
  using oracle::Doubt;
  if (verdict.doubt == Doubt::Undefined) return "the shader has undefined behaviour";
  if (verdict.doubt == Doubt::Undecided) return "Vulkan does not decide this number";
  return (verdict.doubt == Doubt::SubgroupSizes ? "each is right for its own subgroup size, " : "") + verdict.remark;
}

std::string reason_for(const workflow::NoMismatch& input) {
  const MismatchVerdict& verdict = input.verdict;
  std::string why = verdict.differs() ? "it shows too rarely for --need" : explanation(verdict);
  const std::string figures = input.extent.data_sets > 0 ? " (" + extent_text(input.extent) + ")" : "";
  if (input.is_empty())
    return fmt::format("nothing could be compared: {}{}",
                       input.extent.undecided > 0
                           ? "Vulkan decides none of the results; --tolerance compares them all the same"
                       : input.extent.draws ? "no pixel was drawn"
                                            : "the shader changes no number",
                       figures);
  if (input.line != 0 && verdict.agrees())
    return "no mismatch: both sides give the same results in every RUN" + figures;
  if (verdict.agrees() && !verdict.unheeded.empty())
    return "no mismatch: " + why + figures + "; but that proves little, since the shader has " + verdict.unheeded;
  if (verdict.agrees()) return "no mismatch: " + why + figures;
  if (input.line != 0)
    return fmt::format("a RUN could not be compared, and no other shows a mismatch: line {}: {}", input.line, why);
  if (!input.stage.empty())
    return fmt::format("the {} stage could not be compared, and no other shows a mismatch: {}", input.stage, why);
  if (verdict.kind == MismatchVerdict::Kind::Unsteady) return why;
  if (verdict.failure != Failure::Kind::Undefined)
    return (verdict.differs() ? "no mismatch: " : "nothing could be compared: ") + why;
  if (input.needs_sure_fault) return why;
  return fmt::format("the results cannot be trusted, since the shader has {} (--allow-undefined {})", why,
                     input.has_two_devices ? "compares them all the same" : "needs a device on both sides");
}

// Each side's device, with the variables that tell it from the other.
std::pair<std::string, std::string> configurations(const workflow::Mismatch& mismatch) {
  const std::vector<std::string>& variables = mismatch.settings.other_variables;
  const bool is_one_device = mismatch.first_device == mismatch.second_device;
  // Where the reporter keeps a driver says no more than the driver's name.
  if (is_one_device ? variables.empty() : std::ranges::all_of(variables, locates_driver))
    return {mismatch.first_device, mismatch.second_device};
  const std::string settings = on_one_line(fmt::format("{}", fmt::join(variables, " ")));
  return {mismatch.first_device + (is_one_device ? ", without " + settings : ""),
          mismatch.second_device + ", with " + settings};
}

std::string announcement(const workflow::Mismatch& input) {
  std::string names =
      input.first_device + (input.settings.other_device ? " against " + configurations(input).second : "");
  if (input.method == oracle::Plan::Method::OnReference) names = "the reference interpreter";
  return fmt::format(
      "Running on {}.\n{}Mismatch: {}.\n{}", names,
      input.settings.has_found_data ? "The seeded data does not show it, but data that was searched for does.\n" : "",
      explanation(input.verdict), judgement(input));
}

}  // namespace

std::string explanation(const MismatchVerdict& verdict) {
  using Kind = MismatchVerdict::Kind;
  const std::string& detail = verdict.detail;
  switch (verdict.kind) {
    case Kind::OtherInterface:
      return "the command translates through another language, and the interfaces differ: " + detail;
    case Kind::EndlessOutput:
      return "the command's output has an endless loop: " + detail;
    case Kind::SecondFailed:
      return "the second run failed: " + detail;
    case Kind::LeftOpen:
      return "Vulkan leaves the results open: " + (verdict.doubt == oracle::Doubt::None ? detail : doubt_text(verdict));
    case Kind::Unsteady:
      return "the shader disagrees with itself from run to run: " + detail;
    case Kind::Unchanged:
      return "the command leaves the module as it is";
    case Kind::Same:
      return "both runs give the same results";
    case Kind::Close:
      return "the results differ only as far as Vulkan or the tolerance allows";
    case Kind::BothAllowed:
      return detail + ", and Vulkan allows both" + (verdict.remark.empty() ? "" : ": " + verdict.remark);
    case Kind::OtherFault:
      return "the fault lies elsewhere than in the input";
    case Kind::UndefinedOutput:
      return "the command's output has " + detail;
    default:
      return detail;
  }
}

std::string extent_text(const exec::Extent& extent) {
  std::string unchanged = counted(extent.unchanged, "module") + " that the command left unchanged";
  if (extent.data_sets == 0) return unchanged;
  std::vector<std::string> parts;
  if (extent.blocks > 0)
    parts.push_back(fmt::format("{} of {} reached", extent.blocks_reached, counted(extent.blocks, "block")));
  if (extent.draws) parts.push_back(counted(extent.pixels, "pixel") + " drawn");
  parts.push_back(counted(extent.decided, "number") + (extent.blocks > 0 ? " decided" : " changed"));
  if (extent.undecided > 0) parts.push_back(counted(extent.undecided, "number") + " undecided");
  return fmt::format("{}, on {} of data{}", fmt::join(parts, ", "), counted(extent.data_sets, "set"),
                     extent.unchanged > 0 ? "; and " + unchanged : "");
}

std::string judgement(const workflow::Mismatch& mismatch) {
  using Second = oracle::Blame::Second;
  const oracle::Blame& blame = mismatch.verdict.blame;
  if (!blame.any()) return "The reference cannot tell which side is wrong: " + doubt_text(mismatch.verdict) + ".";
  auto [first, second] = configurations(mismatch);
  if (mismatch.settings.command) second += ", on the command's output";
  if (blame.includes_command()) {
    std::vector<std::string> suspects = {"the command"};
    if (blame.or_glslang) suspects.push_back("the built-in " + io::compiler_version() + " that compiles its output");
    if (blame.second == Second::CommandOrDevice) suspects.push_back(second);
    second = fmt::format("{}{}", suspects.size() > 1 ? "either " : "", fmt::join(suspects, " or "));
  }
  if (!blame.first) return "Wrong: " + second;
  return "Wrong: " + first + (blame.second == Second::Right ? "" : "; and " + second);
}

workflow::MismatchEvents mismatch_events(const workflow::Events& said) {
  using workflow::Mismatch, workflow::MismatchEvents;
  const auto& note = said.on_note;
  MismatchEvents events{reason_for};
  events.on_run_chosen = [note](size_t line) {
    note(fmt::format("The first mismatch is in the RUN on line {}.", line));
  };
  events.on_input = [note](const Mismatch& input) { note(announcement(input)); };
  events.on_enough = [note](MismatchEvents::Enough enough) {
    note(enough == MismatchEvents::Enough::OnePixel ? "One pixel is enough: run the result with --size 1."
                                                    : "One workgroup is enough: run the result without --groups.");
  };
  events.on_result = [note, warn = said.on_warning](const Mismatch& result, bool is_newly_blamed) {
    if (!result.verdict.differs())
      return warn("the last check finds no fault in the result: " + explanation(result.verdict));
    note("In the result, " + explanation(result.verdict) + ".");
    if (is_newly_blamed) note(judgement(result));
    if (result.verdict.has_undefined_value)
      note("The result still leaves an undefined value in another number, which is not compared.");
  };
  events.on_device_tried = [note, warn = said.on_warning](const std::string& device,
                                                          const Result<MismatchVerdict>& verdict) {
    if (verdict && verdict->differs()) return note("Confirmed on " + device + ".");
    warn(fmt::format("only the reference shows the mismatch in the result; on {}, {}", device,
                     verdict ? explanation(*verdict) : verdict.error().message));
  };
  return events;
}

}  // namespace spvshrink::report
