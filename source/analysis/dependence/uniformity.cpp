#include "analysis/dependence/uniformity.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "analysis/control/reconvergence.h"
#include "analysis/dependence/dependency_graph.h"
#include "analysis/dependence/divergence_sources.h"
#include "analysis/memory/memory.h"
#include "ir/queries.h"

namespace spvshrink::analysis {

using ir::Op;

// A forward slice of the sources of divergence, in which a branch reaches the joins after it instead of all that it
// controls.
class Uniformity::Solver {
 public:
  Solver(const ir::Context& context, InvocationGroup group, Uniformity& result)
      : context_(context),
        graph_(context.get<DependencyGraph>()),
        memory_(context.get<Memory>()),
        constructs_(context.get<Constructs>()),
        reconvergence_(context.get<Reconvergence>()),
        group_(group),
        result_(result),
        marked_(graph_.size()),
        own_memory_(memory_.location_limit()),
        returns_(context.functions().size()),
        given_up_(context.functions().size()) {
    result.causes_.resize(graph_.size());
    index_module();
  }

  void solve() {
    for (const Node node : graph_.nodes()) {
      const NodeInfo info = graph_.info(node);
      if (info.kind == NodeKind::MemoryPool ||
          (info.kind == NodeKind::Instruction && variation_of(context_, info.instruction, group_) == Variation::Always))
        mark(node);
    }
    for (const EdgeKind crossing : {EdgeKind::Leave, EdgeKind::Enter})
      // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
      for (size_t done = 0; done < found_.size(); ++done) spread(found_[done], crossing);
    for (const ir::Index index : context_.instructions()) result_.divergent_[index] = marked_[index];
    spread_partial_runs_to_callees();
  }

 private:
  void index_module() {
    for (const ir::Index index : context_.code()) {
      for (const Access& access : memory_.accesses(index))
        if (ir::is_pointer_type(context_, context_.type_of(access.pointer)) &&
            !is_common_storage(ir::storage_class_of(context_, access.pointer)))
          own_memory_[access.location] = true;
      if (ir::is_return(context_[index].opcode) && context_.block_of(index).valid())
        ++returns_[context_.function_of(index)];
    }
    Grouped<Node>::Pairs pairs;
    for (const Node node : ir::Range<Node>{Node(context_.size()), Node(graph_.size())})
      pairs.emplace_back(graph_.info(node).instruction, node);
    parts_ = {context_.size(), pairs};
  }

  void mark(Node node) {
    if (marked_[node]) return;
    const NodeInfo info = graph_.info(node);
    if (info.location.valid() && !own_memory_[info.location]) return;
    if (info.kind == NodeKind::Instruction && variation_of(context_, info.instruction, group_) == Variation::Never)
      return;
    marked_[node] = true;
    result_.causes_[node] = spreading_;
    found_.push_back(node);
  }

  bool carries_value(Node from, EdgeKind kind) const {
    if (kind == EdgeKind::Data || kind == EdgeKind::Summary || kind == EdgeKind::ControlSummary) return true;
    if (kind != EdgeKind::Memory) return false;
    const NodeInfo info = graph_.info(from);
    if (info.location.valid()) return own_memory_[info.location];
    const std::span<const Access> accesses = memory_.accesses(info.instruction);
    return std::any_of(accesses.begin(), accesses.end(),
                       [&](const Access& access) { return access.writes && own_memory_[access.location]; });
  }

  void spread(Node node, EdgeKind crossing) {
    spreading_ = node;
    for (const Edge& edge : graph_.dependents(node))
      if (edge.kind == crossing || carries_value(node, edge.kind)) mark(edge.node);
    if (node >= context_.size()) return;
    const ir::BlockId block = context_.block_of(ir::Index(node));
    if (block.valid() && ir::is_branch(context_[ir::Index(node)].opcode)) part_at(block);
  }

  void part_at(ir::BlockId branch) {
    const ir::FunctionId function = context_.block(branch).function;
    const Cfg& cfg = context_.get<Cfg>();
    if (cfg.successors(branch).size() < 2) return;
    run_partially_after(branch);
    if (reconvergence_.understands(function)) {
      const Reconvergence::Meetings meetings = reconvergence_.after(branch);
      for (const ir::BlockId join : meetings.joins) meet_at(join);
      if (meetings.left_loop.valid()) leave_apart(meetings.left_loop);
    } else if (!given_up_[function]) {
      given_up_[function] = true;
      for (const ir::BlockId block : context_.function(function).blocks)
        if (cfg.predecessors(block).size() > 1) meet_at(block);
    }
  }

  void meet_at(ir::BlockId join) {
    if (result_.joins_[join]) return;
    result_.joins_[join] = true;
    for (const ir::Index phi : context_.phis(join)) mark_if_inputs_differ(Node(phi));
    for (const Node contents : parts_[context_.block(join).all.first]) mark_if_inputs_differ(contents);
  }

  void mark_if_inputs_differ(Node choice) {
    Node first;
    for (const Edge& edge : graph_.dependencies(choice)) {
      if (edge.kind == EdgeKind::Control) continue;
      if (first.valid() && first != edge.node) return mark(choice);
      first = edge.node;
    }
  }

  // Each invocation takes away the values of its own last iteration.
  void leave_apart(ir::BlockId loop) {
    if (result_.divergent_exits_[loop]) return;
    result_.divergent_exits_[loop] = true;
    meet_at(constructs_.merge_block(loop));
    const auto mark_users_outside = [&](Node node) {
      for (const Edge& edge : graph_.dependents(node)) {
        const ir::BlockId user = context_.block_of(graph_.info(edge.node).instruction);
        if (carries_value(node, edge.kind) && !(user.valid() && constructs_.contains(loop, user))) mark(edge.node);
      }
    };
    for (const ir::BlockId block : constructs_.blocks(loop))
      for (const ir::Index index : context_.block(block).all) {
        mark_users_outside(Node(index));
        for (const Node part : parts_[index]) mark_users_outside(part);
      }
  }

  void run_partially_after(ir::BlockId branch) {
    for (std::vector<ir::BlockId> pending{branch}; !pending.empty();) {
      const ir::Index terminator = context_.block(pending.back()).terminator;
      pending.pop_back();
      for (const Edge& edge : graph_.dependents(Node(terminator))) {
        const ir::Index label(edge.node);
        if (!context_[label].is(Op::OpLabel) || result_.partial_[context_.block_of(label)]) continue;
        const ir::BlockId block = context_.block_of(label);
        result_.partial_[block] = true;
        result_.partial_causes_[block] = context_.block(branch).terminator;
        pending.push_back(block);
        if (ir::is_return(context_.terminator(block).opcode)) return_apart(block);
      }
    }
  }

  // A function's returns are a join of their own.
  void return_apart(ir::BlockId block) {
    const ir::FunctionId function = context_.block(block).function;
    const bool in_loop = !constructs_.in_structure(block) || constructs_.enclosing_loop(block).valid();
    if (returns_[function] == 0 || (returns_[function] == 1 && !in_loop)) return;
    returns_[function] = 0;
    for (const Node part : parts_[context_.function(function).all.first]) {
      const NodeKind kind = graph_.info(part).kind;
      if (kind == NodeKind::MemoryAtExit || (kind == NodeKind::Result && !graph_.dependencies(part).empty()))
        mark(part);
    }
  }

  void spread_partial_runs_to_callees() {
    const CallGraph& calls = context_.get<CallGraph>();
    for (auto callee = calls.callees_first().rbegin(); callee != calls.callees_first().rend(); ++callee) {
      const std::span<const ir::Index> sites = calls.calls_to(*callee);
      const auto cause =
          std::ranges::find_if(sites, [&](ir::Index call) { return result_.partial_[context_.block_of(call)]; });
      if (cause == sites.end() && (sites.empty() || !calls.reaches_recursion(*callee))) continue;
      for (const ir::BlockId block : context_.function(*callee).blocks) {
        if (!result_.partial_[block] && cause != sites.end()) result_.partial_causes_[block] = *cause;
        result_.partial_[block] = true;
      }
    }
  }

  const ir::Context& context_;
  const DependencyGraph& graph_;
  const Memory& memory_;
  const Constructs& constructs_;
  const Reconvergence& reconvergence_;
  InvocationGroup group_;
  Uniformity& result_;
  Grouped<Node> parts_;  // Per instruction, its further nodes.
  std::vector<bool> marked_;
  std::vector<Node> found_;
  Node spreading_;
  std::vector<bool> own_memory_;   // Per location, whether each invocation may have its own.
  std::vector<uint32_t> returns_;  // Per function, how many it has. Zero once they are known to diverge.
  std::vector<bool> given_up_;
};

Uniformity::Uniformity(const ir::Context& context, InvocationGroup group)
    : divergent_(context.size()),
      joins_(context.blocks().size()),
      divergent_exits_(context.blocks().size()),
      partial_(context.blocks().size()),
      partial_causes_(context.blocks().size()) {
  Solver(context, group, *this).solve();
}

// Each cause was known before its effect, so both walks end.
std::vector<Node> Uniformity::path_to(const ir::Context& context, ir::Index place) const {
  std::vector<Node> steps{Node(place)};
  ir::Index cause = partial_causes_[context.block_of(place)];
  for (; context[cause].is(Op::OpFunctionCall); cause = partial_causes_[context.block_of(cause)])
    steps.emplace_back(cause);
  for (Node node = cause.valid() ? Node(cause) : Node(); node.valid(); node = causes_[node]) steps.push_back(node);
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace spvshrink::analysis
