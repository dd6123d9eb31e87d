#include "oracle/mismatch/plan.h"

#include "exec/pipeline/lone_stage.h"

namespace spvshrink::oracle {
namespace {

constexpr double kDefaultTolerance = 1e-4;
// Beyond this the reference is not waited for, unless it is one of the sides.
constexpr uint64_t kStepsForAdvice = 30 * kStepsInASecond;

Standard standard_for_input(const MismatchSettings& settings, bool has_two_devices) {
  Standard standard{
      settings.tolerance.value_or(0), settings.tolerance.value_or(kDefaultTolerance), {Doubt::BeyondReference}};
  if (settings.allow_undefined) standard.doubts.insert(Doubt::Undefined);
  if (settings.compares_undecided()) standard.doubts.insert(Doubt::Undecided);
  if (has_two_devices && !settings.needs_sure_fault) standard.doubts.insert(Doubt::SubgroupSizes);
  if (has_two_devices) standard.steps = kStepsForAdvice;
  standard.trusts_shader = settings.trusts_shader;
  return standard;
}

}  // namespace

Result<Plan> Plan::derive(Comparison& input, const MismatchSettings& settings, const std::stop_token& cancel) {
  const Executors& all = input.executors();
  const bool is_kept = settings.keeps_device && !all.first.description().empty();
  const Status opened = is_kept ? Status() : all.first.start(cancel);
  if (!opened && (settings.needs_device || &all.first != &all.second)) return opened.error();
  Plan plan;
  plan.has_device_ = opened && !(all.first.is_reference() && all.second.is_reference());
  if (input.has_command() && !settings.needs_device && exec::is_lone_stage(input.job().stages.front()))
    plan.has_device_ = false;
  plan.standard_ = standard_for_input(settings, opened && all.are_devices());
  MismatchVerdict& verdict = plan.on_input_;
  if (const auto objection = settings.needs_sure_fault ? input.objection(plan.standard_) : std::nullopt) {
    verdict = *objection;
    return plan;
  }

  if (input.has_command()) {
    // What the reference cannot decide is better compared on a device.
    Standard standard = plan.standard_;
    if (plan.has_device_) standard.doubts.erase(Doubt::Undecided);
    verdict = input.on_reference(standard);
    if (verdict.differs() || !plan.has_device_) plan.method_ = Method::OnReference;
    if (!opened && verdict.failure == Failure::Kind::Unsupported)
      verdict.detail += "; and there is no device: " + opened.error().message;
  }
  if (plan.method_ != Method::OnReference) {
    const MismatchVerdict of_reference = std::exchange(verdict, input.on_devices(plan.standard_));
    if (verdict.agrees() && of_reference.failure == Failure::Kind::Undefined) verdict.unheeded = of_reference.detail;
  }
  // A driver may do anything with undefined behaviour, so its failure then says nothing.
  if (verdict.failure == Failure::Kind::Lost && plan.method_ != Method::OnReference && !settings.allow_undefined)
    if (const auto objection = input.objection(plan.standard_);
        objection && objection->failure == Failure::Kind::Undefined)
      verdict = *objection;
  if (verdict.differs()) {
    // A gross fault must not shrink into a slight one.
    Plan coarse = plan;
    coarse.standard_.tolerance = plan.standard_.blind_tolerance;
    coarse.on_input_ = coarse.compare(input);
    if (coarse.on_input_.differs()) plan = std::move(coarse);
  }
  if (input.error()) return *input.error();

  plan.subgroup_size_ = input.subgroup_size();
  if (verdict.doubt != Doubt::None && plan.method_ == Method::OnDevices) plan.method_ = Method::Blind;
  Standard& standard = plan.standard_;
  standard.doubts = {verdict.doubt};
  if (verdict.doubt == Doubt::Undefined) standard.doubts.insert(Doubt::BeyondReference);
  const auto [on_shader, on_output] = input.steps_taken();
  standard.steps = kAFewTimes * on_shader + (plan.method_ == Method::Blind ? kStepsInASecond : kSpareSteps);
  standard.spare_output_steps = kAFewTimes * on_output + kSpareSteps;
  standard.allows_undefined_values = verdict.has_undefined_value || verdict.doubt != Doubt::None;
  standard.is_patient = false;
  standard.watches_clock = false;
  return plan;
}

Plan Plan::patient() const {
  Plan plan = *this;
  plan.standard_.is_patient = true;
  return plan;
}

MismatchVerdict Plan::compare(Comparison& comparison) const {
  if (method_ == Method::OnReference) return comparison.on_reference(standard_);
  if (subgroup_size_ == 0) return comparison.on_devices(standard_);
  // A driver's compiler is the slow part, so whatever the reference rules out never gets there.
  if (std::optional<MismatchVerdict> objection = comparison.objection(standard_, subgroup_size_)) return *objection;
  if (on_input_.blame.second == Blame::Second::Command)
    if (MismatchVerdict verdict = comparison.on_reference(standard_, subgroup_size_); !verdict.differs())
      return verdict;
  return comparison.on_devices(standard_);
}

Result<MismatchVerdict> Plan::judge(Comparison& candidate) const {
  MismatchVerdict verdict = compare(candidate);
  if (candidate.error()) return *candidate.error();
  // Where the input left it open who is wrong, a candidate may settle it.
  const bool is_same_fault = verdict.kind == on_input_.kind && verdict.undefined_at == on_input_.undefined_at &&
                             (verdict.blame == on_input_.blame || on_input_.doubt != Doubt::None);
  return verdict.differs() && !is_same_fault ? MismatchVerdict{MismatchVerdict::Kind::OtherFault} : verdict;
}

}  // namespace spvshrink::oracle
