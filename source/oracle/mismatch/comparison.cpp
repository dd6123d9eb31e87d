#include "oracle/mismatch/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "exec/pipeline/output_capture.h"
#include "exec/results.h"

namespace spvshrink::oracle {
namespace {

using Kind = MismatchVerdict::Kind;

MismatchVerdict ended_by(const exec::Outcome& failed, const std::string& prefix = "") {
  return {Kind::NotCompared, prefix + failed.reason, failed.verdict, failed.timed_out};
}

// Undefined behaviour is the input's only on the first side.
MismatchVerdict ended_by_second(const exec::Outcome& failed) {
  MismatchVerdict verdict = ended_by(failed, "the second run failed: ");
  if (failed.verdict == exec::Verdict::Undefined) verdict.failure = exec::Verdict::Failed;
  return verdict;
}

MismatchVerdict verdict_on(const exec::Outcome& a, const exec::Outcome& b, double tolerance) {
  if (std::optional<std::string> difference = exec::first_difference(a, b, tolerance))
    return {Kind::Differ, *std::move(difference)};
  const auto has_other_bytes = [&](const exec::Memory& memory) {
    const auto other = std::ranges::find(b.memories, memory.slot, &exec::Memory::slot);
    return memory.after != (other != b.memories.end() ? other->after : memory.before);
  };
  if (std::ranges::none_of(a.memories, has_other_bytes)) return {Kind::Agree, "both runs give the same results"};
  return {Kind::Agree, "the results differ only as far as Vulkan or the tolerance allows"};
}

template <typename Compare>
Result<MismatchVerdict> catching_errors(Compare compare) {
  try {
    return compare();
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

exec::Outcome Comparison::run(exec::Executor& executor, Module module, exec::Inputs inputs,
                              const exec::Outcome* earlier) const {
  exec::Job job = job_;
  job.inputs = earlier != nullptr ? exec::with_contents_of(*earlier, std::move(inputs)) : std::move(inputs);
  if (module == Module::Transformed && transformed_) job.stages.front() = *transformed_;
  if (cancel_.stop_requested()) return {exec::Verdict::Failed, "stopped"};
  Result<exec::Outcome> outcome = executor.run(job, cancel_);
  if (!outcome) throw Error(outcome.error());
  return *std::move(outcome);
}

const exec::Outcome& Comparison::expected(Module module, uint32_t subgroup_size, const ComparisonRules& rules) {
  if (!transformed_) module = Module::Original;
  if (subgroup_size == 0) subgroup_size = job_.inputs.subgroup_size;
  if (const auto known = expected_.find({module, subgroup_size}); known != expected_.end()) return known->second;
  exec::Inputs inputs = job_.inputs;
  inputs.subgroup_size = subgroup_size;
  inputs.validate = true;  // Whatever a driver is given, the reference takes only valid modules.
  inputs.timeout = std::min(inputs.timeout, std::chrono::duration<double>(rules.reference_seconds));
  const exec::Outcome* earlier =
      module == Module::Original ? nullptr : &expected(Module::Original, subgroup_size, rules);
  return expected_[{module, subgroup_size}] = run(executors_.reference, module, std::move(inputs), earlier);
}

// A side that is the reference takes the subgroup size of the other.
const exec::Outcome& Comparison::first_side(const ComparisonRules& rules) {
  if (executors_.first.is_reference())
    return expected(Module::Original, second_ ? second_->subgroup_size : rules.subgroup_size, rules);
  if (!first_) first_ = run(executors_.first, Module::Original, job_.inputs, nullptr);
  return *first_;
}

const exec::Outcome& Comparison::second_side(const ComparisonRules& rules) {
  const exec::Outcome& first = first_side(rules);
  if (executors_.second.is_reference()) return expected(Module::Transformed, first.subgroup_size, rules);
  if (!second_) second_ = run(executors_.second, Module::Transformed, job_.inputs, &first);
  return *second_;
}

MismatchRuns Comparison::runs(const ComparisonRules& rules) {
  if (first_ || second_) return {job_, transformed_, first_side(rules), second_side(rules)};
  return {job_, transformed_, expected(Module::Original, rules.subgroup_size, rules),
          expected(Module::Transformed, rules.subgroup_size, rules)};
}

std::optional<uint32_t> Comparison::subgroup_size() const {
  const std::optional<exec::Outcome>& device = first_ ? first_ : second_;
  return device ? std::optional(device->subgroup_size) : std::nullopt;
}

bool Comparison::any_expected(Module module, exec::Verdict verdict) const {
  return std::ranges::any_of(
      expected_, [&](const auto& run) { return run.first.first == module && run.second.verdict == verdict; });
}

bool Comparison::reference_gave_up(bool also_on_undefined) const {
  return any_expected(Module::Original, exec::Verdict::Lost) ||
         (also_on_undefined && any_expected(Module::Original, exec::Verdict::Undefined));
}

bool Comparison::output_is_undefined() const { return any_expected(Module::Transformed, exec::Verdict::Undefined); }

MismatchVerdict Comparison::compare_expected(uint32_t subgroup_size, const ComparisonRules& rules) {
  const exec::Outcome& before = expected(Module::Original, subgroup_size, rules);
  if (!before.done()) return ended_by(before);
  const exec::Outcome& after = expected(Module::Transformed, subgroup_size, rules);
  MismatchVerdict verdict = ended_by_second(after);
  if (after.verdict == exec::Verdict::Undefined) {
    verdict = {rules.counts_undefined_output ? Kind::Differ : Kind::NotCompared,
               "the command's output has " + after.reason};
    verdict.is_undefined_output = true;
  } else if (after.done()) {
    // To leave an output unwritten is no fault of a shader, but it is one of a command that drops the store.
    verdict = verdict_on(before, exec::with_unwritten_outputs_at_zero(after), rules.tolerance);
  }
  if (const std::string& why = before.indecision.empty() ? after.indecision : before.indecision;
      verdict.kind == Kind::Agree && !why.empty())
    verdict = {Kind::NotCompared, "Vulkan leaves the results open: " + why};
  if (verdict.differs()) verdict.blame.second = Blame::Second::Command;
  verdict.ran_clean = true;
  return verdict;
}

Result<MismatchVerdict> Comparison::on_reference(const ComparisonRules& rules) {
  return catching_errors([&] { return compare_expected(rules.subgroup_size, rules); });
}

Result<MismatchVerdict> Comparison::on_devices(const ComparisonRules& rules) {
  return catching_errors([&] {
    // A driver's compiler is the slow part, so whatever the reference rules out never gets there.
    if (rules.asks_reference && rules.subgroup_size != 0) {
      const exec::Outcome& right = expected(Module::Original, rules.subgroup_size, rules);
      if (!right.done() && (right.verdict == exec::Verdict::Undefined || rules.kept.any())) return ended_by(right);
      if (rules.kept.second == Blame::Second::Command) {
        ComparisonRules strict = rules;
        strict.counts_undefined_output = true;
        if (MismatchVerdict verdict = compare_expected(rules.subgroup_size, strict); !verdict.differs()) return verdict;
      }
    }
    MismatchVerdict verdict = compare_sides(rules);
    if (verdict.differs() && rules.kept.any() && verdict.blame != rules.kept)
      verdict = {Kind::Agree, "the fault lies elsewhere than in the input"};
    return verdict;
  });
}

MismatchVerdict Comparison::compare_sides(const ComparisonRules& rules) {
  if (!first_side(rules).done()) return ended_by(first_side(rules));
  const exec::Outcome& second = second_side(rules);
  if (!second.done() && !transformed_ && executors_.second.is_reference()) return ended_by(second);
  if (!second.done()) return ended_by_second(second);
  const exec::Outcome& first = first_side(rules);
  if (!first.done()) return ended_by(first);

  MismatchVerdict verdict = verdict_on(first, second, rules.tolerance);
  if (const std::string& why = first.indecision.empty() ? second.indecision : first.indecision; !why.empty())
    return {Kind::NotCompared, "Vulkan leaves the results open: " + why};
  if (!verdict.differs()) return verdict;
  if (rules.asks_reference) verdict = assign_blame(std::move(verdict), rules);
  if (verdict.kind == Kind::Agree || verdict.blame.any()) return verdict;

  // With no ranges to go by, rounding must not pass for a fault.
  MismatchVerdict gross = verdict_on(first, second, rules.blind_tolerance);
  if (!gross.differs()) return gross;
  if (verdict.differs()) verdict.explanation = gross.explanation;
  return verdict;
}

MismatchVerdict Comparison::assign_blame(MismatchVerdict difference, const ComparisonRules& rules) {
  const exec::Outcome& first = first_side(rules);
  const exec::Outcome& second = second_side(rules);
  const exec::Outcome& for_first = expected(Module::Original, first.subgroup_size, rules);
  const exec::Outcome& for_second = expected(Module::Original, second.subgroup_size, rules);
  for (const exec::Outcome* right : {&for_first, &for_second}) {
    if (right->done()) continue;
    if (right->verdict == exec::Verdict::Undefined && !rules.allows_undefined) return ended_by(*right);
    difference.doubt =
        right->verdict == exec::Verdict::Undefined ? "the shader has undefined behaviour" : right->reason;
    return difference;
  }

  difference.ran_clean = true;
  const auto left_open = [&](std::string doubt) -> MismatchVerdict {
    if (!rules.counts_subgroup_differences) return {Kind::NotCompared, "Vulkan leaves the results open: " + doubt};
    difference.doubt = std::move(doubt);
    return difference;
  };
  if (for_first.guessed_subgroups || for_second.guessed_subgroups)
    return left_open("a device may divide the workgroup's rows into subgroups in its own way");
  difference.blame.first = exec::first_difference(for_first, first, rules.tolerance).has_value();
  if (exec::first_difference(for_second, second, rules.tolerance)) difference.blame.second = blame_second(rules);
  if (difference.blame.any()) return difference;
  if (exec::first_difference(for_first, for_second, rules.tolerance))
    return left_open(
        fmt::format("each is right for its own subgroup size, {} and {}", first.subgroup_size, second.subgroup_size));
  return {Kind::Agree, difference.explanation + ", and Vulkan allows both" +
                           (for_first.indecision.empty() ? "" : ": " + for_first.indecision)};
}

Blame::Second Comparison::blame_second(const ComparisonRules& rules) {
  if (!transformed_) return Blame::Second::Device;
  ComparisonRules strict = rules;
  strict.counts_undefined_output = true;
  const MismatchVerdict of_command = compare_expected(second_side(rules).subgroup_size, strict);
  if (of_command.differs()) return Blame::Second::Command;
  // The command may have used up a freedom in another way than the reference can follow.
  const exec::Outcome& right = expected(Module::Transformed, second_side(rules).subgroup_size, rules);
  const bool device_is_wrong = right.done() && exec::first_difference(right, second_side(rules), rules.tolerance);
  return device_is_wrong ? Blame::Second::Device : Blame::Second::CommandOrDevice;
}

}  // namespace spvshrink::oracle
