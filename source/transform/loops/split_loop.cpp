#include "transform/loops/split_loop.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/loops/loops.h"
#include "ir/queries.h"
#include "transform/debug_references.h"

namespace spvshrink::transform {
namespace {

using ir::BlockId;
using ir::Id;
using ir::Index;
using ir::Op;

// The first copy of an instruction keeps its id, so its names, decorations and uses after the loop need no change.
class LoopSplitter {
 public:
  LoopSplitter(ir::Editor& editor, const LoopPartition& partition)
      : editor_(editor),
        context_(editor.context()),
        constructs_(context_.get<analysis::Constructs>()),
        partition_(partition),
        header_(context_.block(partition.header)),
        merge_(constructs_.merge_block(partition.header)),
        preheader_(context_.block(context_.get<analysis::Loops>().at(partition.header).preheader)),
        builder_(editor, header_.all.first) {}

  void split() {
    Id entering = preheader_.label;
    for (const std::vector<Index>& part : partition_.parts) {
      part_ = &part;
      const bool is_last = &part == &partition_.parts.back();
      const Id exit = is_last ? context_.block(merge_).label : editor_.fresh_id();
      name_copies(entering, exit);
      name_variables();
      if (entering != preheader_.label) builder_.emit(ir::make_branch(names_[header_.label]));
      for (const BlockId block : blocks_) copy_block(block);
      if (!is_last) builder_.emit(ir::make_label(exit));
      copy_exit_phis(is_last);
      entering = exit;
    }
    for (const BlockId block : constructs_.blocks(partition_.header))
      for (const Index index : context_.block(block).all) remove_original(index);
    for (const Index phi : context_.phis(merge_)) remove_original(phi);
  }

 private:
  bool keeps(Index index) const { return std::binary_search(part_->begin(), part_->end(), index); }
  bool skips(BlockId block) const { return constructs_.is_header(block) && !keeps(context_.block(block).terminator); }

  void name_copy(Id id) {
    if (id == Id::None) return;
    names_[id] = taken_.insert(id).second ? id : editor_.fresh_id();
    if (names_[id] != id) editor_.copy_decorations(id, names_[id]);
  }

  void name_copies(Id entering, Id exit) {
    names_ = {{preheader_.label, entering}, {context_.block(merge_).label, exit}};
    blocks_.clear();
    const std::span<const BlockId> all = constructs_.blocks(partition_.header);
    for (size_t at = 0; at < all.size(); at += skips(all[at]) ? constructs_.blocks(all[at]).size() : 1) {
      blocks_.push_back(all[at]);
      for (const Index index : context_.block(all[at]).all)
        if (context_[index].is(Op::OpLabel) || keeps(index)) name_copy(context_[index].result);
    }
  }

  ir::Instruction copy_of(Index index) const {
    const auto rename = [&](Id id) { return names_.contains(id) ? names_.at(id) : id; };
    ir::Instruction copy = context_[index];
    copy.map_ids(rename);
    copy.result = rename(copy.result);
    return copy;
  }

  // A variable that an earlier part has is replaced by a new one, which starts out as the old one did.
  void name_variables() {
    for (const Index index : *part_) {
      const Id variable = context_[index].result;
      if (!context_[index].is(Op::OpVariable) || taken_.insert(variable).second) continue;
      const Id type = ir::pointee_type(context_, context_[index].type);
      const Id copy = names_[variable] = editor_.add_local_variable(header_.function, type);
      editor_.copy_decorations(variable, copy);
      const auto& variables = context_.get<analysis::LocalVariables>();
      if (!variables.enters_iterations(variable, partition_.header)) continue;
      Id start = variables.source(variable, preheader_.terminator).value;
      if (start == Id::None) start = ir::Builder(editor_, preheader_.end_of_code()).value(Op::OpLoad, type, {variable});
      builder_.emit(ir::statement(Op::OpStore, {copy, start}));
    }
  }

  void copy_block(BlockId id) {
    const ir::Block& block = context_.block(id);
    builder_.emit(copy_of(block.all.first));
    Index line;  // A line marker waits for the first instruction that is kept.
    for (const Index index : ir::Range<Index>{block.body().first, block.end_of_code()}) {
      if (ir::is_line(context_[index].opcode)) {
        line = index;
      } else if (keeps(index)) {
        if (line.valid()) builder_.emit(context_[std::exchange(line, Index())]);
        builder_.emit(copy_of(index));
      } else if (describes_this_part(index)) {
        name_copy(context_[index].result);
        builder_.emit(copy_of(index));
      }
    }
    if (line.valid()) builder_.emit(context_[line]);
    if (skips(id)) {
      builder_.emit(ir::make_branch(names_[context_.block(constructs_.merge_block(id)).label]));
      return;
    }
    if (block.merge.valid()) builder_.emit(copy_of(block.merge));
    builder_.emit(copy_of(block.terminator));
  }

  // Whether it is debug information that mentions nothing that the part lacks.
  bool describes_this_part(Index index) const {
    bool complete = ir::is_debug_info(context_, context_[index]);
    context_[index].for_each_id([&](Id id) {
      const BlockId home = context_.block_of(context_.index_of(id));
      complete = complete && (names_.contains(id) || !constructs_.contains(partition_.header, home));
    });
    return complete;
  }

  void copy_exit_phis(bool is_last) {
    for (const Index phi : context_.phis(merge_)) {
      if (!keeps(phi) || !taken_.insert(context_[phi].result).second) continue;
      if (is_last) {
        editor_.insert_after(context_.block(merge_).all.first, copy_of(phi));
      } else {
        builder_.emit(copy_of(phi));
      }
    }
  }

  void remove_original(Index index) {
    if (!taken_.contains(context_[index].result)) forget_in_debug_info(editor_, context_[index].result);
    editor_.remove(index);
  }

  ir::Editor& editor_;
  const ir::Context& context_;
  const analysis::Constructs& constructs_;
  const LoopPartition& partition_;
  const ir::Block& header_;
  BlockId merge_;
  const ir::Block& preheader_;
  ir::Builder builder_;
  std::unordered_set<Id> taken_;
  // These three describe the part in the making.
  const std::vector<Index>* part_ = nullptr;
  std::vector<BlockId> blocks_;
  std::unordered_map<Id, Id> names_;
};

}  // namespace

void split_loop(ir::Editor& editor, const LoopPartition& partition) { LoopSplitter(editor, partition).split(); }

}  // namespace spvshrink::transform
