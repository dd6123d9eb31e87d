// Holds the reference's ranges against a driver, on generated shaders. SPVSHRINK_TEST_DRIVER chooses it, since two
// builds of Mesa cannot share a process. SPVSHRINK_CAMPAIGN=500 runs the full campaign.
#include <filesystem>
#include <random>

#include "opt/execution.h"
#include "testing/generator.h"
#include "testing/shaders.h"

namespace spvshrink::exec {
namespace {

std::string environment_text(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

class ReferenceOnDrivers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (driver_.empty()) {
      SKIP_WITHOUT_DEVICE();
      device_ = testing::shared_device()->get();
      return;
    }
    const std::string manifest = driver_ == "swiftshader" ? "/usr/lib/chromium/vk_swiftshader_icd.json"
                                                          : environment_text("SPVSHRINK_NEW_LAVAPIPE");
    if (!std::filesystem::exists(manifest)) GTEST_SKIP() << driver_ << " is not installed";
    for (const char* name : {"VK_ICD_FILENAMES", "VK_DRIVER_FILES"}) setenv(name, manifest.c_str(), 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
    static auto* const opened = new auto(vulkan::open_device(""));
    ASSERT_TRUE(*opened) << opened->error().message;
    device_ = (*opened)->get();
  }

  void expect_within_ranges(const std::string& arguments, std::string_view stage, unsigned usual_count) {
    const std::string wanted = environment_text("SPVSHRINK_CAMPAIGN");
    const auto count = wanted.empty() ? usual_count : static_cast<unsigned>(std::stoul(wanted));
    // SwiftShader has only numbers of 32 bits.
    const std::string all =
        arguments +
        (driver_ == "swiftshader" ? " --with floats,vectors,shared,atomics,subgroups,images" : " --with all");
    unsigned seed = testing::first_campaign_seed();
    size_t changed = 0;
    size_t undecided = 0;
    for (const std::string& glsl : testing::generated_sources(seed, count, all)) {
      SCOPED_TRACE("make_shader.py " + std::to_string(seed) + " " + all);
      const ir::Module module = testing::compiled(glsl, stage);
      Inputs inputs{.seed = seed++, .size = {8, 6}};
      const Outcome got = *device_->run({{{ir::serialize(module)}}, inputs}, {});
      inputs.subgroup_size = std::max(got.subgroup_size, 1U);
      const Outcome allowed = testing::interpreted(module, inputs);
      EXPECT_EQ(got.reason() + allowed.reason() + allowed.indecision, "");
      if (!got.done() || !allowed.done()) continue;
      EXPECT_EQ(first_difference(got, allowed).value_or(""), "");
      for (const Memory& memory : allowed.memories) count_words(memory, changed, undecided);
    }
    RecordProperty("changed", std::to_string(changed));
    RecordProperty("undecided", std::to_string(undecided));
    // An interpreter that decided nothing would agree with any driver.
    EXPECT_GT(changed, 4 * undecided);
  }

  // Strips of two triangles, which reach off the picture, behind the eye and through every plane.
  void expect_clipped_draws_within_ranges() {
    // Mesa's clipper gets NoPerspective wrong where a second plane cuts an edge that the first has made.
    const std::string head =
        std::string("#version 450\n#define KIND ") + (driver_ == "swiftshader" ? "noperspective" : "smooth");
    const ir::Words vertex = ir::serialize(testing::compiled(head + R"(
        layout(location = 0) in vec4 p; layout(location = 1) in vec4 a;
        layout(location = 0) out vec2 v; layout(location = 1) KIND out float n;
        void main() { gl_Position = p * 1.1; gl_ClipDistance[0] = a.w + 6.0; v = a.xy; n = a.z; })",
                                                             "vert"));
    const ir::Words fragment = ir::serialize(testing::compiled(head + R"(
        layout(location = 0) in vec2 v; layout(location = 1) KIND in float n;
        layout(location = 0) out vec4 c; layout(location = 1) out vec4 d;
        void main() { c = vec4(v, n, gl_FrontFacing); d = vec4(gl_FragCoord.zw, dFdxFine(v.x), dFdyFine(v.y)); })",
                                                               "frag"));
    const std::string wanted = environment_text("SPVSHRINK_CAMPAIGN");
    const unsigned first = testing::first_campaign_seed();
    size_t changed = 0;
    size_t undecided = 0;
    for (unsigned seed = first; seed < first + (wanted.empty() ? 24 : std::stoul(wanted)); ++seed) {
      std::mt19937 random(seed);
      const auto between = [&](float low, float high) {
        return std::bit_cast<uint32_t>(low + (high - low) * static_cast<float>(random() % 4096) / 4096);
      };
      const float reach = std::array{1.0F, 3.0F, 40.0F}[seed % 3];
      std::vector<uint32_t> positions;
      for (int corner = 0; corner < 4; ++corner)
        positions.insert(positions.end(),
                         {between(-reach, reach), between(-reach, reach), between(seed % 4 == 0 ? 0 : -0.3F, 1),
                          between(seed % 2 == 0 ? 1 : -0.5F, 2)});
      Inputs inputs{.seed = seed, .size = {16, 12}, .draw = Draw()};
      const TexelFormat format = plain_format(Scalar::Kind::Float, 32, 4);
      for (const uint32_t location : {0, 1}) {
        inputs.images[attribute_slot(location)] = {.format = format, .dim = spv::Dim::Buffer, .extent = {4, 1, 1}};
        inputs.images[colour_slot(location)] = {.format = format, .extent = {16, 12, 1}};
      }
      inputs.buffers[attribute_slot(0)] = testing::bytes_of(positions);
      const Job job{{{vertex}, {fragment}}, inputs};
      const Outcome got = *device_->run(job, {});
      const Outcome allowed = *reference::open_reference()->run(job, {});
      ASSERT_EQ(got.reason() + allowed.reason(), "") << seed;
      EXPECT_EQ(first_difference(got, allowed).value_or(""), "") << seed;
      for (const Memory& memory : allowed.memories) count_words(memory, changed, undecided);
    }
    RecordProperty("changed", std::to_string(changed));
    RecordProperty("undecided", std::to_string(undecided));
    EXPECT_GT(changed, 3 * undecided);
  }

  // Shaders that nobody here wrote. Those that either side cannot run, or that are undefined on this data, are passed
  // over.
  void expect_corpus_within_ranges(const std::vector<testing::CorpusShader>& shaders) {
    int compared = 0;
    for (const testing::CorpusShader& shader : shaders) {
      Job job{{{shader.words}}, {.timeout = std::chrono::seconds(1), .size = {6, 4}}};
      const auto interpret = [&] { return *reference::open_reference()->run(job, {}); };
      if (!interpret().done()) continue;
      const Outcome got = *device_->run({job.stages, {.size = job.inputs.size}}, {});
      job.inputs.subgroup_size = got.subgroup_size;
      const Outcome allowed = interpret();
      if (!got.done() || !allowed.done()) continue;
      EXPECT_EQ(first_difference(got, allowed).value_or(""), "") << shader.name;
      ++compared;
    }
    RecordProperty("compared", compared);
    EXPECT_GT(compared, 0);
  }

  void expect_formatless_read_runs_or_is_refused() {
    const ir::Module module = testing::compiled(R"(#version 450
      #extension GL_EXT_shader_image_load_formatted : require
      layout(binding = 0) uniform image2D picture;
      void main() { imageStore(picture, ivec2(0), imageLoad(picture, ivec2(1))); })");
    const Outcome outcome = *device_->run({{{ir::serialize(module)}}}, {});
    EXPECT_TRUE(outcome.done() || outcome.failure->required == "shaderStorageImageReadWithoutFormat")
        << outcome.reason();
    EXPECT_FALSE(driver_ == "swiftshader" && outcome.done());
  }

 private:
  static void count_words(const Memory& memory, size_t& changed, size_t& undecided) {
    for (size_t at = 0; at + 4 <= memory.after.size(); at += 4)
      changed += std::memcmp(&memory.after[at], &memory.before[at], 4) != 0 ? 1 : 0;
    for (const ByteSpan& span : memory.undecided) undecided += (span.end - span.offset + 3) / 4;
  }

  std::string driver_ = environment_text("SPVSHRINK_TEST_DRIVER");
  Executor* device_ = nullptr;
};

TEST_F(ReferenceOnDrivers, AllowsWhatComputeShadersGive) { expect_within_ranges("1", "comp", 3); }

TEST_F(ReferenceOnDrivers, AllowsWhatFragmentShadersGive) { expect_within_ranges("1 --fragment", "frag", 2); }

TEST_F(ReferenceOnDrivers, AllowsWhatClippedTrianglesGive) { expect_clipped_draws_within_ranges(); }

TEST_F(ReferenceOnDrivers, AnImageWithoutFormatIsReadOnlyWhereTheDeviceOffersThat) {
  expect_formatless_read_runs_or_is_refused();
}

TEST_F(ReferenceOnDrivers, AllowsWhatTheCorpusGives) {
  // The generator cannot stand in here: its shaders are made to find the bugs of drivers, and do crash some.
  if (environment_text("SPVSHRINK_CORPUS").empty()) GTEST_SKIP() << "needs SPVSHRINK_CORPUS";
  const std::vector<testing::CorpusShader> shaders =
      testing::corpus(environment_text("SPVSHRINK_CAMPAIGN").empty() ? 20 : 1);
  expect_corpus_within_ranges(shaders);
}

}  // namespace
}  // namespace spvshrink::exec
