
#include <algorithm>
#include <stdexcept>

#include "analysis/control/cfg.h"
#include "plugin/call.h"
#include "plugin/slice.h"

namespace spvshrink::plugin {
namespace {

// Runs the body of a host function. What that throws becomes the call's fault, and never reaches the plugin.
template <typename Body>
auto serve(const char* function, spvshrink_call handle, Body body) noexcept {
  Call* const call = Call::current();
  using Answer = decltype(body(*call));
  if (call == nullptr) return Answer();
  try {
    if (call->handle != handle) throw std::invalid_argument("the call handle is not that of the running callback");
    return body(*call);
  } catch (const std::exception& exception) {
    call->fail(std::string(function) + ": " + exception.what());
  }
  return Answer();
}

void require(bool condition, const char* complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

template <typename T>
T& granted(T* part) {
  require(part != nullptr, "not available in this kind of callback");
  return *part;
}

const ir::Context& context_of(const Call& call) { return granted(call.access.context); }
ir::Editor& editor_of(const Call& call) { return granted(call.access.editor); }

ir::Index checked_index(const Call& call, spvshrink_index index) {
  if (index >= context_of(call).size()) throw std::out_of_range("there is no instruction " + std::to_string(index));
  return ir::Index(index);
}

const ir::Instruction& instruction_at(const Call& call, spvshrink_index index) {
  return context_of(call)[checked_index(call, index)];
}

std::string checked_text(const char* text) {
  require(text != nullptr, "a string is null");
  std::string line = text;
  std::replace(line.begin(), line.end(), '\n', ' ');
  return line;
}

ir::Instruction checked_instruction(uint32_t opcode, uint32_t type, uint32_t result, const spvshrink_operand* operands,
                                    uint32_t count) {
  constexpr uint32_t kHalfWord = 0xFFFF;
  require(opcode <= kHalfWord, "the opcode is above 65535");
  require(count <= kHalfWord - 3, "too many operands");
  require(operands != nullptr || count == 0, "the operands are null");
  ir::Instruction instruction{static_cast<ir::Op>(opcode), ir::Id{type}, ir::Id{result}};
  for (const spvshrink_operand& operand : std::span(operands, count))
    instruction.operands.push_back(operand.is_id != 0 ? ir::Operand(ir::Id{operand.word}) : ir::literal(operand.word));
  return instruction;
}

spvshrink_list lend(Call& call, std::vector<uint32_t> items) {
  call.list = std::move(items);
  return {call.list.data(), static_cast<uint32_t>(call.list.size())};
}

void add_registering(spvshrink_host& host) {
  host.add_finder = [](spvshrink_call handle, const char* name, const char* summary, uint32_t flags,
                       spvshrink_find find, spvshrink_apply apply, void* data) {
    serve("add_finder", handle, [&](Call& call) {
      require(find != nullptr && apply != nullptr, "a callback is null");
      require((flags & ~SPVSHRINK_FINDER_ASKS_VALIDATOR) == 0, "unknown flags");
      granted(call.access.entries)
          .finders.push_back({checked_text(name), checked_text(summary), flags != 0, find, apply, data});
    });
  };
  host.add_pass = [](spvshrink_call handle, const char* name, const char* value_syntax, const char* summary,
                     spvshrink_pass run, void* data) {
    serve("add_pass", handle, [&](Call& call) {
      require(run != nullptr, "the callback is null");
      const std::string syntax = value_syntax != nullptr ? checked_text(value_syntax) : "";
      granted(call.access.entries).passes.push_back({checked_text(name), syntax, checked_text(summary), run, data});
    });
  };
}

void add_reading(spvshrink_host& host) {
  host.instruction_count = [](spvshrink_call handle) {
    return serve("instruction_count", handle, [&](Call& call) { return uint32_t(context_of(call).size()); });
  };
  host.opcode = [](spvshrink_call handle, spvshrink_index index) {
    return serve("opcode", handle, [&](Call& call) { return uint32_t(instruction_at(call, index).opcode); });
  };
  host.type_id = [](spvshrink_call handle, spvshrink_index index) {
    return serve("type_id", handle, [&](Call& call) { return ir::raw(instruction_at(call, index).type); });
  };
  host.result_id = [](spvshrink_call handle, spvshrink_index index) {
    return serve("result_id", handle, [&](Call& call) { return ir::raw(instruction_at(call, index).result); });
  };
  host.operand_count = [](spvshrink_call handle, spvshrink_index index) {
    return serve("operand_count", handle, [&](Call& call) { return uint32_t(instruction_at(call, index).size()); });
  };
  host.operand = [](spvshrink_call handle, spvshrink_index index, uint32_t number) {
    return serve("operand", handle, [&](Call& call) {
      const ir::Instruction& instruction = instruction_at(call, index);
      require(number < instruction.size(), "the instruction has fewer operands");
      return spvshrink_operand{instruction.word(number), instruction.operands[number].is_id() ? 1U : 0U};
    });
  };
  host.definition = [](spvshrink_call handle, uint32_t id) {
    return serve("definition", handle, [&](Call& call) -> uint32_t { return context_of(call).index_of(ir::Id{id}); });
  };
  host.block_of = [](spvshrink_call handle, spvshrink_index index) {
    return serve("block_of", handle, [&](Call& call) -> uint32_t {
      const ir::BlockId block = context_of(call).block_of(checked_index(call, index));
      return block.valid() ? context_of(call).block(block).all.first : ir::Index();
    });
  };
  host.function_of = [](spvshrink_call handle, spvshrink_index index) {
    return serve("function_of", handle, [&](Call& call) -> uint32_t {
      const ir::FunctionId function = context_of(call).function_of(checked_index(call, index));
      return function.valid() ? context_of(call).function(function).all.first : ir::Index();
    });
  };
}

void add_analyses(spvshrink_host& host) {
  host.users = [](spvshrink_call handle, uint32_t id) {
    return serve("users", handle, [&](Call& call) {
      std::vector<uint32_t> users;
      for (const ir::Use& use : context_of(call).uses(ir::Id{id}))
        if (users.empty() || users.back() != use.user) users.push_back(use.user);
      return lend(call, std::move(users));
    });
  };
  host.dominates = [](spvshrink_call handle, spvshrink_index first, spvshrink_index second) {
    return serve("dominates", handle, [&](Call& call) -> uint32_t {
      const ir::Context& context = context_of(call);
      const ir::BlockId upper = context.block_of(checked_index(call, first));
      const ir::BlockId lower = context.block_of(checked_index(call, second));
      return context.get<analysis::Dominators>().dominates(upper, lower) && (upper != lower || first <= second);
    });
  };
  host.slice = [](spvshrink_call handle, const spvshrink_index* roots, uint32_t count, uint32_t flags) {
    return serve("slice", handle, [&](Call& call) {
      require(roots != nullptr || count == 0, "the roots are null");
      require((flags & ~(SPVSHRINK_SLICE_DEPENDENTS | SPVSHRINK_SLICE_WITHOUT_CONTROL)) == 0, "unknown flags");
      for (const spvshrink_index root : std::span(roots, count)) checked_index(call, root);
      const SliceKind kind{(flags & SPVSHRINK_SLICE_DEPENDENTS) != 0, (flags & SPVSHRINK_SLICE_WITHOUT_CONTROL) == 0};
      return lend(call, slice_positions(context_of(call), {roots, count}, kind));
    });
  };
}

void add_editing(spvshrink_host& host) {
  host.fresh_id = [](spvshrink_call handle) {
    return serve("fresh_id", handle, [&](Call& call) { return ir::raw(editor_of(call).fresh_id()); });
  };
  host.remove = [](spvshrink_call handle, spvshrink_index index) {
    serve("remove", handle, [&](Call& call) { editor_of(call).remove(checked_index(call, index)); });
  };
  host.replace = [](spvshrink_call handle, spvshrink_index index, uint32_t opcode, uint32_t type, uint32_t result,
                    const spvshrink_operand* operands, uint32_t count) {
    serve("replace", handle, [&](Call& call) {
      editor_of(call).replace(checked_index(call, index), checked_instruction(opcode, type, result, operands, count));
    });
  };
  host.insert_before = [](spvshrink_call handle, spvshrink_index index, uint32_t opcode, uint32_t type, uint32_t result,
                          const spvshrink_operand* operands, uint32_t count) {
    serve("insert_before", handle, [&](Call& call) {
      const ir::Index place = index == context_of(call).size() ? ir::Index(index) : checked_index(call, index);
      editor_of(call).insert_before(place, checked_instruction(opcode, type, result, operands, count));
    });
  };
  host.replace_uses = [](spvshrink_call handle, uint32_t from, uint32_t to) {
    serve("replace_uses", handle, [&](Call& call) {
      require(from != 0 && to != 0, "0 is no id");
      editor_of(call).replace_uses(ir::Id{from}, ir::Id{to});
    });
  };
  host.declare = [](spvshrink_call handle, uint32_t opcode, uint32_t type, const spvshrink_operand* operands,
                    uint32_t count) {
    return serve("declare", handle, [&](Call& call) {
      const ir::Instruction wanted = checked_instruction(opcode, type, 0, operands, count);
      return ir::raw(editor_of(call).declare(wanted.opcode, wanted.type, wanted.operands));
    });
  };
}

void add_reporting(spvshrink_host& host) {
  host.fail = [](spvshrink_call handle, const char* message) {
    serve("fail", handle, [&](Call& call) { call.fail(checked_text(message)); });
  };
  host.offer = [](spvshrink_call handle, spvshrink_index subject, uint32_t variant, uint32_t gain) {
    serve("offer", handle, [&](Call& call) {
      granted(call.access.proposals).push_back({checked_index(call, subject), variant, gain});
    });
  };
  host.claim = [](spvshrink_call handle, spvshrink_index index) {
    return serve("claim", handle,
                 [&](Call& call) -> uint32_t { return granted(call.access.draft).claim(checked_index(call, index)); });
  };
  host.repair_control_flow = [](spvshrink_call handle) {
    serve("repair_control_flow", handle, [&](Call& call) { granted(call.access.draft).repair_control_flow(); });
  };
  host.explain = [](spvshrink_call handle, const char* line) {
    serve("explain", handle, [&](Call& call) { granted(call.access.explainer).say(checked_text(line)); });
  };
}

}  // namespace

const spvshrink_host& host_functions() {
  static const spvshrink_host host = [] {
    spvshrink_host table{};
    for (const auto add : {add_registering, add_reading, add_analyses, add_editing, add_reporting}) add(table);
    return table;
  }();
  return host;
}

}  // namespace spvshrink::plugin
