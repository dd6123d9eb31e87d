#include "workflow/subjects/readable_forms.h"

#include <map>

namespace spvshrink::workflow {
namespace {

// Tests the modules that a reader would get, each once.
class FormTester {
 public:
  FormTester(const Task& task, Subject& subject, const ir::Words& result)
      : task_(task), subject_(subject), result_(result), verdicts_{{result, true}} {}

  ReadableForms::Assembly best_assembly() {
    using Assembly = ReadableForms::Assembly;
    const uint32_t version = result_[1];
    const Result<std::string> named = ir::disassemble(result_, {.friendly_names = true});
    if (named && shows(ir::assemble(*named, version, ir::NumericIds::Renumber)) && shows(ir::assemble(*named, version)))
      return Assembly::Named;
    const Result<std::string> numbered = ir::disassemble(result_);
    return numbered && shows(ir::assemble(*numbered, version)) ? Assembly::NeedsIds : Assembly::NeedsBinary;
  }

  std::string fault_of(const Glsl& glsl) const {
    if (!glsl.compiled) return glsl.compiled.error().message;
    const std::optional<ir::ValidatorOptions>& rules = task_.options.validation;
    const ir::Validation valid = rules ? ir::validate(*glsl.compiled, *rules, task_.options.stop) : ir::Validation();
    return valid ? "" : "it compiles to an invalid module: " + valid.error().message;
  }

  bool shows(const Result<ir::Words>& words) {
    if (!words || !status_) return false;
    const auto [verdict, is_new] = verdicts_.try_emplace(*words, false);
    if (!is_new) return verdict->second;
    ++calls_;
    const Result<bool> shown = subject_.test({ir::Case(*words), 0, task_.options.stop});
    if (!shown) status_ = shown.error();
    return verdict->second = shown && *shown;
  }

  size_t calls() const { return calls_; }
  const Status& status() const { return status_; }

 private:
  const Task& task_;
  Subject& subject_;
  const ir::Words& result_;
  std::map<ir::Words, bool> verdicts_;
  size_t calls_ = 0;
  Status status_;
};

bool is_wholly_valid(const Task& task, const ir::Words& result) {
  if (task.options.validation && !task.options.validation->skip_debug_info) return true;
  ir::ValidatorOptions rules = task.options.validation.value_or(task.rules_for_faults);
  rules.skip_debug_info = false;
  return static_cast<bool>(ir::validate(result, rules, task.options.stop));
}

}  // namespace

Result<ReadableForms> check_forms(const Task& task, Subject& subject, const Outcome& outcome, bool with_assembly,
                                  const GlslWriter& write_glsl) {
  ReadableForms forms;
  if (!outcome.reduction || !outcome.reduction->result.is_module()) return forms;
  const ir::Words& result = outcome.reduction->result.words();
  const std::stop_token& stop = task.options.stop;
  FormTester tester(task, subject, result);
  // A flaky test cannot tell that ids matter.
  if (with_assembly && !outcome.result_is_flaky && !stop.stop_requested()) forms.assembly = tester.best_assembly();
  if (write_glsl) {
    const Result<Glsl> glsl =
        write_glsl(result, task.options.validation ? task.options.validation->target_env : "", stop);
    forms.glsl = glsl ? Result<std::string>(glsl->text) : glsl.error();
    if (glsl) forms.glsl_fault = tester.fault_of(*glsl);
    forms.glsl_shows_failure = glsl && forms.glsl_fault.empty() && tester.shows(glsl->compiled);
  }
  if (stop.stop_requested()) forms = {.glsl = Error{"the run was stopped"}};
  forms.is_valid = !outcome.environment.empty() && is_wholly_valid(task, result);
  forms.calls = tester.calls();
  return tester.status() ? Result<ReadableForms>(std::move(forms)) : tester.status().error();
}

}  // namespace spvshrink::workflow
