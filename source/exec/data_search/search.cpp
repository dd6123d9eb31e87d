#include "exec/data_search/search.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "exec/data_search/constants.h"
#include "exec/data_search/solver.h"
#include "exec/data_search/tracer.h"
#include "exec/reference/machine/dependent_code.h"
#include "exec/results.h"
#include "reflect/entry_points.h"

namespace spvshrink::exec::data_search {
namespace {

constexpr uint32_t kSide = 8;  // Of the picture.
constexpr size_t kMostSets = 4;
constexpr int kTriesForAWish = 3;
constexpr int kStepsForAWish = 6;
constexpr int kMendings = 40;
constexpr int kTriesAtAFailure = 10;
constexpr int kPlacingSteps = 12;
constexpr int kFruitlessRounds = 12;

using Integers = Style::Integers;
constexpr Style kStyles[] = {
    {0, 1, 1, 3},                                 // Colours, coordinates and small indices.
    {-1, 1, 2, 15},                               // Directions and counts.
    {0, 0x1p-14, 0, 1},                           // Switches; hashes that multiply by large numbers stay decided.
    {0.25, 1.25, 1, 1, Integers::Between, true},  // Scales.
    {-0.25, 0.5, 4, 7, Integers::Between, true},  // Sums that stay small.
    {-1, 1, 0, 0, Integers::Counting},            // No two invocations write one place.
    {-8, 8, 0, 0, Integers::AnyBits},             // Masks and packed numbers.
    {0, 16, 0, 0},                                // Coordinates in texels.
};

// One traced run, and the data that it ran on.
struct Attempt {
  bool is_clean() const { return !failure; }

  Inputs inputs;
  Style style;
  Trace trace;
  std::optional<Failure::Kind> failure;
  std::optional<Shortage> shortage;
  bool races = false;
  uint64_t steps = 0;
  bool decides = false;  // Any number of the outputs.
  std::vector<ReachedBlock> blocks;
  // These two are known once `settle` has accepted it.
  std::vector<Feature> features;     // Sorted. None unless it decides.
  std::map<Feature, NodeId> hidden;  // What it computes and does not show.
};

class Search {
 public:
  Search(const Job& job, const Limits& limits, std::stop_token cancel)
      : job_(job), limits_(limits), cancel_(std::move(cancel)), dice_(job.inputs.seed) {
    std::set<uint32_t> bound = limits.kept_constants;
    for (const Stage& stage : job.stages) {
      const ir::Context module(*ir::parse(stage.words));
      if (const Result<ir::Index> entry = reflect::select_entry_point(module, stage.entry))
        subject_.stages.insert(ir::EntryPoint(module[*entry]).model());
      for (const ir::Index index : module.instructions()) discards_ |= reference::is_discard(module[index].opcode);
      std::ranges::copy(telling_integers(module), std::back_inserter(integers_));
      sort_spec_constants(module, subject_.free_constants, bound);
      for (const auto& [id, bits] : stage.spec) bound.insert(id);
      steps_to_start_ += 20 * stage.words.size();
    }
    for (const auto& [id, text] : job.inputs.spec) bound.insert(id);
    std::erase_if(subject_.free_constants, [&](uint32_t id) { return bound.contains(id); });

    Inputs& inputs = job_.inputs;
    inputs.timeout = std::chrono::duration<double>::max();
    inputs.undefined_values.emplace();
  }

  // Whether the shader runs at all.
  bool start() {
    Inputs inputs = job_.inputs;
    if (subject_.stages.contains(Model::Fragment))
      inputs.size = {std::min(inputs.size[0], kSide), std::min(inputs.size[1], kSide)};
    Attempt* seeded = attempt(inputs, {});
    // A given input attachment fits only the whole picture.
    if (seeded != nullptr && seeded->failure == Failure::Kind::Invalid && inputs.size != job_.inputs.size) {
      attempts_.clear();
      inputs = job_.inputs;
      seeded = attempt(inputs, {});
    }
    if (seeded == nullptr || seeded->failure == Failure::Kind::Unsupported || seeded->failure == Failure::Kind::Invalid)
      return false;
    if (seeded->is_clean()) most_steps_ = std::max(most_steps_, 8 * seeded->steps);
    if (seeded->is_clean() && limits_.adds_to_seeded_data) {
      list_features(*seeded);
      seeded_ = seeded;
    }
    const auto is_attachment = [](Slot slot) { return slot.set == kAttachmentSet; };
    const bool shows_nothing = (seeded->is_clean() && !seeded->decides) || !subject_.fixed ||
                               std::ranges::none_of(*subject_.fixed, is_attachment);
    // Without a discard, the depth would be a decided result that says nothing about the shader.
    inputs.staging.records_depth = discards_ && shows_nothing;
    inputs.staging.varyings_are_attributes = subject_.stages == std::set{Model::Fragment};
    Attempt* base =
        inputs.staging.varyings_are_attributes || inputs.staging.records_depth ? attempt(inputs, {}) : seeded;
    if (base == nullptr) return false;
    // Its wishes may be all there is to go by, as where only a specialization constant is free.
    if (base->is_clean() && base->trace.is_placed) {
      list_features(*base);
      parents_.push_back(base);
    }
    base_ = base;
    return true;
  }

  void explore() {
    try_style(kStyles[0]);
    try_style(kStyles[1]);
    size_t next_style = 2;
    for (int round = 0, fruitless = 0; has_budget(); ++round) {
      const size_t known = seen_.size();
      bool had_wish = false;
      bool has_stirred = false;
      if (round % 6 != 5) had_wish = pursue_a_wish();
      if (!had_wish && round % 2 == 0) has_stirred = stir_a_hidden_node();
      if (!had_wish && !has_stirred) {
        try_style(kStyles[next_style % std::size(kStyles)]);
        ++next_style;
      }
      fruitless = seen_.size() > known ? 0 : fruitless + (had_wish ? 0 : 1);
      if (fruitless >= (hidden_nodes().empty() && !seen_.empty() ? 2 : kFruitlessRounds)) return;
    }
  }

  // A feature counts less each time, but not nothing, since what seems to show may not.
  std::vector<Inputs> best_sets(const Inputs& whole) const {
    std::unordered_map<Feature, int> times;
    for (const Feature feature : seeded_ != nullptr ? seeded_->features : std::vector<Feature>()) ++times[feature];
    std::vector<Inputs> sets;
    std::set<const Attempt*> chosen = {seeded_};
    while (sets.size() < kMostSets) {
      const Attempt* best = nullptr;
      std::pair<size_t, size_t> most = {0, 0};
      for (const Attempt* one : parents_) {
        std::pair<size_t, size_t> gain = {0, 0};
        for (const Feature feature : one->features) {
          gain.first += times[feature] == 0 ? 1 : 0;
          gain.second += times[feature] == 1 ? 1 : 0;
        }
        if (gain <= most || chosen.contains(one)) continue;
        best = one;
        most = gain;
      }
      if (best == nullptr || (most.first == 0 && (sets.size() >= 2 || best->trace.data.empty()))) break;
      for (const Feature feature : best->features) ++times[feature];
      chosen.insert(best);
      sets.push_back(at_full_size(*best, whole));
    }
    // It shows at least that undefined behaviour can be avoided.
    if (sets.empty() && seeded_ == nullptr && !parents_.empty()) sets.push_back(at_full_size(*parents_.front(), whole));
    return sets;
  }

 private:
  bool has_budget() const { return spent_ < limits_.steps && !cancel_.stop_requested(); }

  // Null when the budget is spent.
  Attempt* attempt(Inputs inputs, const Style& style) {
    if (!has_budget()) return nullptr;
    Job job{job_.stages, std::move(inputs)};
    job.inputs.validate = attempts_.empty();
    job.inputs.step_limit = attempts_.empty() ? limits_.steps / 4 : most_steps_;
    TracedRun run = run_traced(job, subject_, cancel_);
    const Outcome& outcome = run.outcome;
    Attempt& made = attempts_.emplace_back(Attempt{std::move(job.inputs), style, std::move(run.trace)});
    made.steps = outcome.course.steps;
    made.races = outcome.fault.is_race;
    made.blocks = outcome.course.blocks;
    made.shortage = outcome.fault.shortage;
    spent_ += steps_to_start_ + made.steps + 10 * made.trace.nodes.size() + made.trace.bytes / 16;
    for (const auto& [slot, memory] : made.trace.memories) spent_ += memory->before.size() / 4;
    if (outcome.failure) {
      made.failure = outcome.failure->kind;
    } else {
      // A candidate of the reduction may seem to need fewer.
      made.inputs.descriptor_counts = outcome.descriptor_counts;
      made.decides = extent_of(outcome).decided > 0;
    }
    return &made;
  }

  void list_features(Attempt& made) {
    const Trace& trace = made.trace;
    std::set<Feature> features(trace.met.begin(), trace.met.end());
    for (const auto& [stage, label] : made.blocks)
      if (subject_.stages.contains(stage)) features.insert(hash_combine(ir::raw(label), static_cast<uint64_t>(stage)));
    const std::vector<bool> shown = shown_nodes(trace);
    for (NodeId node = 1; node < trace.nodes.size(); ++node)
      if (shown[node] && trace.nodes[node].shown != kNoFeature) features.insert(trace.nodes[node].shown);
    for (NodeId node = 1; node < trace.nodes.size(); ++node)
      if (const Feature own = trace.nodes[node].shown; own != kNoFeature && !features.contains(own))
        made.hidden.emplace(own, node);
    if (!made.decides) return;
    made.features.assign(features.begin(), features.end());
    seen_.insert(features.begin(), features.end());
  }

  Style any_style() {
    Style style = kStyles[dice_.below(std::size(kStyles))];
    if (!integers_.empty() && dice_.below(3) == 0) {
      const int64_t integer = integers_[dice_.below(integers_.size())];
      style = {style.low, style.high, integer, integer};
    }
    return style;
  }

  // Fills anew some of what the nodes depend on: the more often it has been tried, the more.
  void stir(std::span<const NodeId> nodes, const Trace& trace, DataEditor& editor, int tries,
            bool only_integers = false) {
    std::vector<uint32_t> loads = loads_behind(trace, nodes);
    const auto is_float = [&](uint32_t load) {
      return !trace.used_field(trace.data[trace.loads[load].data.front()]).is_integer();
    };
    if (only_integers && !std::ranges::all_of(loads, is_float)) std::erase_if(loads, is_float);
    const Style style = tries == 0 && only_integers ? kStyles[0] : any_style();
    for (size_t at = 0; at < loads.size(); ++at)
      if (at == 0 || only_integers || dice_.below(2) == 0) editor.refill(loads[at], style);
  }

  // By a wide margin, since the invocations that are not traced should follow.
  void reverse_a_comparison(std::span<const NodeId> nodes, const Trace& trace, DataEditor& editor) {
    const std::vector<bool> is_behind = nodes_behind(trace, nodes);
    std::vector<Wish> wishes;
    for (const auto& [node, wish] : trace.reversals)
      if (is_behind[node]) wishes.push_back(wish);
    if (wishes.empty()) return;
    Wish wish = wishes[wishes.size() - 1 - dice_.below(std::min<size_t>(wishes.size(), 16))];
    wish.mends_loss = true;
    if (std::fabs(wish.change) >= 1)
      wish.change += std::copysign(static_cast<double>(dice_.below(2) * 256), wish.change);
    move_one_toward(wish, trace, editor, dice_);
  }

  // Smaller numbers are tried before larger memories, and other branches after both.
  void avoid_failure(const Attempt& failed, DataEditor& editor, int tries) {
    const Trace& trace = failed.trace;
    const bool is_computed = !loads_behind(trace, trace.suspects).empty();
    if (failed.races && failed.inputs.staging.varyings_are_attributes && (tries > 0 || !is_computed))
      editor.draw_one_pixel();
    if (failed.shortage && (tries % 3 == 1 || !is_computed)) editor.enlarge(*failed.shortage);
    if (!editor.has_changed() && tries % 3 != 0)
      reverse_a_comparison(tries < 5 ? trace.suspects : trace.conditions, trace, editor);
    if (!editor.has_changed() && tries % 4 != 3 && failed.failure == Failure::Kind::Undefined)
      stir(trace.suspects, trace, editor, tries, tries % 2 == 0);
    if (!editor.has_changed()) stir(trace.conditions, trace, editor, tries, tries < 4);
  }

  // Runs the edited data, and then mends it until the run is clean, on numbers that make sense, with its triangles in
  // sight. Null if nothing was edited.
  const Attempt* settle(DataEditor edited, const Style& style) {
    Attempt* current = edited.has_changed() ? attempt(std::move(edited).finish(), style) : nullptr;
    for (int round = 0, tries = 0, placings = 0; current != nullptr && round < kMendings && tries < kTriesAtAFailure;
         ++round) {
      const Trace& trace = current->trace;
      DataEditor editor(current->inputs, trace, dice_);
      editor.complete(style);
      const bool is_guess = !editor.has_changed() && !current->is_clean();
      if (is_guess) avoid_failure(*current, editor, tries);
      if (!editor.has_changed() && !trace.is_placed && placings < kPlacingSteps) {
        ++placings;
        move_floats_toward(trace.placement, trace, editor, std::ldexp(0.25, placings));
      }
      Attempt* next = editor.has_changed() ? attempt(std::move(editor).finish(), style) : nullptr;
      if (next == nullptr) break;
      // A guess is kept unless the run now fails sooner.
      const bool fails_again = is_guess && !next->is_clean();
      const size_t reached = next->trace.nodes.size();
      tries = fails_again && reached <= trace.nodes.size() ? tries + 1 : 0;
      if (!fails_again || reached >= trace.nodes.size() || next->failure != current->failure) std::swap(current, next);
      *next = {};  // It may be large.
    }
    if (current == nullptr || !current->is_clean()) return current;
    list_features(*current);
    parents_.push_back(current);
    return current;
  }

  // The earlier attempt with the most features, of those that qualify; with `at_random`, any of them.
  template <typename Qualifies>
  const Attempt* parent(Qualifies qualifies, bool at_random = false) {
    std::vector<const Attempt*> found;
    std::ranges::copy_if(parents_, std::back_inserter(found), [&](const Attempt* one) { return qualifies(*one); });
    if (found.empty()) return nullptr;
    if (at_random) return found[dice_.below(found.size())];
    return *std::ranges::max_element(found, {}, [](const Attempt* one) { return one->features.size(); });
  }

  // The attempt that has read the most knows best what the data is used as.
  void try_style(const Style& style) {
    const Attempt* known = base_;
    for (const Attempt* other : parents_)
      if (other->trace.loads.size() > known->trace.loads.size()) known = other;
    DataEditor editor(known->inputs, known->trace, dice_);
    editor.restyle(style);
    editor.mirror(subject_.stages.contains(Model::Fragment) && styles_tried_ % 2 == 0);
    ++styles_tried_;
    if (known->shortage) editor.enlarge(*known->shortage);
    settle(std::move(editor), style);
  }

  bool hides_something_new(const Attempt& one) const {
    return one.features.empty() ||
           std::ranges::any_of(one.hidden, [&](const auto& entry) { return !seen_.contains(entry.first); });
  }

  // The one that has been tried least, if any is left.
  bool pursue_a_wish() {
    std::optional<Feature> chosen;
    int fewest = kTriesForAWish;
    for (const Attempt* one : parents_) {
      const bool has_use_for_mending = hides_something_new(*one);
      for (const auto& [feature, wish] : one->trace.wishes) {
        if (seen_.contains(feature) || (wish.mends_loss && !has_use_for_mending) || tries_[feature] >= fewest) continue;
        chosen = feature;
        fewest = tries_[feature];
      }
    }
    if (!chosen) return false;
    const int tries = tries_[*chosen]++;
    const Attempt* from = parent([&](const Attempt& one) { return one.trace.wishes.contains(*chosen); }, tries > 0);
    for (int step = 0; step < kStepsForAWish && from != nullptr && from->is_clean() && !seen_.contains(*chosen);
         ++step) {
      const auto wish = from->trace.wishes.find(*chosen);
      from = wish != from->trace.wishes.end() ? step_toward(wish->second, *from, tries) : nullptr;
    }
    return true;
  }

  const Attempt* step_toward(const Wish& wish, const Attempt& from, int tries) {
    DataEditor editor(from.inputs, from.trace, dice_);
    std::vector<Wish> wishes = from.trace.placement;
    wishes.push_back(wish);
    const auto is_float = [&](const auto& entry) {
      return !from.trace.used_field(from.trace.data[entry.first]).is_integer();
    };
    if (tries != 1 && std::ranges::any_of(gradient_of(from.trace, wish), is_float))
      move_floats_toward(wishes, from.trace, editor, 1e6);
    if (!editor.has_changed()) move_one_toward(wish, from.trace, editor, dice_);
    const NodeId nodes[] = {wish.terms[0].node, wish.terms[1].node};
    if (!editor.has_changed() && dice_.below(2) == 0) reverse_a_comparison(nodes, from.trace, editor);
    if (!editor.has_changed()) stir(nodes, from.trace, editor, tries);
    return settle(std::move(editor), from.style);
  }

  std::vector<std::pair<const Attempt*, NodeId>> hidden_nodes() const {
    std::vector<std::pair<const Attempt*, NodeId>> found;
    for (const Attempt* one : parents_)
      for (const auto& [feature, node] : one->hidden)
        if (!seen_.contains(feature)) found.emplace_back(one, node);
    return found;
  }

  bool stir_a_hidden_node() {
    const auto hidden = hidden_nodes();
    if (hidden.empty()) return false;
    const auto [from, node] = hidden[dice_.below(hidden.size())];
    DataEditor editor(from->inputs, from->trace, dice_);
    if (!has_tried_levels_) {
      for (const Slot image : from->trace.lack_levels) editor.add_levels(image);
      has_tried_levels_ = !from->trace.lack_levels.empty();
    }
    if (!editor.has_changed()) stir({&node, 1}, from->trace, editor, 1);
    return settle(std::move(editor), from->style) != nullptr;
  }

  Inputs at_full_size(const Attempt& found, const Inputs& whole) const {
    Inputs inputs = found.inputs;
    std::tie(inputs.size, inputs.validate, inputs.timeout, inputs.step_limit, inputs.undefined_values) =
        std::tie(whole.size, whole.validate, whole.timeout, whole.step_limit, whole.undefined_values);
    for (const auto& [key, memory] : subject_.memories) {
      const auto given = inputs.buffers.find(memory->slot);
      if (given != inputs.buffers.end() && memory->image && memory->image->dim == spv::Dim::SubpassData)
        given->second =
            repeated_to(given->second, size_t{whole.size[0]} * whole.size[1] * memory->image->format.size());
    }
    return inputs;
  }

  Job job_;
  const Limits& limits_;
  std::stop_token cancel_;
  Dice dice_;
  Subject subject_;
  std::vector<int64_t> integers_;
  bool discards_ = false;

  uint64_t steps_to_start_ = 20'000;  // What a run costs besides its steps.
  uint64_t most_steps_ = 2'000'000;   // For one run.
  uint64_t spent_ = 0;

  std::deque<Attempt> attempts_;
  const Attempt* base_ = nullptr;
  std::vector<const Attempt*> parents_;  // Those that are settled and clean.
  const Attempt* seeded_ = nullptr;      // If it is clean, and counts.
  std::unordered_set<Feature> seen_;
  std::unordered_map<Feature, int> tries_;
  size_t styles_tried_ = 0;
  bool has_tried_levels_ = false;
};

}  // namespace

std::vector<Inputs> find_data(const Job& job, const Limits& limits, const std::stop_token& cancel) {
  Search search(job, limits, cancel);
  if (!search.start()) return {};
  search.explore();
  return search.best_sets(job.inputs);
}

}  // namespace spvshrink::exec::data_search
