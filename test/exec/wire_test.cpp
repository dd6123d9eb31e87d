#include "exec/vulkan/wire.h"

#include <gtest/gtest.h>

namespace spvshrink::vulkan {
namespace {

TEST(Wire, CarriesARequest) {
  const Inputs inputs{"main", 7, {1, 2, 3}, {{{1, 2}, {4, 5}}}, Bytes{6}, {{9, "1.5"}}, std::chrono::seconds(2), false};
  Request request;
  ASSERT_TRUE(decode(encode(Request{{10, 11}, inputs}), request));
  EXPECT_EQ(request.words, (ir::Words{10, 11}));
  const auto fields = [](const Inputs& i) {
    return std::tie(i.entry, i.seed, i.groups, i.buffers, i.push, i.spec, i.timeout, i.validate);
  };
  EXPECT_TRUE(fields(request.inputs) == fields(inputs));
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
}  // namespace spvshrink::vulkan
