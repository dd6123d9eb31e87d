#include "workflow/subjects/mismatch_script.h"

#include <fmt/core.h>

#include <algorithm>

#include "amber/container.h"
#include "amber/runner.h"
#include "oracle/script_test.h"
#include "reflect/entry_points.h"

namespace spvshrink::workflow {
namespace {

using oracle::MismatchTest, oracle::MismatchVerdict;

// The guard takes every binding for a memory of its own.
bool has_overlapping_windows(const exec::Inputs& inputs) {
  for (const auto& [slot, window] : inputs.windows)
    for (const auto& [other_slot, other] : inputs.windows)
      if (slot != other_slot && window.buffer == other.buffer && window.offset <= other.offset &&
          other.offset - window.offset < inputs.buffers.at(slot).size())
        return true;
  return false;
}

bool is_vertex_stage(const exec::Stage& stage) {
  const ir::Context module(*ir::parse(stage.words));
  const Result<ir::Index> entry = reflect::select_entry_point(module, stage.entry);
  return entry && ir::EntryPoint(module[*entry]).model() == exec::Model::Vertex;
}

// The triangles stay as they are, and the picture has one pixel, which starts as its first did.
exec::Inputs with_one_pixel(exec::Inputs inputs) {
  inputs.size = {1, 1};
  for (auto& [slot, shape] : inputs.images) {
    if (slot.set != exec::kAttachmentSet) continue;
    shape.extent = {1, 1, 1};
    inputs.buffers.at(slot).resize(shape.format.size());
  }
  return inputs;
}

// The job's last stage, with its buffers and images but on seeded attributes, and with its outputs captured.
exec::Job vertices_alone(const exec::Job& job) {
  exec::Job alone{{job.stages.back()}, job.inputs};
  alone.inputs.draw.reset();
  const auto belongs_to_draw = [](const auto& entry) { return entry.first.set >= exec::kAttributeSet; };
  std::erase_if(alone.inputs.buffers, belongs_to_draw);
  std::erase_if(alone.inputs.images, belongs_to_draw);
  return alone;
}

class RunChooser {
 public:
  RunChooser(const Task& task, MismatchTest::Settings settings) : task_(task), test_(std::move(settings)) {}

  MismatchTest& test() { return test_; }
  const std::optional<ir::Words>& chosen() const { return chosen_; }
  const std::optional<Error>& error() const { return error_; }

  // Whether to go on with the script.
  bool examine(size_t line, exec::Job job) {
    if (has_overlapping_windows(job.inputs)) {
      doubt_ = {fmt::format("line {}: two descriptors overlap in one buffer", line), "", Refusal::Cause::Unsupported};
      return true;
    }
    job.inputs.windows.clear();
    const bool has_two_stages = job.stages.size() > 1;
    if (has_two_stages && is_vertex_stage(job.stages.front())) std::swap(job.stages.front(), job.stages.back());
    const bool has_command = test_.settings().command.has_value();
    std::vector<exec::Job> choices = {job};
    if (job.inputs.draw) choices.insert(choices.begin(), {job.stages, with_one_pixel(job.inputs)});
    const size_t first_whole = choices.size() - 1;
    if (has_two_stages && has_command) choices.push_back({{job.stages.back(), job.stages.front()}, job.inputs});

    for (size_t at = 0; at < choices.size(); ++at) {
      const std::optional<MismatchVerdict> verdict = choose(choices[at]);
      if (!verdict) return false;
      if (!verdict->differs() && at >= first_whole) note_agreement(line, *verdict);
      if (!verdict->differs()) continue;
      task_.events.on_note(fmt::format("The first mismatch is in the RUN on line {}.", line));
      // The picture does not tell which stage a driver gets wrong.
      const std::optional<MismatchVerdict> alone =
          has_two_stages && !has_command ? choose(vertices_alone(job)) : verdict;
      if (alone && !alone->differs()) choose(choices[at]);
      return false;
    }
    return true;
  }

  Refusal refusal(const std::optional<amber::Problem>& problem) const {
    using Kind = amber::Problem::Kind;
    if (problem)
      return {problem->what(), "",
              problem->kind == Kind::Unsupported  ? Refusal::Cause::Unsupported
              : problem->kind == Kind::DeviceLost ? Refusal::Cause::DeviceLost
              : problem->kind == Kind::Undefined  ? Refusal::Cause::Undefined
                                                  : Refusal::Cause::Inconclusive};
    if (doubt_)
      return {"a RUN could not be compared, and no other shows a mismatch: " + doubt_->reason, doubt_->output,
              doubt_->cause};
    if (agreements_ == 0) return {"nothing could be compared: the script has no RUN", "", Refusal::Cause::Inconclusive};
    return {"no mismatch: both sides give the same results in every RUN"};
  }

 private:
  // Makes the job's first stage the shader under test. Nothing after an error or a stop.
  std::optional<MismatchVerdict> choose(const exec::Job& job) {
    const exec::Stage& stage = job.stages.front();
    MismatchTest::Settings& settings = test_.settings();
    settings.entry = stage.entry;
    settings.spec = stage.spec;
    settings.partners.assign(job.stages.begin() + 1, job.stages.end());
    settings.inputs = job.inputs;
    const Result<MismatchVerdict> verdict = test_.examine({stage.words, 0, task_.options.stop});
    if (!verdict) error_ = verdict.error();
    chosen_ = verdict && verdict->differs() ? std::optional(stage.words) : std::nullopt;
    return verdict && !task_.options.stop.stop_requested() ? std::optional(*verdict) : std::nullopt;
  }

  void note_agreement(size_t line, const MismatchVerdict& verdict) {
    if (verdict.kind == MismatchVerdict::Kind::Agree) ++agreements_;
    if (verdict.kind == MismatchVerdict::Kind::Agree || doubt_) return;
    doubt_ = {fmt::format("line {}: {}", line, verdict.explanation), verdict.command_output,
              verdict.failure == exec::Verdict::Undefined     ? Refusal::Cause::Undefined
              : verdict.failure == exec::Verdict::Unsupported ? Refusal::Cause::Unsupported
                                                              : Refusal::Cause::Inconclusive};
  }

  const Task& task_;
  MismatchTest test_;
  std::optional<ir::Words> chosen_;
  std::optional<Error> error_;
  std::optional<Refusal> doubt_;
  size_t agreements_ = 0;
};

}  // namespace

Result<std::optional<Refusal>> take_first_mismatch(Task& task, MismatchTest::Settings& settings,
                                                   const amber::CompileOptions& options) {
  RunChooser chooser(task, settings);
  amber::RunOptions run{
      .compile = options,
      .inputs = settings.inputs,
      .checks_expectations = false,
      .on_run = [&](size_t line, const exec::Job& job, const exec::Outcome&) { return chooser.examine(line, job); }};
  run.inputs.timeout = std::chrono::duration<double>(settings.limits.seconds.value_or(oracle::kFirstRunTimeout));
  const oracle::Executors all = chooser.test().executors();
  exec::Executor& executor =
      settings.needs_device || settings.other_device || all.first.start(task.options.stop) ? all.first : all.reference;
  const Result<amber::RunReport> report = amber::run_script(task.input.script->source(), executor, run);
  if (!report || chooser.error()) return report ? *chooser.error() : report.error();
  if (!chooser.chosen()) return std::optional(chooser.refusal(report->problem));

  settings = chooser.test().settings();
  task.input = {*ir::parse(*chooser.chosen()), *chooser.chosen()};
  if (!task.options.validation) return std::optional<Refusal>();
  Result<ir::Admission> admitted = ir::admit_input(task.input.words, *task.options.validation);
  if (!admitted) return admitted.error();
  task.options.validation = admitted->rules_for_candidates();
  task.input.admission = *std::move(admitted);
  return std::optional<Refusal>();
}

}  // namespace spvshrink::workflow
