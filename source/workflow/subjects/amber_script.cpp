#include "workflow/subjects/amber_script.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "ir/editor.h"
#include "support/files.h"

namespace spvshrink::workflow {
namespace {

// Its entry points do nothing, and all else is as it was.
ir::Words emptied(ir::WordSpan words) {
  const ir::Context module(*ir::parse(words));
  ir::Editor editor(module);
  for (const ir::Index entry : module.entry_points()) {
    const ir::FunctionId function = module.function_named(ir::EntryPoint(module[entry]).function());
    if (!function.valid() || module.function(function).blocks.empty()) continue;
    const ir::Index label = module.block(module.function(function).blocks.first).all.first;
    const ir::Index end(module.function(function).all.limit - 1);
    if (editor.removed(label.next())) continue;
    editor.remove({label.next(), end});
    editor.insert_before(end, ir::statement(ir::Op::OpReturn));
  }
  return ir::serialize(editor.finish());
}

void add_statistics(reduce::Statistics& all, const reduce::Statistics& part, size_t other_instructions) {
  for (const reduce::SizeAtTime& point : part.history)
    if (all.history.empty() || point.instructions + other_instructions != all.history.back().instructions)
      all.history.push_back(
          {all.seconds + point.seconds, all.calls + point.calls, point.instructions + other_instructions});
  all.calls += part.calls;
  all.speculative_calls += part.speculative_calls;
  all.validations += part.validations;
  all.seconds += part.seconds;
  all.test_seconds += part.test_seconds;
  all.validator_seconds += part.validator_seconds;
  for (const reduce::FinderStatistics& finder : part.finders) {
    auto known = std::find_if(all.finders.begin(), all.finders.end(),
                              [&](const auto& each) { return each.name == finder.name; });
    if (known == all.finders.end()) known = all.finders.insert(known, {finder.name});
    known->calls += finder.calls;
    known->successes += finder.successes;
    known->instructions_removed += finder.instructions_removed;
    known->invalid += finder.invalid;
  }
}

class ScriptShrinker {
 public:
  ScriptShrinker(Task& task, const SubjectMaker& make_subject)
      : task_(task), script_(*task.input.script), make_subject_(make_subject) {}

  Result<Outcome> shrink_all() {
    for (const std::string& reason : script_.left_out()) task_.events.on_warning("a shader stays as it is: " + reason);
    admit_shaders();
    if (turns_.empty()) return Outcome{Refusal{"the script has no shader that can be shrunk"}};
    // A shader that has shrunk is as small as it gets until another does.
    for (size_t turn = 0, settled = 0; settled < turns_.size(); ++turn) {
      const Result<bool> shrank = take_turn(turns_[turn % turns_.size()]);
      if (!shrank) return shrank.error();
      if (!is_confirmed_) return Outcome{whole_.refusal};
      if (reduction().ending != reduce::Ending::Minimal || whole_.result_is_flaky) break;
      settled = *shrank ? 1 : settled + 1;
    }
    reduction().words = script_.all_words();
    if (whole_.result_is_flaky)
      task_.events.on_warning("the test is flaky: it did not hold on a script that it had accepted");
    Status status = task_.events.on_search_end(reduction().words);
    if (status) status = task_.events.on_checked(whole_);
    return status ? Result<Outcome>(std::move(whole_)) : status.error();
  }

 private:
  struct Turn {
    size_t shader = 0;
    std::optional<ir::ValidatorOptions> rules;
    bool is_given_up = false;
  };

  reduce::Reduction& reduction() { return *whole_.reduction; }
  const amber::Container::Shader& shader_of(const Turn& turn) const { return script_.shaders()[turn.shader]; }

  // The largest goes first, since it slows every run the most.
  void admit_shaders() {
    for (size_t number = 0; number < script_.shaders().size(); ++number) {
      const amber::Container::Shader& shader = script_.shaders()[number];
      const std::optional<ir::ValidatorOptions>& rules = task_.options.validation;
      const Result<ir::Admission> admitted = rules ? ir::admit_input(shader.words, *rules) : ir::Admission();
      if (admitted) turns_.push_back({number, rules ? std::optional(admitted->rules_for_candidates()) : std::nullopt});
      if (!admitted)
        task_.events.on_warning(fmt::format("the shader {} stays as it is: {}", shader.name, admitted.error().message));
    }
    std::stable_sort(turns_.begin(), turns_.end(), [&](const Turn& a, const Turn& b) {
      return shader_of(a).words.size() > shader_of(b).words.size();
    });
  }

  // Each subject says much the same.
  std::function<void(std::string_view)> only_new(const std::function<void(std::string_view)>& say) {
    return [this, &say](std::string_view text) {
      const std::scoped_lock lock(mutex_);
      if (said_.emplace(text).second) say(text);
    };
  }

  // The words are not those of the turn's shader, so the subject's test gets `text` in their place.
  Result<bool> accepts(Subject& subject, const Result<std::string>& text, ir::WordSpan words) {
    if (!text) return text.error();
    fixed_text_ = *text;
    ++whole_.check_calls;
    Result<bool> verdict = subject.test({words, 0, task_.options.stop});
    fixed_text_.reset();
    return verdict;
  }

  Status on_first_confirmed(Subject& subject, ir::WordSpan words) {
    is_confirmed_ = true;
    if (Status told = task_.events.on_confirmed(); !told) return told;
    std::map<size_t, ir::Words> empty;
    for (const Turn& turn : turns_) empty[turn.shader] = emptied(shader_of(turn).words);
    const Result<bool> accepted =
        task_.scrutiny == Scrutiny::None ? false : accepts(subject, script_.text_with(empty), words);
    if (!accepted) return accepted.error();
    whole_.accepts_empty_shader = *accepted;
    if (*accepted)
      task_.events.on_warning(fmt::format(
          "the test also accepts the script with empty shaders, so the result will say little. Note that {}",
          kExpectIsNoTest));
    task_.events.on_search_start();
    return {};
  }

  Task task_for(const Turn& turn, size_t other_instructions) {
    const ir::Words& words = shader_of(turn).words;
    Task part{.input = {*ir::parse(words), words},
              .options = task_.options,
              .scrutiny = Scrutiny::None,
              .events = {.on_note = only_new(task_.events.on_note), .on_warning = only_new(task_.events.on_warning)},
              .no_undef = task_.no_undef,
              .seconds_spent = task_.seconds_spent};
    reduce::Options& options = part.options;
    options.validation = turn.rules;
    const size_t calls = reduction().statistics.calls;
    if (options.step_limit) *options.step_limit -= std::min(*options.step_limit, calls);
    if (options.on_progress)
      options.on_progress = [this, other_instructions, calls](reduce::Progress progress) {
        progress.instructions += other_instructions;
        progress.calls += calls;
        task_.options.on_progress(progress);
      };
    // A shader that was only put in order keeps the text that it had.
    options.on_improvement = [this, &turn, start = words](ir::WordSpan best) -> Status {
      if (best.size() >= start.size() && ir::count_instructions(best) >= ir::count_instructions(start)) return {};
      if (Status replaced = script_.replace(turn.shader, best); !replaced || !task_.options.on_improvement)
        return replaced;
      return task_.options.on_improvement(script_.all_words());
    };
    return part;
  }

  // Whether the shader shrank.
  Result<bool> take_turn(Turn& turn) {
    if (turn.is_given_up) return false;
    const ir::Words start = shader_of(turn).words;
    const size_t other_instructions = ir::count_instructions(script_.all_words()) - ir::count_instructions(start);
    Task part = task_for(turn, other_instructions);
    oracle::Packaging packaging = whole_script(script_);
    packaging.contents = [this, &turn](ir::WordSpan words) {
      return fixed_text_ ? *fixed_text_ : script_.text_with({{turn.shader, {words.begin(), words.end()}}});
    };
    const std::unique_ptr<Subject> subject = make_subject_(part, packaging);

    // The script is confirmed as it stands. The shader may be lost on being compiled by us and not by the command.
    fixed_text_ = script_.text();
    part.events.on_confirmed = [&]() -> Status {
      if (Status told = is_confirmed_ ? Status() : on_first_confirmed(*subject, start); !told) return told;
      fixed_text_.reset();
      if (shader_of(turn).is_assembly) return {};
      const Result<bool> holds = accepts(*subject, packaging.contents(start), start);
      turn.is_given_up = holds && !*holds;
      return !holds ? holds.error() : turn.is_given_up ? Error{"the test does not hold once it is assembly"} : Status();
    };
    part.events.on_search_end = [&](ir::WordSpan result) -> Status {
      if (shader_of(turn).words == start || task_.scrutiny == Scrutiny::None || task_.options.stop.stop_requested())
        return {};
      ++whole_.check_calls;
      const Result<bool> holds = subject->test_result({result, 0, task_.options.stop});
      whole_.result_is_flaky = holds && !*holds && !task_.options.stop.stop_requested();
      return holds ? Status() : holds.error();
    };

    const Result<Outcome> outcome = shrink(part, *subject);
    if (task_.options.stop.stop_requested()) reduction().ending = reduce::Ending::Stopped;
    if (turn.is_given_up && !task_.options.stop.stop_requested())
      task_.events.on_warning(
          fmt::format("the shader {} stays as it is: {}", shader_of(turn).name, outcome.error().message));
    if (!outcome) return turn.is_given_up ? Result<bool>(false) : outcome.error();
    if (outcome->refusal && !is_confirmed_) whole_.refusal = outcome->refusal;
    if (outcome->refusal && is_confirmed_) whole_.result_is_flaky = true;
    if (outcome->reduction) {
      add_statistics(reduction().statistics, outcome->reduction->statistics, other_instructions);
      reduction().ending = outcome->reduction->ending;
    }
    whole_.check_calls += outcome->check_calls;
    whole_.timeouts += outcome->timeouts;
    whole_.keeps_undef = whole_.keeps_undef || outcome->keeps_undef;
    return shader_of(turn).words != start;
  }

  Task& task_;
  amber::Container& script_;
  const SubjectMaker& make_subject_;
  std::vector<Turn> turns_;
  Outcome whole_{.reduction = reduce::Reduction()};
  bool is_confirmed_ = false;
  std::optional<std::string> fixed_text_;  // It is set only while one thread tests.
  std::mutex mutex_;
  std::set<std::string, std::less<>> said_;
};

}  // namespace

bool tells_of_failed_expect(std::string_view output) {
  constexpr std::string_view kMarks[] = {
      ": EXPECT fails: ",           ": Probe failed at: ",    ": Verifier failed: ", "Buffers have different values",
      "Root Mean Square Error of ", "Histogram EMD value of "};
  return std::any_of(std::begin(kMarks), std::end(kMarks),
                     [&](std::string_view mark) { return output.find(mark) != std::string_view::npos; });
}

Input script_input(amber::Container script) {
  Input input{.words = script.all_words()};
  input.script = std::make_shared<amber::Container>(std::move(script));
  return input;
}

oracle::Packaging whole_script(const amber::Container& script) {
  oracle::Packaging packaging{".amber", [&script](ir::WordSpan) -> Result<std::string> { return script.text(); }};
  for (const std::string& name : script.source().named_files())
    packaging.companions[name] = absolute_path(script.source().path_of(name));
  return packaging;
}

Result<Outcome> shrink_input(Task& task, const SubjectMaker& make_subject) {
  return task.input.script ? ScriptShrinker(task, make_subject).shrink_all()
                           : shrink(task, *make_subject(task, std::nullopt));
}

}  // namespace spvshrink::workflow
