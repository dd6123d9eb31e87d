// Nobody may be blamed for what the stand-in compiler makes. SPVSHRINK_CAMPAIGN=5700 runs the full campaign.
#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include "amber/problem.h"
#include "amber/shaders.h"
#include "exec/compare.h"
#include "exec/reference/reference.h"
#include "exec/results.h"
#include "io/input.h"
#include "ir/constants.h"
#include "opt/run_passes.h"
#include "oracle/mismatch/comparison.h"
#include "stand_in/compiler.h"
#include "stand_in/float_shaders.h"
#include "testing/generator.h"
#include "testing/shaders.h"

namespace spvshrink::stand_in {
namespace {

exec::Outcome interpreted(const exec::Job& job) { return *exec::reference::open_reference()->run(job, {}); }

// The job with its first stage compiled, on the data of an earlier run.
exec::Job compiled_job(exec::Job job, const exec::Outcome& earlier, const Choices& choices) {
  job.stages.front().words = ir::serialize(compile(*ir::parse(job.stages.front().words), choices));
  job.inputs = exec::with_contents_of(earlier, std::move(job.inputs));
  return job;
}

std::vector<std::string> files_in(const char* variable, std::string_view extension) {
  std::vector<std::string> paths;
  std::istringstream folders(std::getenv(variable) != nullptr ? std::getenv(variable) : "");
  for (std::string folder; std::getline(folders, folder, ':');)
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
      if (entry.path().extension() == extension) paths.push_back(entry.path().string());
  std::ranges::sort(paths);
  return paths;
}

class StandInCampaign : public ::testing::Test {
 protected:
  void expect_nobody_blamed(exec::Job job, uint64_t seed) {
    ++shaders_;
    const oracle::Translator translator = [seed](const reduce::Trial& input) {
      return oracle::Translation{.module = compile(*ir::parse(input.candidate.words()), Choices(seed))};
    };
    const exec::Outcome before = interpreted(job);
    if (!before.done() || !before.indecision.empty()) return;
    job.inputs.timeout *= 20;
    oracle::Comparison comparison({*reference_, *reference_, *reference_}, job, translator,
                                  {ir::Case(job.stages.front().words)});
    const oracle::MismatchVerdict verdict = comparison.on_reference({});
    EXPECT_FALSE(verdict.blame.any()) << verdict.detail;
    using Kind = oracle::MismatchVerdict::Kind;
    if (verdict.kind == Kind::Unchanged || verdict.kind == Kind::LeftOpen) return;
    ASSERT_TRUE(verdict.agrees()) << verdict.detail;
    ++compared_;
    const exec::Outcome after = comparison.outcomes({})[1];
    if (!after.done()) return;  // Where the shader is undecided, the output may be undefined.
    if (exec::digest(before) != exec::digest(after)) ++with_other_bits_;
    // That two ranges meet is little. A device that runs the output must be in the input's range.
    EXPECT_EQ(exec::first_difference(before, exec::nominal_execution(after)).value_or(""), "");
    for (const exec::Memory& memory : before.memories) {
      for (uint32_t at = 0; at + 4 <= memory.after.size(); at += 4) {
        if (std::memcmp(&memory.after[at], &memory.before[at], 4) == 0) continue;
        ++(exec::overlaps_any(memory.undecided, {at, 0, 32}) ? undecided_words_ : decided_words_);
      }
    }
  }

  void expect_nobody_blamed(const std::string& name, exec::Stage stage) {
    SCOPED_TRACE(name);
    const exec::Inputs inputs{.timeout = std::chrono::milliseconds(500), .size = {4, 2}};
    expect_nobody_blamed({{std::move(stage)}, inputs}, testing::first_campaign_seed() + shaders_);
  }

  void TearDown() override {
    if (IsSkipped()) return;
    std::cout << shaders_ << " shaders, " << compared_ << " compared, " << with_other_bits_ << " with other bits; "
              << decided_words_ << " words decided, " << undecided_words_ << " undecided\n";
    // A reference that decided nothing would blame nobody either.
    EXPECT_GT(decided_words_, 2 * undecided_words_);
  }

  const std::unique_ptr<exec::Executor> reference_ = exec::reference::open_reference();
  const size_t stride_ = testing::campaign_size(0) == 0 ? 25 : 1;
  size_t shaders_ = 0;
  size_t compared_ = 0;
  size_t with_other_bits_ = 0;
  size_t decided_words_ = 0;
  size_t undecided_words_ = 0;
};

TEST_F(StandInCampaign, FloatShaders) {
  const unsigned first = testing::first_campaign_seed();
  for (unsigned seed = first; seed < first + testing::campaign_size(60); ++seed) {
    const FloatShader shader(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", " + shader.modes + "\n" + shader.source);
    expect_nobody_blamed(shader.job, seed);
  }
  EXPECT_GT(compared_, shaders_ * 3 / 4);
  EXPECT_GT(with_other_bits_, compared_ / 2);
}

// They have loops, calls, shared memory, subgroups and images, and take fifty times as long.
TEST_F(StandInCampaign, LargerShaders) {
  for (const auto& [arguments, stage] : {std::pair("1 --with all", "comp"), {"1 --with all --fragment", "frag"}}) {
    unsigned seed = testing::first_campaign_seed();
    for (const std::string& glsl : testing::generated_sources(seed, 1 + testing::campaign_size(0) / 100, arguments)) {
      SCOPED_TRACE("make_shader.py " + std::to_string(seed) + " " + arguments);
      expect_nobody_blamed({{{ir::serialize(testing::compiled(glsl, stage))}}, {.seed = seed, .size = {4, 2}}}, seed);
      ++seed;
    }
  }
  EXPECT_GT(compared_, shaders_ * 3 / 4);
}

TEST_F(StandInCampaign, AssemblyCorpus) {
  for (testing::CorpusShader& shader : testing::corpus(stride_))
    expect_nobody_blamed(shader.name, {std::move(shader.words)});
}

TEST_F(StandInCampaign, BinaryCorpora) {
  const std::vector<std::string> paths = files_in("SPVSHRINK_BINARY_CORPORA", ".spv");
  if (paths.empty()) GTEST_SKIP() << "needs SPVSHRINK_BINARY_CORPORA";
  for (size_t at = 0; at < paths.size(); at += stride_)
    if (const Result<ir::Module> module = io::read_module(paths[at]))
      expect_nobody_blamed(paths[at], {ir::serialize(*module)});
}

// Each shader runs alone and on seeded data, since the scripts' own pictures are large.
TEST_F(StandInCampaign, AmberCorpus) {
  const std::vector<std::string> paths = files_in("SPVSHRINK_AMBER_CORPUS", ".amber");
  if (paths.empty()) GTEST_SKIP() << "needs SPVSHRINK_AMBER_CORPUS";
  for (size_t at = 0; at < paths.size(); at += stride_) {
    const Result<amber::Source> script = amber::Source::read(paths[at]);
    ASSERT_TRUE(script) << script.error().message;
    for (const amber::ShaderSource& shader : script->shaders()) {
      if (shader.language == "PASSTHROUGH") continue;
      try {
        const ir::Module module = amber::compile_shader(*script, shader, {});
        expect_nobody_blamed(paths[at] + ": " + std::string(shader.name), {ir::serialize(module)});
      } catch (const amber::Problem&) {
        ++shaders_;
      }
    }
  }
}

TEST(StandIn, EachFreedomOnNumbersChangesTheBitsOfResults) {
  for (size_t number = 0; number < static_cast<size_t>(Freedom::MergeBlocks); ++number) {
    bool changes = false;
    for (uint64_t seed = 0; seed < 200 && !changes; ++seed) {
      const exec::Job job = FloatShader(seed).job;
      const exec::Outcome before = interpreted(job);
      const exec::Outcome after = interpreted(compiled_job(job, before, Choices(seed, static_cast<Freedom>(number))));
      changes = before.done() && after.done() && exec::digest(before) != exec::digest(after);
    }
    EXPECT_TRUE(changes) << "freedom " << number;
  }
}

TEST(StandIn, MayMakeUndefinedOnlyWhatWasUndecided) {
  const auto compiled = [](const std::string& body) {
    return testing::compiled(
        "#version 450\nlayout(binding = 0) buffer B { float a, b, root, other, table[2]; };\nvoid main() {" + body +
        "}");
  };
  const auto is_blamed = [&](const std::string& body, const std::string& rewritten) {
    const auto data = std::bit_cast<std::array<uint8_t, 24>>(std::array<float, 6>{2, -1e-9F});
    const exec::Job job{{{ir::serialize(compiled(body))}}, {.buffers = {{{0, 0}, {data.begin(), data.end()}}}}};
    const auto reference = exec::reference::open_reference();
    const auto translator = [&](const reduce::Trial&) { return oracle::Translation{.module = compiled(rewritten)}; };
    oracle::Comparison comparison({*reference, *reference, *reference}, job, translator,
                                  {ir::Case(job.stages.front().words)});
    return comparison.on_reference({}).blame.any();
  };
  EXPECT_FALSE(is_blamed("root = sqrt((a + b) - a);", "root = sqrt(b);"));
  EXPECT_FALSE(is_blamed("if (sqrt((a + b) - a) > 1.0) root = 1.0;", "if (sqrt(b) > 1.0) root = 1.0;"));
  EXPECT_FALSE(is_blamed("root = table[int(floor((a + b) - a))];", "root = table[int(floor(b))];"));
  EXPECT_TRUE(is_blamed("root = sqrt((a + b) - a); other = 1.0;", "root = sqrt(b); other = 2.0;"));
  EXPECT_TRUE(is_blamed("root = sqrt((a + b) - a); other = 1.0;", "root = sqrt(b); other = sqrt(b);"));
  EXPECT_TRUE(is_blamed("root = sqrt(-b);", "root = sqrt(b);"));
}

TEST(StandIn, MergesBlocksAndReordersWhatMayNotAlias) {
  const ir::Module module = testing::compiled(R"(#version 450
    layout(binding = 0) buffer A { uint a; uint result; };
    layout(binding = 0) buffer B { uint b; };
    void main() { do { a = 1u; b = 2u; } while (false); })");
  EXPECT_LT(testing::count_opcode(compile(module, Choices(0, Freedom::MergeBlocks)), ir::Op::OpLabel),
            testing::count_opcode(module, ir::Op::OpLabel));
  std::set<uint64_t> stored_first;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const ir::Context output(compile(module, Choices(seed, Freedom::Reorder)));
    const auto& code = output.module().instructions;
    const auto store = std::ranges::find(code, ir::Op::OpStore, &ir::Instruction::opcode);
    stored_first.insert(ir::constant_value(output, ir::Store(*store).value()).value_or(0));
  }
  EXPECT_EQ(stored_first, (std::set<uint64_t>{1, 2}));
}

}  // namespace
}  // namespace spvshrink::stand_in
