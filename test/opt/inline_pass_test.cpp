#include "opt/execution.h"
#include "opt/run_passes.h"
#include "testing/shaders.h"

namespace spvshrink::opt {
namespace {

// Every invocation takes its own way through `f`. Merging blocks first puts calls into loop headers.
void expect_inlined_alike(const std::string& functions, const std::string& statement = "data[n] = f(n);") {
  const ir::Module module = testing::compiled(
      "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Data { uint data[]; };\n" + functions +
      "\nvoid main() { uint n = gl_LocalInvocationID.x;" + statement + "}");
  const std::string expected = testing::digest_of(module);
  for (const ir::Module& form : {module, testing::optimized(module, {"--ssa", "--merge-blocks"})}) {
    const ir::Module result = testing::optimized(form, {"--inline"});
    EXPECT_EQ(testing::count_opcode(result, ir::Op::OpFunction), 1) << functions;
    EXPECT_EQ(testing::digest_of(result), expected) << functions;
  }
}

TEST(InlinePass, EarlyReturnsSkipTheRest) {
  SKIP_WITHOUT_DEVICE();
  expect_inlined_alike("uint f(uint a) { if (a > 9) return 1; data[a + 64] = 5; return 2; }");
  expect_inlined_alike("uint f(uint a) { if (a > 9) { if (a > 20) return 1; ++a; } if (a == 3) return 7; return a; }");
  expect_inlined_alike("uint f(uint a) { switch (a & 3) { case 1: return 3; case 2: ++a; } return a; }");
  expect_inlined_alike("uint f(uint a) { for (;;) if ((a += 7) > 40) return a; }");
}

TEST(InlinePass, ValuesStillLeaveLoopsThatAlsoReturn) {
  SKIP_WITHOUT_DEVICE();
  expect_inlined_alike(R"(uint f(uint a) {
    uint v, w;
    do {
      do { if (a % 11 == 0) return a; v = a * 3; } while (++a % 4 != 0);
      w = v + 1;
    } while (a < 30);
    return v * w;
  })");
}

TEST(InlinePass, CallsInEveryPartOfALoop) {
  SKIP_WITHOUT_DEVICE();
  const std::string callee = "uint f(uint a) { if (a > 9) return 3; return 1; }\n";
  const std::string loops =
      "for (uint i = 0; i < 20 + f(i); i += f(n)) data[n] += f(i); do data[n] += n; while (f(data[n] & 15) == 1 && n "
      "== 1);";
  expect_inlined_alike(callee, loops);
  expect_inlined_alike(callee + "void g(uint n) {" + loops + "}", "g(n); g(n);");
}

}  // namespace
}  // namespace spvshrink::opt
