#include <spirv-tools/libspirv.h>

#include <set>

#include "analysis/control/cfg.h"
#include "analysis/dependence/timing_leaks.h"
#include "analysis/dependence/uniformity.h"
#include "fuzz/targets.h"
#include "ir/text.h"
#include "ir/validator.h"
#include "opt/pass_flags.h"
#include "opt/pass_manager.h"
#include "reduce/candidates.h"
#include "reduce/finder_examples.h"
#include "reduce/scope.h"
#include "reduce/size.h"
#include "testing/shaders.h"

namespace spvshrink::fuzz {
namespace {

std::string listing_of(const ir::Module& module) {
  const Result<std::string> text = ir::disassemble(ir::serialize(module), {.header = false, .indent = false});
  return text ? *text : text.error().message;
}

// The specification forbids it, but the validator does not look in unreachable blocks.
bool uses_values_across_functions(const ir::Context& context) {
  for (const ir::Index index : context.code()) {
    if (context[index].is(ir::Op::OpFunction)) continue;
    for (const ir::Use& use : context.uses(context[index].result))
      if (context.code().contains(use.user) && context.function_of(use.user) != context.function_of(index)) return true;
  }
  return false;
}

// SPIRV-Tools 2023 refuses a case that breaks out of a loop if the switch is unreachable. Later versions accept it.
bool is_false_refusal(const ir::Module& module, const std::string& complaint) {
  if (!std::string_view(spvSoftwareVersionString()).starts_with("v2023") ||
      !complaint.starts_with("Case construct that targets"))
    return false;
  const ir::Context context(module);
  for (const ir::BlockId block : context.blocks())
    if (context.terminator(block).is(ir::Op::OpSwitch) && !context.get<analysis::Dominators>().contains(block))
      return true;
  return false;
}

// Holds what is made of a valid module to being valid.
class ValidityCheck {
 public:
  explicit ValidityCheck(const ir::Context& input) : input_(input.module()), seen_{ir::serialize(input_)} {
    // Near the validator's limit on ids there may be no room for a new one.
    constexpr uint32_t kRoomyBound = 4'000'000;
    applies_ = input_.bound < kRoomyBound && ir::validate(*seen_.begin()) && !uses_values_across_functions(input);
  }

  bool applies() const { return applies_; }

  Status check(const std::string& maker, const ir::Module& result) {
    if (!applies_) return {};
    const auto [words, is_new] = seen_.insert(ir::serialize(result));
    const Status valid = is_new ? ir::validate(*words) : Status();
    if (valid || is_false_refusal(result, valid.error().message)) return {};
    return Error{maker + " gave an invalid module: " + valid.error().message + "\n" + listing_of(input_) + "became\n" +
                 listing_of(result)};
  }

 private:
  const ir::Module& input_;
  std::set<ir::Words> seen_;
  bool applies_;
};

Status check_finder(const reduce::Finder& finder, const ir::Context& context, ValidityCheck& validity) {
  const reduce::Opportunities found = finder.find(context);
  if (found.empty()) return {};
  // Each finder starts anew, so that an input keeps its meaning when the table changes.
  std::mt19937 random(context.module().generator);
  const ir::Context candidate(testing::apply_random(context, found, random));
  [[maybe_unused]] const reduce::Size size(candidate);  // The search measures every candidate, valid or not.
  if (finder.asks_validator || finder.role == reduce::Role::Break) return {};
  return validity.check(finder.name, candidate.module());
}

Result<ir::Module> after_passes(ir::Module module, const std::vector<std::string>& flags) {
  opt::PassManager passes;
  Status status = passes.add(flags);
  if (status) status = passes.run(module, {.validation = std::nullopt, .explain = [](const std::string&) {}});
  if (!status) return status.error();
  return module;
}

Status check_pass(const std::string& flag, const ir::Module& module, ValidityCheck& validity) {
  const Result<ir::Module> result = after_passes(module, {flag});
  if (result) return validity.check(flag, *result);
  if (!validity.applies()) return {};
  return Error{"a pass refused a valid module: " + result.error().message + "\n" + listing_of(module)};
}

Status check_analyses(const ir::Context& context) {
  context.get<analysis::Uniformity>();
  context.get<analysis::WorkgroupUniformity>();
  const auto& timing = context.get<analysis::TimingLeaks>();
  for (const analysis::TimingLeak& leak : timing.leaks())
    if (timing.path(leak).empty()) return Error{"a timing leak has no path"};
  if (context.size() == 0) return {};

  const ir::Index root[] = {ir::Index(context.module().generator % context.size())};
  const std::vector<analysis::Node> roots = analysis::nodes_of(context, root);
  for (const auto direction : {analysis::Direction::Backward, analysis::Direction::Forward}) {
    const analysis::Slice slice(context.get<analysis::DependencyGraph>(), roots, direction);
    for (const analysis::Node node : slice.nodes())
      if (!slice.contains(slice.came_from(node))) return Error{"a slice's path leaves the slice"};
  }
  if (!reduce::Scope(context, ir::Id::None, true).respected_by(context))
    return Error{"a module does not keep its own interface"};
  return {};
}

// Loops that can be split, calls, a sampled value and a divergent boolean: what the examples have little of.
constexpr std::string_view kFragmentSeed = R"(#version 450
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) buffer B { int a[8]; int b[8]; } data;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
bool bright(inout float sum) {
  for (int i = 0; i < 2; ++i) {
    if (sum > 1.0) return true;
    sum += texture(image, place).x;
  }
  return false;
}
void main() {
  float sum = place.x;
  if (sum < 0.0 || bright(sum)) discard;
  for (int i = 0; i < 7; ++i) {
    data.a[i] = i;
    data.b[i + 1] = 2;
  }
  colour = vec4(sum);
})";

}  // namespace

Status check_finders(std::string_view bytes) {
  Result<ir::Module> module = module_in_binary(bytes);
  if (!module) return {};
  const ir::Context context(*std::move(module));
  ValidityCheck validity(context);
  if (Status kept = check_analyses(context); !kept) return kept;
  for (const reduce::Finder& finder : reduce::builtin_finders())
    if (Status kept = check_finder(finder, context, validity); !kept) return kept;
  std::mt19937 random(context.module().generator);
  for (const std::string& flag : testing::each_pass_flag(random))
    if (Status kept = check_pass(flag, context.module(), validity); !kept) return kept;
  return {};
}

std::vector<std::string> finders_seeds() {
  std::set<std::string> seeds;
  for (const testing::FinderExample& example : testing::finder_examples()) seeds.insert(binary_of(example.module));
  for (const ir::Module& module : {testing::compiled(kFragmentSeed, "frag"), testing::generated(1, 1)}) {
    seeds.insert(binary_of(module));
    seeds.insert(binary_of(*after_passes(module, {"--ssa", "--sweep"})));
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace spvshrink::fuzz
