#pragma once

#include <array>
#include <memory>
#include <span>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "ir/module.h"
#include "ir/opcodes.h"
#include "ir/views.h"
#include "support/grouped.h"

namespace spvshrink::ir {

struct Block {
  Id label = Id::None;
  FunctionId function;
  Range<Index> all;  // From the OpLabel up to the next block or the function's end.
  Index merge;       // The OpSelectionMerge or OpLoopMerge, if any.
  Index terminator;  // Missing only in a broken module.

  Range<Index> body() const { return {all.first.next(), all.limit}; }
  // Where an instruction goes to run last in the block.
  Index end_of_code() const { return merge.valid() ? merge : terminator.valid() ? terminator : all.limit; }
};

struct Function {
  Id id = Id::None;
  Range<Index> all;  // From the OpFunction to the OpFunctionEnd, both included.
  std::vector<Index> parameters;
  Range<BlockId> blocks;  // Empty for an imported function. The first is the entry.
};

struct Use {
  static constexpr uint32_t kType = ~uint32_t{0};

  Index user;
  uint32_t operand = kType;  // kType if the id is the user's result type.
};

// A module that never changes, with its structure and with analyses computed on demand. It accepts whatever
// parses: a lookup of something undefined gives an invalid handle or an OpNop. One thread at a time may use it.
class Context {
 public:
  explicit Context(Module module);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Module& module() const { return module_; }
  // Ends the context's useful life.
  Module release() && { return std::move(module_); }

  size_t size() const { return module_.instructions.size(); }
  Range<Index> instructions() const { return {Index(0), Index(size())}; }
  // Everything before the first function.
  Range<Index> globals() const { return {Index(0), section_starts_.back()}; }
  // Everything from the first function on.
  Range<Index> code() const { return {section_starts_.back(), Index(size())}; }
  Range<Index> section(Section which) const;
  Range<FunctionId> functions() const { return {FunctionId(0), FunctionId(functions_.size())}; }
  Range<BlockId> blocks() const { return {BlockId(0), BlockId(blocks_.size())}; }
  const std::vector<Index>& entry_points() const { return entry_points_; }

  const Instruction& operator[](Index index) const { return index < size() ? module_.instructions[index] : nothing_; }
  const Block& block(BlockId block) const { return blocks_[block]; }
  const Function& function(FunctionId function) const { return functions_[function]; }
  const Instruction& terminator(BlockId block) const { return (*this)[blocks_[block].terminator]; }
  const Instruction& merge_instruction(BlockId block) const { return (*this)[blocks_[block].merge]; }
  std::vector<Index> phis(BlockId block) const;

  BlockId block_of(Index index) const { return index < size() ? block_of_[index] : BlockId(); }
  FunctionId function_of(Index index) const;
  BlockId block_labelled(Id label) const;
  FunctionId function_named(Id id) const;

  Index index_of(Id id) const;
  const Instruction& definition(Id id) const { return (*this)[index_of(id)]; }
  Id type_of(Id id) const { return definition(id).type; }
  // In module order, names and decorations included.
  std::span<const Use> uses(Id id) const;
  // Above every id in the module.
  uint32_t id_limit() const { return id_limit_; }

  // The analysis `A`, built from this context on first use.
  template <typename A>
  const A& get() const {
    for (const auto& [type, analysis] : analyses_)
      if (type == &typeid(A)) return *static_cast<const A*>(analysis.get());
    const auto analysis = std::make_shared<const A>(*this);
    analyses_.emplace_back(&typeid(A), analysis);
    return *analysis;
  }

 private:
  void index_definitions();
  void index_sections();
  void index_functions();

  Module module_;
  Instruction nothing_;
  uint32_t id_limit_ = 1;
  // Ids can be as large as they like, so only those in proportion to the module get a slot in the vector.
  std::vector<Index> dense_definitions_;
  std::unordered_map<Id, Index> sparse_definitions_;
  std::array<Index, static_cast<size_t>(Section::Declarations) + 2> section_starts_;
  std::vector<Index> entry_points_;
  std::vector<Function> functions_;
  std::vector<Block> blocks_;
  std::vector<BlockId> block_of_;
  mutable Grouped<Use> uses_;
  mutable std::vector<std::pair<const std::type_info*, std::shared_ptr<const void>>> analyses_;
};

inline Index Context::index_of(Id id) const {
  if (raw(id) < dense_definitions_.size()) return dense_definitions_[raw(id)];
  const auto found = sparse_definitions_.find(id);
  return found == sparse_definitions_.end() ? Index() : found->second;
}

}  // namespace spvshrink::ir
