#include "transform/inline/inline_calls.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "ir/queries.h"
#include "transform/debug_references.h"
#include "transform/idioms.h"
#include "transform/inline/call_splicer.h"

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::FunctionId;
using ir::Op;

constexpr uint64_t kInlinedGrowthLimit = 1'000'000;

// What decides whether a call can be inlined. It assumes that the callee's own calls are inlined too.
struct InliningFacts {
  struct Callee {
    std::string_view obstacle;
    bool straight = false;  // One block that returns.
    bool aborts = false;
    uint32_t depth = 0;  // Of its own constructs.
  };
  struct Site {
    bool in_continue_construct = false;
    uint32_t depth = 0;
  };

  explicit InliningFacts(const ir::Context& context)
      : callees(context.functions().size()), sites(context.blocks().size()) {
    const auto& graph = context.get<analysis::CallGraph>();
    for (const FunctionId function : graph.callees_first()) {
      note_sites(context.get<analysis::Constructs>(), function);
      if (!graph.calls_to(function).empty()) note_callee(context, function);
    }
  }

  void note_sites(const analysis::Constructs& constructs, FunctionId function) {
    for (const BlockId block : constructs.order(function)) {
      const BlockId around = constructs.enclosing(block);
      const BlockId loop = constructs.enclosing_loop(block);
      sites[block].depth = (around.valid() ? sites[around].depth : 0) + (constructs.is_header(block) ? 1 : 0);
      sites[block].in_continue_construct =
          constructs.continued_loop(block).valid() ||
          (loop.valid() && (sites[loop].in_continue_construct ||
                            constructs.position(block) >= constructs.position(constructs.continue_target(loop))));
      callees[function].depth = std::max(callees[function].depth, sites[block].depth);
    }
  }

  void note_callee(const ir::Context& context, FunctionId function) {
    const auto& graph = context.get<analysis::CallGraph>();
    const ExitPlan plan(context, function);
    Callee& callee = callees[function];
    callee.obstacle = graph.reaches_recursion(function) ? "the callee is recursive" : plan.obstacle();
    callee.straight = context.function(function).blocks.size() == 1 && plan.form() == ExitPlan::Form::Direct;
    callee.aborts = plan.aborts();
    for (const ir::Index call : graph.calls_in(function)) {
      const Callee& inner = callees[ir::callee_of(context, context[call])];
      if (!inner.obstacle.empty()) continue;
      callee.straight = callee.straight && inner.straight;
      callee.aborts = callee.aborts || inner.aborts;
    }
  }

  std::vector<Callee> callees;
  std::vector<Site> sites;
};

// A parameter can have several attributes, each directly or through a group.
bool is_passed_by_value(const ir::Context& context, ir::Id parameter) {
  std::vector<ir::Id> targets{parameter};
  for (size_t next = 0; next < targets.size(); ++next) {
    for (const ir::Use& use : context.uses(targets[next])) {
      if (!context.globals().contains(use.user)) break;
      const ir::Instruction& user = context[use.user];
      if (user.is(Op::OpGroupDecorate) && next == 0) targets.push_back(ir::Description(user).target());
      if (user.is(Op::OpDecorate) && ir::Decoration(user).kind() == spv::Decoration::FuncParamAttr &&
          ir::Decoration(user).value<spv::FunctionParameterAttribute>() == spv::FunctionParameterAttribute::ByVal)
        return true;
    }
  }
  return false;
}

std::string_view check_arguments(const ir::Context& context, const ir::Instruction& call, const ir::Function& callee) {
  constexpr std::string_view kMismatch = "the call does not match the callee's type";
  if (call.size() != callee.parameters.size() + 1 || call.type != context[callee.all.first].type) return kMismatch;
  for (size_t number = 0; number < callee.parameters.size(); ++number) {
    const ir::Instruction& parameter = context[callee.parameters[number]];
    const ir::Id argument = ir::Call(call).argument(number);
    if (context.type_of(argument) != parameter.type) return kMismatch;
    if (is_undefined_pointer(context, argument)) return "an argument is an undefined pointer";
    if (is_passed_by_value(context, parameter.result)) return "a parameter is a copy of what the argument points to";
    if (ir::has_decoration(context, parameter.result, spv::Decoration::Volatile)) return "a parameter is volatile";
    if (!ir::is_understood(context, parameter)) return "a parameter has a decoration that is not understood";
  }
  return {};
}

// A loop header's branch moves to a block without a merge instruction, where it may only choose to break or continue.
bool header_can_be_split(const ir::Context& context, BlockId header) {
  const auto& constructs = context.get<analysis::Constructs>();
  return std::ranges::count_if(context.get<analysis::Cfg>().successors(header), [&](BlockId target) {
           return target != constructs.merge_block(header) && target != constructs.continue_target(header);
         }) <= 1;
}

bool is_needed_without(const ir::Context& context, FunctionId function, const std::vector<bool>& inlined) {
  const ir::Id id = context.function(function).id;
  return context.get<analysis::CallGraph>().calls_to(function).empty() ||
         ir::has_decoration(context, id, spv::Decoration::LinkageAttributes) ||
         std::ranges::any_of(context.uses(id), [&](const ir::Use& use) {
           return !(inlined[use.user] && use.operand == ir::Call::callee_at) && !ir::is_descriptive(context, use);
         });
}

// Callers come first, so when a call is reached it is known how often and how deep its function is copied.
void apply_limits(const ir::Context& context, InliningChoice& choice) {
  const auto& graph = context.get<analysis::CallGraph>();
  const auto& facts = context.get<InliningFacts>();
  std::vector<uint64_t> copies(context.functions().size());
  std::vector<uint32_t> depth(context.functions().size());
  uint64_t room = context.size() + kInlinedGrowthLimit;
  for (auto caller = graph.callees_first().rbegin(); caller != graph.callees_first().rend(); ++caller) {
    choice.stays[*caller] = is_needed_without(context, *caller, choice.inlined);
    if (choice.stays[*caller]) ++copies[*caller];
    for (const ir::Index call : graph.calls_in(*caller)) {
      if (!choice.inlined[call]) continue;
      const FunctionId callee = ir::callee_of(context, context[call]);
      const uint64_t cost = copies[*caller] * context.function(callee).all.size();
      const uint32_t wrapper = context.function(callee).blocks.size() > 1 || facts.callees[callee].aborts ? 1 : 0;
      const uint32_t at = depth[*caller] + facts.sites[context.block_of(call)].depth + wrapper;
      choice.inlined[call] = cost <= room && at + facts.callees[callee].depth <= ir::kMaxNesting;
      if (!choice.inlined[call]) continue;
      room -= cost;
      copies[callee] += copies[*caller];
      depth[callee] = std::max(depth[callee], at);
    }
  }
}

}  // namespace

std::string_view why_not_inlined(const ir::Context& context, ir::Index call) {
  const BlockId block = context.block_of(call);
  const FunctionId function = ir::callee_of(context, context[call]);
  if (!context[call].is(Op::OpFunctionCall) || !block.valid() || !function.valid()) return "it calls no function";
  if (!context.get<analysis::Cfg>().well_formed(context.block(block).function) ||
      call > context.block(block).end_of_code())
    return "the caller's control flow is broken";
  const auto& facts = context.get<InliningFacts>();
  const InliningFacts::Callee& callee = facts.callees[function];
  if (!callee.obstacle.empty()) return callee.obstacle;
  const std::string_view mismatch = check_arguments(context, context[call], context.function(function));
  if (!mismatch.empty() || callee.straight || !needs_structure(context)) return mismatch;

  const auto& constructs = context.get<analysis::Constructs>();
  if (!constructs.in_structure(block)) return "the call is outside the caller's structured control flow";
  if (callee.aborts && facts.sites[block].in_continue_construct)
    return "the callee has OpKill, OpUnreachable or the like, which a continue construct must not";
  if (constructs.is_loop(block) && !header_can_be_split(context, block))
    return "the call is in a loop header that branches two ways into the loop";
  return {};
}

std::vector<ir::Index> inline_calls(ir::Editor& editor, std::span<const ir::Index> calls, Placeholder missing) {
  const ir::Context& context = editor.context();
  InliningChoice choice{std::vector<bool>(context.size()), std::vector<bool>(context.functions().size())};
  for (const ir::Index call : calls)
    if (!editor.removed(call) && can_inline(context, call)) choice.inlined[call] = true;
  apply_limits(context, choice);
  splice_calls(editor, choice, missing);
  for (const FunctionId function : context.functions()) {
    if (choice.stays[function]) continue;
    forget_in_debug_info(editor, context.function(function).id);
    editor.remove(context.function(function).all);
  }
  std::vector<ir::Index> left;
  std::copy_if(calls.begin(), calls.end(), std::back_inserter(left),
               [&](ir::Index call) { return call >= context.size() || !choice.inlined[call]; });
  return left;
}

std::vector<ir::Index> all_calls(const ir::Context& context) {
  std::vector<ir::Index> calls;
  for (const ir::Index index : context.code())
    if (context[index].is(Op::OpFunctionCall)) calls.push_back(index);
  return calls;
}

}  // namespace spvshrink::transform
