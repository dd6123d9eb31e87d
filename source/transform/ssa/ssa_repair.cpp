#include "transform/ssa/ssa_repair.h"

#include <cassert>

// Braun et al., "Simple and Efficient Construction of Static Single Assignment Form", with work lists for recursion.
namespace spvshrink::transform {

SsaRepair::SsaRepair(ir::Editor& editor, ir::Id type, Placeholder missing)
    : editor_(editor),
      cfg_(editor.context().get<analysis::Cfg>()),
      dominators_(editor.context().get<analysis::Dominators>()),
      type_(type),
      missing_(missing) {}

void SsaRepair::define(ir::BlockId block, ir::Id value) {
  assert((at_start_.empty() || at_end_[block] == value) && "what was looked up would be stale");
  at_end_[block] = value;
}

ir::Id SsaRepair::value_at_start(ir::BlockId block) {
  const size_t first_new = phis_.size();
  const Value value = look_up(block);
  for (size_t phi = first_new; phi < phis_.size(); ++phi) {
    for (const ir::BlockId from : cfg_.predecessors(phis_[phi].block)) {
      if (!dominators_.contains(from)) continue;
      const auto defined = at_end_.find(from);
      const Value incoming = defined != at_end_.end() ? Value{defined->second} : look_up(from);
      phis_[phi].incoming.push_back(incoming);
    }
  }
  remove_trivial_phis(first_new);
  return id_of(value);
}

// Walks up to the nearest definition or join. A join gets a phi, which the caller fills in.
SsaRepair::Value SsaRepair::look_up(ir::BlockId block) {
  std::vector<ir::BlockId> passed;
  Value value;
  while (dominators_.contains(block)) {
    if (const auto known = at_start_.find(block); known != at_start_.end()) {
      value = known->second;
      break;
    }
    passed.push_back(block);
    const std::span<const ir::BlockId> predecessors = cfg_.predecessors(block);
    if (predecessors.empty()) break;
    if (predecessors.size() > 1) {
      value.phi = static_cast<int>(phis_.size());
      phis_.push_back({block});
      break;
    }
    block = predecessors[0];
    if (const auto defined = at_end_.find(block); defined != at_end_.end()) {
      value.id = defined->second;
      break;
    }
  }
  for (const ir::BlockId on_the_way : passed) at_start_[on_the_way] = value;
  return value;
}

SsaRepair::Value SsaRepair::canonical(Value value) {
  const Value start = value;
  while (value.phi >= 0 && phis_[value.phi].replacement) value = *phis_[value.phi].replacement;
  for (Value at = start; at != value;) at = *std::exchange(phis_[at.phi].replacement, value);
  if (value.phi >= 0) return value;
  const ir::Id id = editor_.resolve(value.id);
  if (const auto phi = phi_with_id_.find(id); phi != phi_with_id_.end()) return {ir::Id::None, phi->second};
  return {id == missing_id_ ? ir::Id::None : id};
}

ir::Id SsaRepair::id_of(Value value) {
  value = canonical(value);
  if (value.phi >= 0) {
    ir::Id& id = phis_[value.phi].id;
    if (id == ir::Id::None) phi_with_id_[id = editor_.fresh_id()] = value.phi;
    return id;
  }
  if (value.id != ir::Id::None) return value.id;
  if (missing_id_ == ir::Id::None) missing_id_ = placeholder(editor_, type_, missing_);
  return missing_id_;
}

std::optional<SsaRepair::Value> SsaRepair::only_input(int phi) {
  std::optional<Value> only;
  for (const Value incoming : phis_[phi].incoming) {
    const Value value = canonical(incoming);
    if (value.phi == phi || value == only) continue;
    if (only) return std::nullopt;
    only = value;
  }
  return only.value_or(Value());
}

void SsaRepair::remove_trivial_phis(size_t first) {
  std::vector<int> work;
  for (auto phi = static_cast<int>(first); phi < static_cast<int>(phis_.size()); ++phi) {
    if (phis_[phi].replacement) continue;
    work.push_back(phi);
    for (const Value incoming : phis_[phi].incoming)
      if (const int used = canonical(incoming).phi; used >= 0) phis_[used].users.push_back(phi);
  }
  while (!work.empty()) {
    const int phi = work.back();
    work.pop_back();
    const std::optional<Value> only = phis_[phi].replacement ? std::nullopt : only_input(phi);
    if (!only) continue;
    assert(only->phi != phi && (only->phi < 0 || !phis_[only->phi].replacement) && "replacements form no cycle");
    if (phis_[phi].id != ir::Id::None) editor_.replace_uses(phis_[phi].id, id_of(*only));
    phis_[phi].replacement = only;
    for (const int user : std::exchange(phis_[phi].users, {})) {
      if (phis_[user].replacement) continue;
      work.push_back(user);
      if (only->phi >= 0) phis_[only->phi].users.push_back(user);
    }
  }
}

void SsaRepair::finish() {
  // Definitions that differed may have been replaced by one id since.
  remove_trivial_phis(0);
  const ir::Context& context = editor_.context();
  for (size_t number = 0; number < phis_.size(); ++number) {
    if (phis_[number].replacement) continue;
    ir::Instruction phi{ir::Op::OpPhi, type_, id_of({ir::Id::None, static_cast<int>(number)})};
    auto incoming = phis_[number].incoming.begin();
    for (const ir::BlockId from : cfg_.predecessors(phis_[number].block)) {
      phi.operands.emplace_back(id_of(dominators_.contains(from) ? *incoming++ : Value()));
      phi.operands.emplace_back(context.block(from).label);
    }
    assert(incoming == phis_[number].incoming.end() && "a phi has one value per reachable predecessor");
    editor_.insert_after(context.block(phis_[number].block).all.first, std::move(phi));
  }
}

}  // namespace spvshrink::transform
