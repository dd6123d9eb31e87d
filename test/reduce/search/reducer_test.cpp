#include "reduce/search/reducer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "reduce/candidates.h"
#include "reduce/size.h"
#include "support/hash.h"
#include "testing/named_module.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

using ir::Op;
using ModulePredicate = std::function<bool(const ir::Module&)>;

reduce::Options strict_options() {
  reduce::Options options;
  options.fail_on_validation_error = true;
  return options;
}

reduce::Reduction shrunk(const ir::Module& input, const ModulePredicate& interesting,
                         const reduce::Options& options = strict_options()) {
  Result<reduce::Reduction> reduction = reduce::reduce(
      ir::Case(ir::serialize(input)),
      [&](const reduce::Trial& trial) -> Result<bool> { return interesting(*ir::parse(trial.candidate.words())); },
      options);
  if (!reduction) throw std::runtime_error(reduction.error().message);
  return *std::move(reduction);
}

ModulePredicate has_all(std::vector<Op> opcodes) {
  return [opcodes = std::move(opcodes)](const ir::Module& module) {
    return std::all_of(opcodes.begin(), opcodes.end(), [&](Op opcode) { return count_opcode(module, opcode) > 0; });
  };
}

// Capability, memory model, entry point, two types, and a function of one block.
constexpr size_t kEmptyShader = 9;

TEST(Reducer, FindsOneInstructionAmongThousandsInFewCalls) {
  const reduce::Reduction result = shrunk(generated(1, 12), has_all({Op::OpBitwiseOr}));
  EXPECT_EQ(ir::count_instructions(result.result.words()), kEmptyShader + 3);
  EXPECT_LT(result.statistics.calls, 40U);
  EXPECT_EQ(result.ending, reduce::Ending::Minimal);
}

TEST(Reducer, ShrinksEveryCorpusModuleToAnEmptyShader) {
  for (const CorpusShader& shader : corpus())
    EXPECT_LE(ir::count_instructions(shrunk(*ir::parse(shader.words), has_all({})).result.words()), kEmptyShader + 1)
        << shader.name;
}

TEST(Reducer, ShowsTheTestOnlyValidModulesAndEachOnce) {
  std::set<ir::Words> seen;
  const ModulePredicate wanted = has_all({Op::OpLoopMerge, Op::OpFunctionCall, Op::OpAccessChain});
  const reduce::Reduction result = shrunk(generated(2, 2), [&](const ir::Module& module) {
    EXPECT_EQ(validation_error(module), "");
    EXPECT_TRUE(seen.insert(ir::serialize(module)).second);
    return wanted(module);
  });
  EXPECT_EQ(result.statistics.calls, seen.size());
}

TEST(Reducer, LeavesNoSingleOpportunityThatSavesAWordAndPasses) {
  const ModulePredicate wanted = has_all({Op::OpLoopMerge, Op::OpSelectionMerge, Op::OpStore, Op::OpIMul});
  const ir::Context result(*ir::parse(shrunk(generated(3, 2), wanted).result.words()));
  size_t tried = 0;
  for (const reduce::Finder& finder : reduce::builtin_finders()) {
    if (finder.role != reduce::Role::Shrink) continue;
    const reduce::Opportunities found = finder.find(result);
    for (size_t only = 0; only < found.size(); ++only, ++tried) {
      const ir::Context candidate(apply_chosen(result, found, [&](size_t number) { return number == only; }));
      EXPECT_FALSE(reduce::Size(candidate) < reduce::Size(result) &&
                   reduce::Size(candidate).words < reduce::Size(result).words &&
                   validation_error(candidate.module()).empty() && wanted(candidate.module()))
          << finder.name;
    }
  }
  EXPECT_GT(tried, 10U);
}

TEST(Reducer, ARerunOnAMinimalResultFindsNothing) {
  const std::vector<std::vector<Op>> failures{{Op::OpLoopMerge, Op::OpStore},
                                              {Op::OpFunctionCall, Op::OpIMul, Op::OpAccessChain},
                                              {Op::OpSelectionMerge, Op::OpLoad, Op::OpLoopMerge}};
  for (unsigned seed = 1; seed <= 3; ++seed) {
    const ModulePredicate wanted = has_all(failures[seed % failures.size()]);
    const ir::Module input = generated(seed, 2);
    ASSERT_TRUE(wanted(input)) << seed;
    const reduce::Reduction first = shrunk(input, wanted);
    ASSERT_EQ(first.ending, reduce::Ending::Minimal);
    EXPECT_FALSE(shrunk(*ir::parse(first.result.words()), wanted).result.is_smaller_than(first.result)) << seed;
  }
}

TEST(Reducer, CutsALongTextDownToWhatIsNeeded) {
  const std::string text = std::string(2500, 'a') + "needle" + std::string(4500, 'b');
  const NamedModule input = named_module("%file = OpString \"" + text + "\"\n%entry = OpLabel\nOpReturn\n");
  const reduce::Reduction result = shrunk(input.module, [](const ir::Module& module) {
    return std::ranges::any_of(module.instructions, [](const ir::Instruction& string) {
      return string.is(Op::OpString) && string.string(0).find("needle") != std::string::npos;
    });
  });
  EXPECT_LT(result.result.words().size(), 40U);
  EXPECT_LT(result.statistics.calls, 80U);
}

// As under the guard against undefined behaviour: a division may stay only with all that feeds it.
TEST(Reducer, ScreensFewCandidatesWhereMostAreRefused) {
  constexpr size_t kLinks = 400;
  std::string text = "%entry = OpLabel\n%a0 = OpLoad %int %out\n";
  for (size_t link = 0; link < kLinks; ++link)
    text += "%a" + std::to_string(link + 1) + " = OpSDiv %int %a" + std::to_string(link) + " %int2\n";
  text += "%last = OpSNegate %int %a" + std::to_string(kLinks) + "\nOpStore %out %last\nOpReturn\n";
  const ir::Context input(named_module(text).module);
  size_t screened = 0;
  reduce::Options options = strict_options();
  options.admit = [&](const ir::Context& candidate, size_t /*stage*/) {
    ++screened;
    return std::ranges::all_of(candidate.module().instructions, [&](const ir::Instruction& division) {
      return !division.is(Op::OpSDiv) || division.operands == input.definition(division.result).operands;
    });
  };
  const reduce::Reduction result = shrunk(input.module(), has_all({Op::OpSNegate}), options);
  EXPECT_LE(ir::count_instructions(result.result.words()), kEmptyShader + 3);
  EXPECT_LT(screened, kLinks / 4);
}

TEST(Reducer, KeepsABugInSomethingThatAnEditLeavesUnused) {
  const reduce::Reduction result = shrunk(generated(4, 1), has_all({Op::OpTypeRuntimeArray}));
  EXPECT_EQ(ir::count_instructions(result.result.words()), kEmptyShader + 2);
}

TEST(Reducer, GivesTheSameResultAtEveryJobCount) {
  const ir::Module input = generated(5, 2);
  // Erratic but deterministic, so that guesses about the next verdict often go wrong.
  const ModulePredicate erratic = [wanted = has_all({Op::OpLoopMerge, Op::OpLoad})](const ir::Module& module) {
    return wanted(module) && hash_words(ir::serialize(module)) % 3 != 0;
  };
  const reduce::Reduction serial = shrunk(input, erratic);
  for (const unsigned jobs : {2U, 8U}) {
    reduce::Options options = strict_options();
    options.jobs = jobs;
    const reduce::Reduction parallel = shrunk(input, erratic, options);
    EXPECT_EQ(parallel.result.words(), serial.result.words());
    EXPECT_EQ(parallel.statistics.calls, serial.statistics.calls);
  }
}

TEST(Reducer, AsksAFurtherConditionOnTheJobsThreadsBeforeTheTest) {
  const ModulePredicate allowed = has_all({Op::OpIMul});
  ir::Words serial;
  for (const unsigned jobs : {1U, 4U}) {
    std::atomic<size_t> on_callers_thread = 0;
    reduce::Options options = strict_options();
    options.jobs = jobs;
    options.admit = [&, caller = std::this_thread::get_id()](const ir::Context& candidate, size_t /*stage*/) {
      on_callers_thread += std::this_thread::get_id() == caller ? 1 : 0;
      return allowed(candidate.module());
    };
    const ModulePredicate test = [&](const ir::Module& module) {
      EXPECT_TRUE(allowed(module));
      return has_all({Op::OpIAdd})(module);
    };
    const ir::Words words = shrunk(generated(6, 1), test, options).result.words();
    if (jobs == 1) serial = words;
    EXPECT_EQ(words, serial);
    EXPECT_EQ(on_callers_thread > 0, jobs == 1);
  }
}

TEST(Reducer, StopsAtTheStepLimit) {
  reduce::Options options = strict_options();
  options.step_limit = 3;
  size_t calls = 0;
  const ir::Module input = generated(6, 1);
  const reduce::Reduction result = shrunk(
      input, [&](const ir::Module&) { return ++calls == 0; }, options);
  EXPECT_EQ(calls, 3U);
  EXPECT_EQ(result.ending, reduce::Ending::StepLimit);
  EXPECT_EQ(result.result.words(), ir::serialize(input));
}

TEST(Reducer, AStopKeepsTheBestThatWasReported) {
  std::stop_source stop;
  ir::Words reported;
  reduce::Options options = strict_options();
  options.stop = stop.get_token();
  options.on_improvement = [&](const ir::Case& best) {
    reported = best.words();
    stop.request_stop();
    return Status();
  };
  const reduce::Reduction result = shrunk(generated(6, 1), has_all({Op::OpIAdd}), options);
  EXPECT_EQ(result.ending, reduce::Ending::Stopped);
  EXPECT_EQ(result.result.words(), reported);
}

TEST(Reducer, ATargetFunctionLeavesTheOthersAlone) {
  const ir::Context input(generated(7, 2));
  reduce::Options options = strict_options();
  options.target_function = input.function(ir::FunctionId(1)).id;
  const ir::Context result(*ir::parse(shrunk(input.module(), has_all({}), options).result.words()));
  ASSERT_EQ(result.functions().size(), 3U);
  for (const ir::FunctionId function : result.functions()) {
    const size_t emptied = 4 + input.function(function).parameters.size();
    EXPECT_EQ(result.function(function).all.size(), function == 1U ? emptied : input.function(function).all.size());
  }
}

TEST(Reducer, KeepsTheInterfaceWhenAsked) {
  reduce::Options options = strict_options();
  options.keep_interface = true;
  const ir::Context input(generated(8, 1));
  const ir::Context result(*ir::parse(shrunk(input.module(), has_all({}), options).result.words()));
  EXPECT_EQ(result.code().size(), 4U);
  EXPECT_EQ(count_opcode(result.module(), Op::OpVariable), 2U);
  EXPECT_EQ(count_opcode(result.module(), Op::OpMemberDecorate), count_opcode(input.module(), Op::OpMemberDecorate));
  EXPECT_EQ(count_opcode(result.module(), Op::OpExecutionMode), 1U);
}

TEST(Reducer, StaysValidForVulkanWhenAsked) {
  reduce::Options options = strict_options();
  options.validation->target_env = "vulkan1.1";
  const ir::Words words =
      shrunk(generated(9, 1), has_all({Op::OpTypeRuntimeArray, Op::OpStore}), options).result.words();
  EXPECT_TRUE(ir::validate(words, *options.validation));
  EXPECT_LT(ir::count_instructions(words), 25U);
}

TEST(Reducer, ShrinksABrokenModuleWithoutTheValidator) {
  const NamedModule broken = named_module(R"(%entry = OpLabel
%x = OpIAdd %int %nowhere %int1
OpSelectionMerge %missing None
OpBranchConditional %maybe %entry %next
%next = OpLabel
%y = OpNot %int %x
)");
  reduce::Options options;
  options.validation.reset();
  const reduce::Reduction result = shrunk(broken.module, has_all({Op::OpNot}), options);
  EXPECT_EQ(ir::count_instructions(result.result.words()), 1U);
  EXPECT_EQ(result.statistics.validations, 0U);
}

TEST(Reducer, KeepsADetourOnlyIfItEndsSmaller) {
  const NamedModule input = named_module("%entry = OpLabel\n%x = OpNot %int %int1\nOpReturn\n");
  const ModulePredicate wanted = [](const ir::Module& module) {
    return count_opcode(module, Op::OpNot) + count_opcode(module, Op::OpNop) > 0;
  };
  for (const size_t nops : {1, 5}) {
    reduce::Options options = strict_options();
    options.finders.push_back(
        {"pad", "",
         [nops](const ir::Context& context) -> reduce::Opportunities {
           return {{1, 1, [nops, end = context.block(ir::BlockId(0)).terminator](reduce::Draft& draft) {
                      for (size_t n = 0; n < nops; ++n) draft.insert_before(end, ir::statement(Op::OpNop));
                    }}};
         },
         reduce::Role::Detour});
    const ir::Words words = shrunk(
                                input.module,
                                [&](const ir::Module& module) {
                                  const size_t found = count_opcode(module, Op::OpNop);
                                  return wanted(module) && (found == 0 || found == nops);
                                },
                                options)
                                .result.words();
    EXPECT_EQ(ir::count_instructions(words), kEmptyShader + (nops == 1 ? 1 : 3));
  }
}

TEST(Reducer, ReportsAFinderThatBreaksTheModule) {
  reduce::Options options = strict_options();
  options.finders = {finder_named("remove-anything")};
  options.finders[0].role = reduce::Role::Shrink;
  const Result<reduce::Reduction> result = reduce::reduce(
      ir::Case(ir::serialize(generated(1, 1))), [](const reduce::Trial&) -> Result<bool> { return true; }, options);
  ASSERT_FALSE(result);
  EXPECT_TRUE(result.error().message.starts_with("the finder remove-anything made an invalid module"));
}

TEST(Reducer, UsesAStockPassThatLeadsSomewhereSmaller) {
  const NamedModule input = named_module("%entry = OpLabel\n%x = OpNot %int %int1\nOpReturn\n");
  reduce::Options options = strict_options();
  options.stock_passes = [](ir::WordSpan, const std::vector<std::string>&,
                            const std::stop_token&) -> Result<ir::Words> {
    return ir::serialize(named_module("%entry = OpLabel\nOpNop\nOpReturn\n").module);
  };
  const ir::Words words = shrunk(
                              input.module,
                              [](const ir::Module& module) {
                                return count_opcode(module, Op::OpNot) + count_opcode(module, Op::OpNop) > 0;
                              },
                              options)
                              .result.words();
  EXPECT_EQ(ir::count_instructions(words), kEmptyShader + 1);
}

TEST(Reducer, StopsAStockPassWhenOutOfTime) {
  reduce::Options options = strict_options();
  options.finders = {finder_named("stock-pass")};
  options.max_time = std::chrono::milliseconds(200);
  options.stock_passes = [](ir::WordSpan, const std::vector<std::string>&,
                            const std::stop_token& stop) -> Result<ir::Words> {
    EXPECT_TRUE(stop.stop_possible());
    while (stop.stop_possible() && !stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return Error{"stopped"};
  };
  EXPECT_EQ(shrunk(named_module("%entry = OpLabel\nOpReturn\n").module, has_all({}), options).ending,
            reduce::Ending::TimeLimit);
}

TEST(Reducer, AKernelsParametersAreItsInterface) {
  const NamedModule kernel = named_module(R"(OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%fn = OpTypeFunction %void %uint
%main = OpFunction %void None %fn
%n = OpFunctionParameter %uint
%entry = OpLabel
OpReturn
OpFunctionEnd
)");
  for (const bool keep : {false, true}) {
    reduce::Options options = strict_options();
    options.keep_interface = keep;
    const ir::Module result = *ir::parse(shrunk(kernel.module, has_all({}), options).result.words());
    EXPECT_EQ(count_opcode(result, Op::OpFunctionParameter), keep ? 1U : 0U);
  }
}

TEST(Reducer, NumbersTheIdsOfItsResultFromOne) {
  const ir::Context result(*ir::parse(shrunk(generated(1, 1), has_all({Op::OpIAdd})).result.words()));
  uint32_t expected = 1;
  for (const ir::Index index : result.instructions()) {
    if (result[index].result == ir::Id::None) continue;
    EXPECT_EQ(ir::raw(result[index].result), expected++);
  }
  EXPECT_EQ(result.module().bound, expected);
}

}  // namespace
}  // namespace spvshrink::testing
