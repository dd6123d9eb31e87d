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
