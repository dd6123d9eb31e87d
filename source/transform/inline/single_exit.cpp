#include "transform/inline/single_exit.h"

#include "transform/idioms.h"

#include <algorithm>
#include <map>

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Id;
using ir::Instruction;
using ir::Op;

class SingleExitBuilder {
 public:
  SingleExitBuilder(ir::Editor& editor, ir::FunctionId function, const ExitPlan& plan, Placeholder missing)
      : editor_(editor),
        context_(editor.context()),
        constructs_(context_.get<analysis::Constructs>()),
        function_(context_.function(function)),
        plan_(plan),
        missing_(missing),
        type_(result_type(context_, function)),
        has_result_(!returns_void(context_, function)) {}

  SingleExitBody build() {
    if (plan_.form() != Form::Direct) tail_.label = editor_.fresh_id();
    for (const Loop* loop : plan_.escaped_loops()) add_landing(loop);
    // All blocks are rewritten before any is placed, since a later one can add phis to an earlier landing.
    std::vector<Steps> blocks;
    for (const BlockId block : function_.blocks) blocks.push_back(plan_.drops(block) ? Steps() : rewrite(block));
    for (const Loop* loop : plan_.escaped_loops()) close_landing(loop);

    open_wrapper();
    for (const BlockId block : function_.blocks) {
      if (const Loop* loop = loop_merging_at(block); loop != nullptr && !loop->only_returns) place(landings_[loop]);
      if (plan_.form() != Form::Direct || block != plan_.returns()[0]) place(blocks[block - function_.blocks.first]);
    }
    for (const Loop* loop : plan_.escaped_loops())
      if (loop->only_returns) place(landings_[loop]);
    if (plan_.form() == Form::Direct) {
      place(blocks[plan_.returns()[0] - function_.blocks.first]);
    } else {
      add_tail();
    }
    return std::move(body_);
  }

 private:
  using Form = ExitPlan::Form;
  using Loop = ExitPlan::EscapedLoop;
  using Steps = std::vector<SingleExitBody::Step>;

  // A block that returns are led to: the new merge block of an escaped loop, or the tail.
  struct Landing {
    Id label = Id::None;
    std::vector<BlockId> exits;  // The blocks that left the loop before.
    std::vector<Id> returners;   // The labels of those that come here to return,
    std::vector<Id> results;     // and what they return.
    std::vector<Instruction> phis;
    std::map<Id, Id> carried;
    std::vector<Instruction> ending;
  };

  const Loop* loop_merging_at(BlockId block) const {
    if (!block.valid()) return nullptr;
    const Loop* loop = plan_.escaped_loop_of(constructs_.merged_header(block));
    return loop != nullptr && loop->header == constructs_.merged_header(block) ? loop : nullptr;
  }
  Landing& landing_of(const Loop* loop) { return loop != nullptr ? landings_[loop] : tail_; }
  Id label_of(BlockId block) const { return context_.block(block).label; }
  bool reachable(BlockId block) const { return context_.get<analysis::Dominators>().contains(block); }

  void add_landing(const Loop* loop) {
    Landing& landing = landings_[loop];
    landing.label = editor_.fresh_id();
    for (const BlockId exit : context_.get<analysis::Cfg>().predecessors(constructs_.merge_block(loop->header)))
      if (constructs_.contains(loop->header, exit)) landing.exits.push_back(exit);
  }

  // The id that holds `value` in `block`, now that returns also leave the loops between them.
  Id routed(Id value, BlockId block) {
    const Id type = context_.type_of(value);
    if (type == Id::None) return value;
    for (const Loop* loop : plan_.loops_crossed(context_.block_of(context_.index_of(value)), block)) {
      Landing& landing = landings_[loop];
      const auto [carried, is_new] = landing.carried.try_emplace(value);
      if (is_new) {
        Instruction phi{Op::OpPhi, type, carried->second = editor_.fresh_id()};
        for (const BlockId exit : landing.exits)
          add_incoming(phi, reachable(exit) ? value : placeholder(editor_, type, missing_), label_of(exit));
        landing.phis.push_back(std::move(phi));
      }
      value = carried->second;
    }
    return value;
  }

  static void add_incoming(Instruction& phi, Id value, Id label) {
    phi.operands.emplace_back(value);
    phi.operands.emplace_back(label);
  }

  Steps rewrite(BlockId block) {
    Steps steps;
    const ir::Block& old = context_.block(block);
    for (const ir::Index index : ir::Range<ir::Index>{old.all.first, old.terminator.next()}) {
      Instruction instruction = context_[index];
      for (uint32_t operand = 0; !landings_.empty() && operand < instruction.size(); ++operand)
        if (instruction.operands[operand].is_id())
          instruction.operands[operand] = routed(instruction.id(operand), plan_.block_of_use({index, operand}));
      if (instruction.is(Op::OpPhi) && !keeps_phi(instruction, block)) continue;
      if (index == old.merge || index == old.terminator) redirect(instruction, block);
      steps.push_back({std::move(instruction), index});
    }
    return steps;
  }

  // In the old merge block of an escaped loop, what came from the loop is now merged by the landing.
  bool keeps_phi(Instruction& phi, BlockId block) {
    const Loop* loop = loop_merging_at(block);
    if (loop == nullptr || loop->only_returns) return true;
    Instruction from_loop{Op::OpPhi, phi.type, phi.result};
    Instruction rest = from_loop;
    const ir::Phi inputs(phi);
    for (size_t input = 0; input < inputs.count(); ++input) {
      const bool leaves_loop = constructs_.contains(loop->header, context_.block_labelled(inputs.parent(input)));
      add_incoming(leaves_loop ? from_loop : rest, inputs.value(input), inputs.parent(input));
    }
    if (rest.size() != 0) add_incoming(rest, from_loop.result = editor_.fresh_id(), landings_[loop].label);
    landings_[loop].phis.push_back(std::move(from_loop));
    phi = std::move(rest);
    return phi.size() != 0;
  }

  void redirect(Instruction& instruction, BlockId block) {
    if (instruction.is(Op::OpSelectionMerge) && block == plan_.selection()) {
      instruction.operands[ir::Merge::merge_block_at] = tail_.label;
    } else if (!ir::is_return(instruction.opcode)) {
      instruction.map_ids([&](Id id) {
        const Loop* loop = landings_.empty() ? nullptr : loop_merging_at(context_.block_labelled(id));
        return loop != nullptr && constructs_.contains(loop->header, block) ? landings_[loop].label : id;
      });
    } else if (!reachable(block)) {
      instruction = ir::statement(Op::OpUnreachable);
    } else if (plan_.form() != Form::Direct) {
      Landing& landing = landing_of(plan_.escaped_loop_of(block));
      landing.returners.push_back(label_of(block));
      landing.results.push_back(ir::Return(instruction).value());
      instruction = ir::make_branch(landing.label);
    }
  }

  // What the function returns, for those who came to the landing to return.
  Id merge_results(Landing& landing) {
    if (!has_result_) return Id::None;
    if (landing.exits.empty() &&
        std::equal(landing.results.begin() + 1, landing.results.end(), landing.results.begin()))
      return landing.results[0];
    Instruction phi{Op::OpPhi, type_, editor_.fresh_id()};
    for (const BlockId exit : landing.exits) add_incoming(phi, placeholder(editor_, type_, missing_), label_of(exit));
    for (size_t number = 0; number < landing.returners.size(); ++number)
      add_incoming(phi, landing.results[number], landing.returners[number]);
    return landing.phis.emplace_back(std::move(phi)).result;
  }

  void close_landing(const Loop* loop) {
    Landing& landing = landings_[loop];
    for (Instruction& phi : landing.phis)
      for (const Id returner : landing.returners) add_incoming(phi, placeholder(editor_, phi.type, missing_), returner);
    Landing& outer = landing_of(loop->outer);
    outer.returners.push_back(landing.label);
    outer.results.push_back(merge_results(landing));
    if (loop->only_returns) return landing.ending.push_back(ir::make_branch(outer.label));

    Instruction returned{Op::OpPhi, editor_.bool_type(), editor_.fresh_id()};
    for (const BlockId exit : landing.exits) add_incoming(returned, editor_.bool_constant(false), label_of(exit));
    for (const Id returner : landing.returners) add_incoming(returned, editor_.bool_constant(true), returner);
    const Id old_merge = label_of(constructs_.merge_block(loop->header));
    landing.ending = {returned, ir::statement(Op::OpBranchConditional, {returned.result, outer.label, old_merge})};
  }

  void add(Instruction instruction) { body_.steps.push_back({std::move(instruction), ir::Index()}); }
  void place(Steps& steps) { std::move(steps.begin(), steps.end(), std::back_inserter(body_.steps)); }
  void place(Landing& landing) {
    add(ir::make_label(landing.label));
    for (Instruction& phi : landing.phis) add(std::move(phi));
    for (Instruction& instruction : landing.ending) add(std::move(instruction));
  }

  void open_wrapper() {
    if (plan_.form() != Form::Switch && plan_.form() != Form::Loop && plan_.form() != Form::Never) return;
    const Id entry = label_of(function_.blocks.first);
    add(ir::make_label(editor_.fresh_id()));
    if (plan_.form() == Form::Loop) {
      wrapper_header_ = editor_.fresh_id();
      wrapper_continue_ = editor_.fresh_id();
      add(ir::make_branch(wrapper_header_));
      add(ir::make_label(wrapper_header_));
      add(ir::statement(Op::OpLoopMerge, {tail_.label, wrapper_continue_, ir::literal(0)}));
      return add(ir::make_branch(entry));
    }
    add(ir::statement(Op::OpSelectionMerge, {tail_.label, ir::literal(0)}));
    // The edge that is never taken keeps what follows the call reachable, and so its dominators as they were.
    if (plan_.form() == Form::Never)
      return add(ir::statement(Op::OpBranchConditional, {editor_.bool_constant(true), entry, tail_.label}));
    add(ir::statement(Op::OpSwitch, {editor_.constant(editor_.int_type(32, false), 0), entry}));
  }

  void add_tail() {
    if (plan_.form() == Form::Loop) {
      add(ir::make_label(wrapper_continue_));
      add(ir::make_branch(wrapper_header_));
    }
    if (plan_.form() == Form::Never && has_result_) tail_.results = {placeholder(editor_, type_, missing_)};
    const Id result = merge_results(tail_);
    place(tail_);
    add(has_result_ ? ir::statement(Op::OpReturnValue, {result}) : ir::statement(Op::OpReturn));
  }

  ir::Editor& editor_;
  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  const ir::Function& function_;
  const ExitPlan& plan_;
  Placeholder missing_;
  Id type_;
  bool has_result_;
  Id wrapper_header_ = Id::None;
  Id wrapper_continue_ = Id::None;
  std::unordered_map<const Loop*, Landing> landings_;
  Landing tail_;
  SingleExitBody body_;
};

}  // namespace

SingleExitBody single_exit_body(ir::Editor& editor, ir::FunctionId function, const ExitPlan& plan,
                                Placeholder missing) {
  return SingleExitBuilder(editor, function, plan, missing).build();
}

}  // namespace spvshrink::transform
