// Plugins in C++17: a thin layer over plugin_abi.h, whose comments hold the rules. Whatever a callback throws is caught
// here and ends the run with an error that names the plugin.
#pragma once

#include <spirv-shrink/plugin_abi.h>

#if __has_include(<spirv/unified1/spirv.h>)
#include <spirv/unified1/spirv.h>
#else
#include <spirv-shrink/fallback/spirv.h>
#endif

#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace spvshrink::plugin {

using Index = spvshrink_index;
using Operand = spvshrink_operand;
using Operands = std::vector<Operand>;

inline Operand id(uint32_t value) { return {value, 1}; }
inline Operand literal(uint32_t value) { return {value, 0}; }

// The module as it was when the callback began. Edits do not show here.
class Module {
 public:
  Module(const spvshrink_host* host, spvshrink_call call) : host_(host), call_(call) {}

  // Instructions are numbered from 0 up to this.
  uint32_t size() const { return host_->instruction_count(call_); }
  uint32_t opcode(Index index) const { return host_->opcode(call_, index); }
  uint32_t type_id(Index index) const { return host_->type_id(call_, index); }
  uint32_t result_id(Index index) const { return host_->result_id(call_, index); }
  uint32_t operand_count(Index index) const { return host_->operand_count(call_, index); }
  Operand operand(Index index, uint32_t number) const { return host_->operand(call_, index, number); }

  std::optional<Index> definition(uint32_t of_id) const { return found(host_->definition(call_, of_id)); }
  std::optional<Index> block_of(Index index) const { return found(host_->block_of(call_, index)); }
  std::optional<Index> function_of(Index index) const { return found(host_->function_of(call_, index)); }
  std::vector<Index> users(uint32_t of_id) const { return copied(host_->users(call_, of_id)); }
  bool dominates(Index first, Index second) const { return host_->dominates(call_, first, second) != 0; }
  // `flags` are SPVSHRINK_SLICE_*.
  std::vector<Index> slice(const std::vector<Index>& roots, uint32_t flags = 0) const {
    return copied(host_->slice(call_, roots.data(), count(roots), flags));
  }

 private:
  friend class Editor;

  static std::optional<Index> found(Index index) {
    return index == SPVSHRINK_NO_INSTRUCTION ? std::nullopt : std::optional(index);
  }
  static std::vector<Index> copied(spvshrink_list list) { return {list.items, list.items + list.count}; }
  template <typename T>
  static uint32_t count(const std::vector<T>& items) {
    return static_cast<uint32_t>(items.size());
  }

  const spvshrink_host* host_;
  spvshrink_call call_;
};

// Collects edits, which take effect together afterwards.
class Editor : public Module {
 public:
  using Module::Module;

  uint32_t fresh_id() { return host_->fresh_id(call_); }
  void remove(Index index) { host_->remove(call_, index); }
  void replace(Index index, uint32_t op, uint32_t type, uint32_t result, const Operands& operands = {}) {
    host_->replace(call_, index, op, type, result, operands.data(), count(operands));
  }
  void insert_before(Index index, uint32_t op, uint32_t type, uint32_t result, const Operands& operands = {}) {
    host_->insert_before(call_, index, op, type, result, operands.data(), count(operands));
  }
  void replace_uses(uint32_t from_id, uint32_t to_id) { host_->replace_uses(call_, from_id, to_id); }
  uint32_t declare(uint32_t op, uint32_t type, const Operands& operands = {}) {
    return host_->declare(call_, op, type, operands.data(), count(operands));
  }

  // For finders only.
  bool claim(Index index) { return host_->claim(call_, index) != 0; }
  void repair_control_flow() { host_->repair_control_flow(call_); }
  // For passes only.
  void explain(const std::string& line) { host_->explain(call_, line.c_str()); }
};

// One way to make the module smaller.
struct Offer {
  Index subject = 0;
  uint32_t variant = 0;
  uint32_t gain = 1;
};

class Registry {
 public:
  using Find = std::vector<Offer> (*)(const Module& module);
  using Apply = void (*)(Editor& editor, Index subject, uint32_t variant);
  using Pass = void (*)(Editor& editor, const char* value);

  template <Find find, Apply apply>
  void add_finder(const char* name, const char* summary, uint32_t flags = 0) {
    host_->add_finder(call_, name, summary, flags, call_find<find>, call_apply<apply>, nullptr);
  }

  template <Pass pass>
  void add_pass(const char* name, const char* summary, const char* value_syntax = nullptr) {
    host_->add_pass(call_, name, value_syntax, summary, call_pass<pass>, nullptr);
  }

  // For SPVSHRINK_PLUGIN.
  static void fill(const spvshrink_host* host, spvshrink_call call, void (*body)(Registry&)) {
    Registry registry(host, call);
    guarded(host, call, [&] { body(registry); });
  }

 private:
  Registry(const spvshrink_host* host, spvshrink_call call) : host_(host), call_(call) {}

  template <typename Work>
  static void guarded(const spvshrink_host* host, spvshrink_call call, Work work) noexcept {
#ifdef __cpp_exceptions
    try {
      work();
    } catch (const std::exception& exception) {
      host->fail(call, exception.what());
    } catch (...) {
      host->fail(call, "it threw an exception");
    }
#else
    (void)host, (void)call, work();
#endif
  }

  template <Find find>
  static void call_find(void* /*data*/, const spvshrink_host* host, spvshrink_call call) {
    guarded(host, call, [&] {
      for (const Offer& offer : find(Module(host, call))) host->offer(call, offer.subject, offer.variant, offer.gain);
    });
  }

  template <Apply apply>
  static void call_apply(void* /*data*/, const spvshrink_host* host, spvshrink_call call, Index subject,
                         uint32_t variant) {
    Editor editor(host, call);
    guarded(host, call, [&] { apply(editor, subject, variant); });
  }

  template <Pass pass>
  static void call_pass(void* /*data*/, const spvshrink_host* host, spvshrink_call call, const char* value) {
    Editor editor(host, call);
    guarded(host, call, [&] { pass(editor, value); });
  }

  const spvshrink_host* host_;
  spvshrink_call call_;
};

}  // namespace spvshrink::plugin

// Defines the plugin's entry points: SPVSHRINK_PLUGIN(registry) { registry.add_pass<run>("name", "What it does"); }
#define SPVSHRINK_PLUGIN(registry)                                                                                   \
  static void spvshrink_fill_registry(::spvshrink::plugin::Registry&);                                               \
  extern "C" uint32_t spvshrink_plugin_abi_version(void) { return SPVSHRINK_PLUGIN_ABI_VERSION; }                    \
  extern "C" void spvshrink_plugin_register(const spvshrink_host* host, spvshrink_call call) {                       \
    ::spvshrink::plugin::Registry::fill(host, call, spvshrink_fill_registry);                                        \
  }                                                                                                                  \
  static void spvshrink_fill_registry(::spvshrink::plugin::Registry& registry) /* NOLINT(bugprone-macro-parentheses) \
                                                                                */
