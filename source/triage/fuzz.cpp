#include "triage/fuzz.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>

#include "generate/generator.h"
#include "oracle/signature/stable_message.h"
#include "support/deadline.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/stopwatch.h"
#include "support/text.h"
#include "triage/campaign.h"
#include "triage/feature_weights.h"
#include "triage/fuzzed_shaders.h"
#include "triage/input_files.h"
#include "triage/parallel.h"
#include "triage/support_probe.h"

namespace spvshrink::triage {
namespace {

constexpr size_t kMostKeptInBucket = 5;
constexpr size_t kMostOutcomesOfSkipping = 200;
// If these are all skipped, so will the rest be.
constexpr size_t kSkippedInVain = 200;
constexpr double kSecondsBetweenJournals = 2;
// So long before the time limit no shader is begun, which leaves time for most reductions. Then those that are left
// end, to be written down. A short limit leaves less.
constexpr double kSecondsForLastShaders = 5;
constexpr double kSecondsToWindUp = 1.5;
constexpr double kSecondsOfShortLimit = 50;

Settings for_mutants(Settings settings) {
  if (!settings.comparing) return settings;
  oracle::MismatchSettings& screening = settings.comparing->screening.value();
  screening.data_steps = settings.comparing->test.data_steps = settings.fuzzing.value().data_steps_of_mutants;
  screening.trusts_shader = false;
  return settings;
}

std::string in_failed_folder(const std::string& name) { return kFailedFolder + ("/" + name); }

// Only the few inputs that stand for the rest are in the findings, and only those of them that failed are files. A
// file's path is the one within the report.
class Fuzzer {
 public:
  Fuzzer(const Settings& settings, ReportFolder folder, std::vector<InputFile> originals)
      : settings_(settings),
        mutant_settings_(for_mutants(settings)),
        originals_(std::move(originals)),
        fuzzing_(settings.fuzzing.value()),
        campaign_(settings, std::move(folder), 0),
        findings_(campaign_.findings),
        position_(findings_.setup.fuzzed),
        probe_(settings),
        sorter_(settings, claim()),
        mutant_sorter_(mutant_settings_, claim()) {}

  Result<Findings> run() {
    const Deadline deadline(settings_.search.stop, fuzzing_.time);
    Status status = resume();
    if (status) status = save_journal();
    version_ = probe_.newest_version();
    if (status) status = run_workers(deadline.token());
    // A driver may fail only when it is shut down.
    sorter_.close(deadline.token());
    mutant_sorter_.close(deadline.token());
    take_back_doubted();
    if (status && !turns_again_.empty()) status = run_workers(deadline.token());
    if (!status) return status.error();
    findings_.complete = !settings_.search.stop.stop_requested() && files_to_run_ == 0;
    campaign_.close_logs();
    if (status = save_report(); !status) return status.error();
    if (fuzzing_.on_progress) fuzzing_.on_progress(progress(true));
    note_weights();
    if (has_set_aside_)
      findings_.notes.push_back(
          fmt::format("What no longer fails is kept in {}/{}.", settings_.report, kEarlierFolder));
    if (findings_.complete && !position_.open.empty() && deadline.token().stop_requested())
      findings_.notes.push_back(fmt::format("The time ran out during {}, which the next run takes first.",
                                            counted(position_.open.size(), "shader")));
    return std::move(findings_);
  }

 private:
  struct Turn {
    InputFile file;
    std::optional<uint64_t> number;  // Without one, it is a file that an earlier run kept.
    generate::Options options;
    const InputFile* original = nullptr;

    bool is_mutant() const { return is_mutants_name(file.path); }
  };

  Sorter::Claim claim() {
    return [this](const std::string& signature, const InputFile& input) {
      const std::lock_guard lock(mutex_);
      return campaign_.claim(signature, input, false);
    };
  }

  // Of half of the shaders, if there are any to mutate.
  const InputFile* original_of(uint64_t number) const {
    const uint64_t draw = hash_combine(hash_combine(1, fuzzing_.seed), number);
    return originals_.empty() || draw % 2 == 0 ? nullptr : &originals_[draw / 2 % originals_.size()];
  }

  Result<workflow::Input> shader_of(const Turn& turn) const {
    if (!turn.number) return load_shader(files().path(turn.file.path), settings_);
    if (turn.original != nullptr) return mutant_of(turn.original->path, *turn.number, settings_);
    return workflow::Input{ir::Case(generate::shader(fuzzing_.seed, *turn.number, turn.options).words)};
  }

  Status resume() {
    Result<FuzzPosition> earlier = campaign_.resume([&](const Setup& /*then*/, InputFile input, Outcome outcome) {
      input.outcome = findings_.shared(std::move(outcome));
      findings_.inputs.push_back(std::move(input));
    });
    if (!earlier) return earlier.error();
    position_.next = std::max<uint64_t>(earlier->next, settings_.shard.index - 1);
    position_.open = earlier->open;
    weights_ = FeatureWeights(earlier->pressures);
    numbers_again_.assign(position_.open.begin(), position_.open.end());

    std::set<std::string> settled;
    for (const Bucket& bucket : buckets_of(findings_)) {
      if (bucket.shrunk == nullptr || !campaign_.is_final(*bucket.shrunk)) continue;
      for (const InputFile* input : bucket.inputs) settled.insert(input->path);
    }
    // What an older build of the tool failed on, or what was left half shrunk, comes first.
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(settings_.report + "/" + kFailedFolder, error))
      if (const std::string path = in_failed_folder(entry.path().filename()); !files().is_foreign(path))
        kept_earlier_.insert(path);
    for (const std::string& path : kept_earlier_)
      if (!settled.contains(path)) turns_again_.push_back({{path}});
    files_to_run_ = turns_again_.size();
    return {};
  }

  const io::OwnFiles& files() const { return campaign_.report.files(); }

  std::optional<std::chrono::duration<double>> time_until(double seconds_before_limit) const {
    if (!fuzzing_.time) return std::nullopt;
    const double all = fuzzing_.time->count();
    const double margin = seconds_before_limit * std::min(1.0, all / kSecondsOfShortLimit);
    return std::chrono::duration<double>(all - margin - stopwatch_.seconds());
  }

  // A kept process that has misled may have been broken by a shader that seemed to pass. Those are run again, now in
  // fresh processes.
  void take_back_doubted() {
    for (auto& [doubt, turns] : passed_by_device_) {
      if (!*doubt) continue;
      const auto has_passed = [](const InputFile& input) { return input.outcome->kind == Outcome::Kind::Passed; };
      const auto passed = std::ranges::find_if(findings_.inputs, has_passed);
      if (turns.empty() || passed == findings_.inputs.end()) continue;
      passed->count -= turns.size();
      if (passed->count == 0) findings_.inputs.erase(passed);
      for (Turn& turn : std::exchange(turns, {})) {
        position_.open.push_back(turn.number.value());
        turns_again_.push_back(std::move(turn));
      }
    }
    // The process has ended if nothing else holds its doubt.
    std::erase_if(passed_by_device_, [](const auto& entry) { return entry.first.use_count() == 1 && !*entry.first; });
  }

  std::optional<Turn> next_turn() {
    const std::lock_guard lock(mutex_);
    take_back_doubted();
    const size_t skipped = count_inputs(findings_, Outcome::Kind::Skipped);
    const bool is_in_vain = done_ >= kSkippedInVain && skipped == count_inputs(findings_);
    if (is_in_vain || (fuzzing_.time && time_until(kSecondsForLastShaders)->count() <= 0)) return std::nullopt;
    if (turns_again_.empty()) return next_numbered_turn();
    Turn turn = std::move(turns_again_.front());
    turns_again_.pop_front();
    return turn;
  }

  std::optional<Turn> next_numbered_turn() {
    for (;;) {
      const uint64_t number = numbers_again_.empty() ? position_.next : numbers_again_.front();
      if (fuzzing_.count && number >= *fuzzing_.count) return std::nullopt;
      if (numbers_again_.empty()) {
        position_.next += settings_.shard.count;
        position_.open.push_back(number);
      } else {
        numbers_again_.pop_front();
      }
      const InputFile* original = original_of(number);
      const std::string path = in_failed_folder(original != nullptr ? mutant_name(fuzzing_.seed, number, original->path)
                                                                    : shader_name(fuzzing_.seed, number));
      const auto allows = [this](spv::Capability capability) { return probe_.allows(capability); };
      if (!kept_earlier_.contains(path)) return Turn{{path}, number, {allows, weights_.weights(), version_}, original};
      std::erase(position_.open, number);
    }
  }

  Status run_workers(const std::stop_token& deadline) {
    const unsigned jobs = settings_.search.jobs;
    const auto work = [this](size_t worker, const std::stop_token& stop) { return run_worker(worker, stop); };
    return for_each_in_parallel(jobs, jobs, deadline, work);
  }

  Status run_worker(size_t worker, const std::stop_token& stop) {
    reduce::Options search = settings_.search;
    search.jobs = 1;
    search.stop = stop;
    while (!stop.stop_requested()) {
      std::optional<Turn> turn = next_turn();
      if (!turn) break;
      const Result<workflow::Input> shader = shader_of(*turn);
      search.max_time = time_until(kSecondsToWindUp);
      Sorter& sorter = turn->is_mutant() ? mutant_sorter_ : sorter_;
      Result<std::optional<Classified>> sorted = sorter.sort(turn->file, shader, search, static_cast<unsigned>(worker));
      // Only a fresh process is proof that a bug is gone.
      if (!turn->number && sorted && *sorted && (*sorted)->doubt)
        sorted = sorter.sort_afresh(turn->file, *shader, search);
      if (!sorted) return sorted.error();
      if (!*sorted) break;
      const std::lock_guard lock(mutex_);
      if (Status noted = record(*turn, shader ? shader->given.words() : ir::Words(), **sorted); !noted) return noted;
    }
    return {};
  }

  Status record(Turn& turn, const ir::Words& words, Classified& sorted) {
    InputFile& file = turn.file;
    const bool has_passed = sorted.outcome.kind == Outcome::Kind::Passed;
    if (turn.number) {
      std::erase(position_.open, *turn.number);
      if (has_passed && sorted.doubt) passed_by_device_[sorted.doubt].push_back(turn);
    } else {
      // It takes along those that it stood for.
      const auto old = std::ranges::find(findings_.inputs, file.path, &InputFile::path);
      if (old != findings_.inputs.end()) {
        file.count = old->count;
        findings_.inputs.erase(old);
      }
      // While the tool is broken, nothing says that a bucket is gone.
      if (!sorted.outcome.provisional) --files_to_run_;
      if (Status moved = has_passed ? campaign_.report.set_aside(file.path) : Status(); !moved) return moved;
      has_set_aside_ = has_set_aside_ || has_passed;
    }
    file.outcome = shared_outcome(sorted.outcome);
    const bool is_new = sorted.finding && !findings_.shrunk.contains(file.outcome->text);
    const Result<const Shrunk*> shown = sorted.finding ? campaign_.keep(*sorted.finding) : nullptr;
    if (!shown) return shown.error();
    if (!turn.is_mutant()) adjust_weights(*file.outcome, words, sorted.finding);
    if (Status added = add_input(std::move(file), words, *shown != nullptr); !added) return added;

    ++done_;
    if (is_new) since_new_bucket_ = Stopwatch();
    if (fuzzing_.on_progress) fuzzing_.on_progress(progress(false));
    if (is_new) return save_report();
    if (done_ > 1 && since_journal_.seconds() < kSecondsBetweenJournals) return {};
    return save_journal();
  }

  // A reason may name ids and numbers, of which there is no end.
  const Outcome* shared_outcome(Outcome outcome) {
    if (outcome.kind != Outcome::Kind::Skipped) return findings_.shared(std::move(outcome));
    outcome = skipped_because(oracle::stable_message(outcome.text));
    const auto reasons = static_cast<size_t>(std::ranges::count(findings_.outcomes, outcome.kind, &Outcome::kind));
    const bool has_room = reasons < kMostOutcomesOfSkipping || findings_.outcomes.contains(outcome);
    return findings_.shared(has_room ? std::move(outcome) : skipped_because("another reason"));
  }

  Status add_input(InputFile file, const ir::Words& words, bool is_source) {
    const bool has_failed = file.outcome->kind == Outcome::Kind::Failed;
    const auto alike = static_cast<size_t>(std::ranges::count(findings_.inputs, file.outcome, &InputFile::outcome));
    const bool is_listed = is_source || alike < (has_failed ? kMostKeptInBucket : 1);
    if (is_listed && has_failed) {
      if (Status written = campaign_.report.keep_failed(file.path, bytes_of(words)); !written) return written;
    } else if (has_failed && kept_earlier_.contains(file.path)) {
      files().remove(file.path);  // Its bucket has enough others.
    }
    if (is_listed) {
      if (!has_failed) file.path.erase(0, file.path.find('/') + 1);
      findings_.inputs.push_back(std::move(file));
      return {};
    }
    InputFile& first = *std::ranges::find(findings_.inputs, file.outcome, &InputFile::outcome);
    first.count += file.count;
    first.compared += file.compared;
    return {};
  }

  std::vector<std::string> trigger_features(const std::string& signature) const {
    const auto shrunk = findings_.shrunk.find(signature);
    if (shrunk == findings_.shrunk.end() || !shrunk->second.minimal) return {};
    const Result<std::string> bytes = read_file(campaign_.report.bucket_file(signature, kReducedFile));
    return bytes ? generate::features_in(words_of(*bytes)) : std::vector<std::string>();
  }

  void adjust_weights(const Outcome& outcome, const ir::Words& words, const std::optional<Finding>& finding) {
    weights_.count_shader();
    if (outcome.kind == Outcome::Kind::Passed) return;
    const reduce::Reduction* reduction = finding && finding->outcome.reduction ? &*finding->outcome.reduction : nullptr;
    if (reduction != nullptr && reduction->ending == reduce::Ending::Minimal)
      return weights_.blame(generate::features_in(reduction->result.words()), FeatureWeights::kReduction);
    std::vector<std::string> features = generate::features_in(words);
    const std::vector<std::string> trigger = trigger_features(outcome.text);
    if (trigger.empty()) return weights_.blame_common(outcome.text, std::move(features));
    std::erase_if(features, [&](const std::string& name) { return std::ranges::count(trigger, name) == 0; });
    const bool was_slow = outcome.text.starts_with(oracle::kHangSignature);
    weights_.blame(features, was_slow ? FeatureWeights::kReduction : FeatureWeights::kFewRuns);
  }

  FuzzProgress progress(bool is_last) const {
    const auto buckets = std::ranges::count(findings_.outcomes, Outcome::Kind::Failed, &Outcome::kind);
    return {.shaders = count_inputs(findings_),
            .per_second = static_cast<double>(done_) / stopwatch_.seconds(),
            .buckets = is_last ? buckets_of(findings_).size() : static_cast<size_t>(buckets),
            .seconds_without_news = since_new_bucket_.seconds(),
            .is_last = is_last};
  }

  void update_setup() {
    since_journal_ = Stopwatch();
    campaign_.note_logs();
    position_.pressures = weights_.saved();
  }

  Status save_journal() {
    update_setup();
    return write_journal(campaign_.report.journal(), findings_);
  }

  Status save_report() {
    update_setup();
    sort_inputs(findings_.inputs);
    return write_report(campaign_.report, findings_);
  }

  void note_weights() {
    constexpr double kWorthTelling = 0.5;
    std::vector<std::string> rare;
    for (const auto& [feature, weight] : weights_.weights())
      if (weight <= kWorthTelling) rare.push_back(feature);
    if (!rare.empty())
      findings_.notes.push_back(fmt::format("Drawn less, for what they led to: {}.", fmt::join(rare, ", ")));
  }

  const Settings& settings_;
  const Settings mutant_settings_;
  const std::vector<InputFile> originals_;
  const Fuzzing& fuzzing_;
  const Stopwatch stopwatch_;
  Campaign campaign_;
  Findings& findings_;
  FuzzPosition& position_;
  SupportProbe probe_;
  Sorter sorter_;
  Sorter mutant_sorter_;
  uint32_t version_ = 0;

  std::mutex mutex_;  // For the campaign and all below.
  FeatureWeights weights_;
  std::set<std::string> kept_earlier_;
  std::deque<Turn> turns_again_;  // They come before any number.
  size_t files_to_run_ = 0;       // Of those that were kept earlier, with the ones that are running.
  std::map<oracle::KeptDevices::Doubt, std::vector<Turn>> passed_by_device_;
  bool has_set_aside_ = false;
  std::deque<uint64_t> numbers_again_;
  size_t done_ = 0;  // By this run.
  Stopwatch since_new_bucket_;
  Stopwatch since_journal_;
};

}  // namespace

Result<Findings> run_fuzzer(const Settings& settings) {
  Result<FoundInputs> originals =
      settings.places.empty() ? FoundInputs() : find_input_files(settings.places, settings.report, {});
  if (!originals) return originals.error();
  for (const std::string& warning : settings.on_warning ? originals->warnings : std::vector<std::string>())
    settings.on_warning(warning);
  Result<ReportFolder> report = ReportFolder::open(settings.report);
  if (!report) return report.error();
  return Fuzzer(settings, *std::move(report), std::move(originals->files)).run();
}

}  // namespace spvshrink::triage
