#include "analysis/dependence/dependency_graph.h"

#include <algorithm>

#include "analysis/control/call_graph.h"
#include "analysis/control/constructs.h"
#include "analysis/control/control_dependence.h"
#include "analysis/dependence/memory_flow.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;

// What callers see of a function.
struct Interface {
  struct Path {
    uint32_t input;
    uint32_t output;
    EdgeKind kind;
  };

  std::vector<Node> inputs;   // One per entry of the memory summary, then one per parameter.
  std::vector<Node> outputs;  // One per entry of the memory summary (invalid if it is only read), then the result.
  std::vector<Path> paths;
};

// The nodes at one call that stand for each of the callee's inputs and outputs.
struct Actuals {
  Grouped<Node>::Pairs inputs;
  Grouped<Node>::Pairs outputs;
};

class GraphBuilder {
 public:
  explicit GraphBuilder(const ir::Context& context)
      : context_(context),
        memory_(context.get<Memory>()),
        parts_{context.size()},
        flow_(context, parts_),
        interfaces_(context.functions().size()) {}

  GraphParts build() && {
    parts_.edges.reserve(3 * context_.size());
    for (const ir::Index index : context_.section(ir::Section::Declarations))
      if (context_[index].type != ir::Id::None && !ir::is_debug_info(context_, context_[index])) add_operands(index);
    for (const ir::FunctionId function : context_.get<CallGraph>().callees_first()) add_function(function);
    return std::move(parts_);
  }

 private:
  Node node_of(ir::Id id) const { return Node(context_.index_of(id)); }

  void add_operands(ir::Index index) {
    for (const ir::Operand& operand : context_[index].operands) {
      const ir::Instruction& definition = context_.definition(operand.id());
      if (definition.type != ir::Id::None) parts_.connect(node_of(operand.id()), Node(index), EdgeKind::Data);
    }
  }

  void add_function(ir::FunctionId function) {
    const ir::Function& body = context_.function(function);
    if (body.blocks.empty()) return;
    const size_t first_edge = parts_.edges.size();
    const size_t first_extra = parts_.extra_nodes.size();
    events_.clear();
    add_interface(function);
    for (const ir::BlockId block : body.blocks) add_block(block);
    flow_.connect(function, events_);
    if (memory_.summarized(function) && !context_.get<CallGraph>().calls_to(function).empty())
      find_paths(function, first_edge, first_extra);
  }

  void add_interface(ir::FunctionId function) {
    const ir::Function& body = context_.function(function);
    Interface& interface = interfaces_[function];
    for (const Access& entry : memory_.summary(function)) {
      interface.inputs.push_back(parts_.add({NodeKind::MemoryAtEntry, body.all.first, entry.location}));
      interface.outputs.push_back(entry.writes ? parts_.add({NodeKind::MemoryAtExit, body.all.first, entry.location})
                                               : Node());
      events_.push_back({MemoryEvent::Kind::Overwrite, body.blocks.first, entry.location, interface.inputs.back()});
    }
    for (const ir::Index parameter : body.parameters) interface.inputs.emplace_back(parameter);
    interface.outputs.push_back(parts_.add({NodeKind::Result, body.all.first}));
  }

  void add_block(ir::BlockId block) {
    const ir::Block& code = context_.block(block);
    const Node label(code.all.first);
    add_controllers(block, label);
    ir::Index last_store;
    for (const ir::Index index : code.body()) {
      const ir::Instruction& instruction = context_[index];
      if (ir::is_debug_info(context_, instruction)) continue;
      parts_.connect(label, Node(index), EdgeKind::Control);
      if (instruction.is(Op::OpFunctionCall)) {
        add_call(index, label);
      } else {
        add_operands(index);
        add_accesses(index);
      }
      if (instruction.is(Op::OpPhi)) add_phi_control(index);
      if (ir::is_return(instruction.opcode)) add_return(index);
      if (instruction.is(Op::OpStore) && ir::Store(instruction).value() == ir::Store(context_[last_store]).value() &&
          context_.block_of(context_.index_of(ir::Store(instruction).value())).valid())
        parts_.connect(Node(last_store), Node(index), EdgeKind::Chain);
      if (!ir::is_access_chain(instruction.opcode)) last_store = instruction.is(Op::OpStore) ? index : ir::Index();
    }
  }

  // Besides the branches that decide on it, a block needs the constructs around it.
  void add_controllers(ir::BlockId block, Node label) {
    const auto depend_on = [&](ir::BlockId other) {
      parts_.connect(Node(context_.block(other).terminator), label, EdgeKind::Control);
    };
    const std::span<const ir::BlockId> controllers = context_.get<ControlDependence>().controllers(block);
    for (const ir::BlockId controller : controllers) depend_on(controller);
    const Constructs& constructs = context_.get<Constructs>();
    const ir::BlockId header = constructs.in_structure(block) ? constructs.enclosing(block) : ir::BlockId();
    if (constructs.in_structure(block) && constructs.is_loop(block)) depend_on(block);
    if (!header.valid()) {
      parts_.connect(Node(context_.function(context_.block(block).function).all.first), label, EdgeKind::Control);
    } else if (std::find(controllers.begin(), controllers.end(), header) == controllers.end()) {
      depend_on(header);
    }
  }

  void add_phi_control(ir::Index phi) {
    for (size_t operand = 1; operand < context_[phi].size(); operand += 2)
      if (const ir::BlockId from = context_.block_labelled(context_[phi].id(operand)); from.valid())
        parts_.connect(Node(context_.block(from).terminator), Node(phi), EdgeKind::Control);
  }

  void add_accesses(ir::Index index) {
    const Op opcode = context_[index].opcode;
    const ir::BlockId block = context_.block_of(index);
    for (const Access& access : memory_.accesses(index))
      if (access.reads)
        events_.push_back({MemoryEvent::Kind::Read, block, access.location, Node(index), access.pointer});
    const bool fills_pointee = opcode == Op::OpStore || opcode == Op::OpCopyMemory || ir::is_atomic(opcode);
    for (const Access& access : memory_.accesses(index))
      if (access.writes)
        events_.push_back({access.whole ? MemoryEvent::Kind::Overwrite : MemoryEvent::Kind::Write, block,
                           access.location, Node(index), fills_pointee ? access.pointer : ir::Id::None});
  }

  void add_return(ir::Index index) {
    const ir::BlockId block = context_.block_of(index);
    const ir::FunctionId function = context_.block(block).function;
    const std::vector<Node>& outputs = interfaces_[function].outputs;
    if (context_[index].is(Op::OpReturnValue)) parts_.connect(Node(index), outputs.back(), EdgeKind::Data);
    const std::span<const Access> summary = memory_.summary(function);
    for (size_t entry = 0; entry < summary.size(); ++entry)
      if (summary[entry].writes)
        events_.push_back({MemoryEvent::Kind::Read, block, summary[entry].location, outputs[entry]});
  }

  void add_call(ir::Index index, Node label) {
    const ir::Instruction& call = context_[index];
    const ir::FunctionId callee = ir::callee_of(context_, call);
    const bool summarized = memory_.summarized(callee);
    const Node site = parts_.add({NodeKind::CallSite, index});
    parts_.connect(label, site, EdgeKind::Control);
    parts_.connect(site, Node(index), EdgeKind::Control);
    if (callee.valid()) parts_.connect(site, node_of(ir::Call(call).callee()), EdgeKind::EnterControl);

    Actuals actuals;
    const size_t entries = summarized ? memory_.summary(callee).size() : 0;
    const size_t parameters = callee.valid() ? context_.function(callee).parameters.size() : 0;
    for (uint32_t number = 0; number + 1 < call.size(); ++number) {
      const Node argument = parts_.add({NodeKind::Argument, index, {}, number});
      parts_.connect(node_of(call.id(number + 1)), argument, EdgeKind::Data);
      if (!summarized) parts_.connect(argument, Node(index), EdgeKind::Summary);
      if (number >= parameters) continue;
      parts_.connect(argument, Node(context_.function(callee).parameters[number]), EdgeKind::Enter);
      actuals.inputs.emplace_back(entries + number, argument);
    }
    if (!summarized) return add_accesses(index);

    const Interface& interface = interfaces_[callee];
    parts_.connect(interface.outputs.back(), Node(index), EdgeKind::Leave);
    actuals.outputs.emplace_back(entries, Node(index));
    add_call_memory(index, callee, site, actuals);
    const Grouped<Node> inputs(interface.inputs.size(), actuals.inputs);
    const Grouped<Node> outputs(interface.outputs.size(), actuals.outputs);
    for (const Interface::Path& path : interface.paths)
      for (const Node input : inputs[path.input])
        for (const Node output : outputs[path.output]) parts_.connect(input, output, path.kind);
  }

  // Memory is copied in and out, which keeps the calls of one function apart.
  void add_call_memory(ir::Index index, ir::FunctionId callee, Node site, Actuals& actuals) {
    const std::span<const Access> summary = memory_.summary(callee);
    const Interface& interface = interfaces_[callee];
    const ir::BlockId block = context_.block_of(index);
    std::vector<MemoryEvent> writes;
    for (const Access& access : memory_.accesses(index)) {
      const auto entry = static_cast<uint32_t>(
          std::partition_point(summary.begin(), summary.end(),
                               [&](const Access& known) { return known.location < access.in_callee; }) -
          summary.begin());
      const uint32_t argument = argument_number(context_[index], access.pointer);
      const Node in = parts_.add({NodeKind::MemoryIn, index, access.location, argument});
      parts_.connect(in, interface.inputs[entry], EdgeKind::Enter);
      actuals.inputs.emplace_back(entry, in);
      events_.push_back({MemoryEvent::Kind::Read, block, access.location, in, access.pointer});
      if (!access.writes) continue;

      const Node out = parts_.add({NodeKind::MemoryOut, index, access.location, argument});
      parts_.connect(interface.outputs[entry], out, EdgeKind::Leave);
      parts_.connect(site, out, EdgeKind::Control);
      actuals.outputs.emplace_back(entry, out);
      const bool repeats = access.pointer != ir::Id::None &&
                           std::any_of(writes.begin(), writes.end(),
                                       [&](const MemoryEvent& earlier) { return earlier.location == access.location; });
      writes.push_back({access.whole && !repeats ? MemoryEvent::Kind::Overwrite : MemoryEvent::Kind::Write, block,
                        access.location, out, repeats ? ir::Id::None : access.pointer});
    }
    events_.insert(events_.end(), writes.begin(), writes.end());
  }

  static uint32_t argument_number(const ir::Instruction& call, ir::Id pointer) {
    for (uint32_t operand = 1; operand < call.size() && pointer != ir::Id::None; ++operand)
      if (call.id(operand) == pointer) return operand - 1;
    return NodeInfo::kNoArgument;
  }

  // Searches back from each output, over the edges and nodes that were added for this function.
  void find_paths(ir::FunctionId function, size_t first_edge, size_t first_extra) {
    const ir::Range<ir::Index> own = context_.function(function).all;
    const size_t first_node = parts_.instructions + first_extra;
    const size_t count = own.size() + parts_.extra_nodes.size() - first_extra;
    const auto local = [&](Node node) {
      if (node >= first_node) return Node(own.size() + node - first_node);
      return own.contains(ir::Index(node)) ? Node(node - own.first) : Node();
    };
    Grouped<Edge>::Pairs pairs;
    for (const auto& [to, edge] : std::span(parts_.edges).subspan(first_edge))
      if (local(Node(to)).valid() && local(edge.node).valid() && edge.kind != EdgeKind::Chain)
        pairs.emplace_back(local(Node(to)), Edge{local(edge.node), edge.kind});
    const Grouped<Edge> edges(count, pairs);

    Interface& interface = interfaces_[function];
    std::vector<uint32_t> reached_from(count, ~uint32_t{0});
    for (uint32_t output = 0; output < interface.outputs.size(); ++output) {
      if (!interface.outputs[output].valid()) continue;
      std::vector<Node> pending{local(interface.outputs[output])};
      std::vector<Node> behind_control;
      std::vector<bool> has_path(interface.inputs.size());
      for (const EdgeKind kind : {EdgeKind::Summary, EdgeKind::ControlSummary}) {
        while (!pending.empty()) {
          const Node node = pending.back();
          pending.pop_back();
          if (std::exchange(reached_from[node], output) == output) continue;
          for (const Edge& edge : edges[node]) {
            const bool by_control = edge.kind == EdgeKind::Control || edge.kind == EdgeKind::ControlSummary;
            (by_control && kind == EdgeKind::Summary ? behind_control : pending).push_back(edge.node);
          }
        }
        for (uint32_t input = 0; input < interface.inputs.size(); ++input) {
          if (has_path[input] || reached_from[local(interface.inputs[input])] != output) continue;
          has_path[input] = true;
          interface.paths.push_back({input, output, kind});
        }
        pending.swap(behind_control);
      }
    }
  }

  const ir::Context& context_;
  const Memory& memory_;
  GraphParts parts_;
  MemoryFlow flow_;
  std::vector<Interface> interfaces_;
  std::vector<MemoryEvent> events_;
};

}  // namespace

DependencyGraph::DependencyGraph(const ir::Context& context) : instructions_(context.size()) {
  GraphParts parts = GraphBuilder(context).build();
  extra_nodes_ = std::move(parts.extra_nodes);
  dependencies_ = {size(), parts.edges};
}

std::span<const Edge> DependencyGraph::dependents(Node node) const {
  if (dependents_.keys() != size()) {
    Grouped<Edge>::Pairs pairs;
    for (const Node to : nodes())
      for (const Edge& edge : dependencies(to)) pairs.emplace_back(edge.node, Edge{to, edge.kind});
    dependents_ = {size(), pairs};
  }
  return dependents_[node];
}

}  // namespace spvshrink::analysis
