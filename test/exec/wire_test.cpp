#include "exec/wire.h"

#include <gtest/gtest.h>

namespace spvshrink::exec {
namespace {

TEST(Wire, CarriesAJob) {
  const Inputs inputs{7, {1, 2, 3}, {{{1, 2}, {4, 5}}}, Bytes{6}, {{9, "1.5"}}, std::chrono::seconds(2), false};
  Job job;
  ASSERT_TRUE(decode(encode(Job{{{{10, 11}, "main"}, {{12}, ""}}, inputs, true}), job));
  EXPECT_EQ(job.stages.at(0).entry, "main");
  EXPECT_EQ(job.stages.at(1).words, ir::Words{12});
  EXPECT_TRUE(job.compile_only);
  const auto fields = [](const Inputs& i) {
    return std::tie(i.seed, i.groups, i.buffers, i.push, i.spec, i.timeout, i.validate);
  };
  EXPECT_TRUE(fields(job.inputs) == fields(inputs));
}

TEST(Wire, CarriesAnExplicitDraw) {
  Job sent{{{{10}, "main", {{3, 4}}}}};
  sent.inputs.images[colour_slot(1)] = {.format = texel_format("B8G8R8A8_UNORM").value(), .levels = 2};
  sent.inputs.samplers[{0, 1}] = {.max_lod = 3, .compare = CompareOp::Equal};
  sent.inputs.windows[{0, 2}] = {1, 256};
  sent.inputs.size = {5, 6};
  sent.inputs.draw = Draw{false, 3, 9, {{1, 7}}, DepthTest{CompareOp::Less}};
  sent.inputs.subgroups.size = 16;
  sent.inputs.features = {"shaderInt64"};
  Job job;
  ASSERT_TRUE(decode(encode(sent), job));
  const auto fields = [](const Job& j) {
    const Inputs& i = j.inputs;
    const Draw& draw = i.draw.value();
    return std::tuple(j.stages.at(0).spec, i.images.at(colour_slot(1)).format, i.samplers, i.windows.at({0, 2}).offset,
                      i.size, draw.vertices, draw.write_masks, draw.depth.value().passes, i.subgroups.size, i.features);
  };
  EXPECT_TRUE(fields(job) == fields(sent));
}

TEST(Wire, RefusesADamagedOutcome) {
  Outcome outcome{.memories = {{{}, "data", true, {{0, 4}}, Bytes(4), Bytes(4, 1)}}};
  const std::string message = encode(outcome);
  Outcome decoded;
  ASSERT_TRUE(decode(message, decoded));
  EXPECT_EQ(decoded.memories.at(0).after, Bytes(4, 1));
  for (size_t size = 0; size < message.size(); ++size) EXPECT_FALSE(decode(message.substr(0, size), decoded)) << size;
  outcome.memories[0].scalars[0].offset = 1;
  EXPECT_FALSE(decode(encode(outcome), decoded));
}

}  // namespace
}  // namespace spvshrink::exec
