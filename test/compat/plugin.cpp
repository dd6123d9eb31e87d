// Uses every function of the host's table on shader.spvasm, each so that another in its place would show.
#include <spirv-shrink/plugin.h>

#include <algorithm>
#include <stdexcept>

#define REQUIRE(...) ((__VA_ARGS__) ? void() : throw std::runtime_error("not so: " #__VA_ARGS__))

namespace {

using namespace spvshrink::plugin;

constexpr Index kMemoryModel = 1, kSeven = 8, kFunction = 11, kLoad = 13, kMerge = 15, kBranch = 16, kArm = 17;
constexpr Index kProduct = 18, kDifference = 19, kStore = 23, kSize = 26;

bool has(const std::vector<Index>& list, Index index) { return std::count(list.begin(), list.end(), index) == 1; }

void read_all(Editor& module, const char* value) {
  REQUIRE(module.size() == kSize && module.opcode(kProduct) == SpvOpIMul && module.operand_count(kProduct) == 2);
  REQUIRE(module.type_id(kProduct) == 4 && module.result_id(kProduct) == 14);
  REQUIRE(module.operand(kDifference, 1).word == 6 && module.operand(kDifference, 1).is_id == 1);
  REQUIRE(module.operand(kSeven, 0).word == 7 && module.operand(kSeven, 0).is_id == 0);
  REQUIRE(module.definition(14) == kProduct && !module.definition(99));
  REQUIRE(module.block_of(kProduct) == kArm && module.function_of(kProduct) == kFunction);
  REQUIRE(module.users(8) == std::vector{kLoad, kStore});
  REQUIRE(module.dominates(kLoad, kProduct) && !module.dominates(kProduct, kStore));
  REQUIRE(has(module.slice({kProduct}), kBranch) && !has(module.slice({kProduct}), kStore));
  REQUIRE(!has(module.slice({kProduct}, SPVSHRINK_SLICE_WITHOUT_CONTROL), kBranch));
  REQUIRE(has(module.slice({kProduct}, SPVSHRINK_SLICE_DEPENDENTS), kStore));
  module.explain(std::string("read ") + value);
}

// program.cpp looks at what comes of this.
void edit(Editor& editor, const char* /*value*/) {
  REQUIRE(editor.declare(SpvOpConstant, 4, {literal(7)}) == 6);
  const uint32_t copy = editor.fresh_id();
  editor.insert_before(kProduct, SpvOpCopyObject, 4, copy, {id(6)});
  editor.replace(kProduct, SpvOpIAdd, 4, 14, {id(copy), id(6)});
  editor.replace_uses(15, 14);
  editor.remove(kDifference);
}

std::vector<Offer> find_branch(const Module& module) {
  if (module.size() != kSize || module.opcode(kBranch) != SpvOpBranchConditional) return {};
  return {{kBranch, 1, 3}};
}

// The phi is wrong afterwards, unless the host repairs it.
void take_arm(Editor& editor, Index subject, uint32_t arm) {
  REQUIRE(subject == kBranch && arm == 1);
  REQUIRE(editor.claim(kBranch) && !editor.claim(kBranch));
  editor.remove(kMerge);
  editor.replace(kBranch, SpvOpBranch, 0, 0, {editor.operand(kBranch, arm)});
  editor.repair_control_flow();
}

void spoil(Editor& editor, Index /*subject*/, uint32_t /*variant*/) { editor.remove(kMemoryModel); }

void fill(Registry& registry) {
  registry.add_pass<read_all>("read", "Check what the host answers", "=TEXT");
  registry.add_pass<edit>("edit", "Make each kind of edit");
  registry.add_finder<find_branch, take_arm>("take-arm", "Keep the true arm");
  registry.add_finder<find_branch, spoil>("spoil", "Make an invalid module", SPVSHRINK_FINDER_ASKS_VALIDATOR);
}

void fail_with(void* message, const spvshrink_host* host, spvshrink_call call, const char* /*value*/) {
  host->fail(call, static_cast<const char*>(message));
}

}  // namespace

extern "C" uint32_t spvshrink_plugin_abi_version(void) { return SPVSHRINK_PLUGIN_ABI_VERSION; }

extern "C" void spvshrink_plugin_register(const spvshrink_host* host, spvshrink_call call) {
  Registry::fill(host, call, fill);
  // The C++ layer passes no data.
  host->add_pass(call, "give-up", nullptr, "Fail", fail_with, const_cast<char*>("as planned"));
}
