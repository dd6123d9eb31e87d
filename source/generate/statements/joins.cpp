#include "generate/statements/joins.h"

#include <utility>

#include "generate/core/operands.h"

namespace spvshrink::generate {

std::vector<const Type*> any_phi_types(Writer& w, uint32_t most) {
  const auto can_pass = [](const Value& value) { return !value.type->is(Kind::Pointer) || value.type->may_vary; };
  std::vector<const Type*> types(w.random.between(0, most));
  for (const Type*& type : types) {
    const std::optional<Value> model = w.random.chance(0.6) ? recent(w, can_pass) : std::nullopt;
    type = model ? model->type : w.types.any_type();
  }
  return types;
}

Join new_join(Writer& w, uint32_t most_phis, Spread limit) {
  return {w.out.fresh_id(), any_phi_types(w, most_phis), limit};
}

Id depart(Writer& w, Join& join, bool is_reachable) {
  std::vector<Value> carried;
  carried.reserve(join.types.size());
  for (const Type* type : join.types) {
    carried.push_back(any_value(w, type, join.limit));
    w.set_used(carried.back().id);
  }
  join.edges.push_back({w.out.block(), std::move(carried), w.frame.scope, is_reachable});
  return join.label;
}

bool arrive(Writer& w, const Join& join) {
  w.out.begin_block(join.label);
  bool is_reached = false;
  std::vector<Value>& scope = w.frame.scope;
  for (const Join::Edge& edge : join.edges) {
    if (!edge.is_reachable) continue;
    if (!is_reached) scope = edge.scope;
    is_reached = true;
    scope.erase(std::ranges::mismatch(scope, edge.scope, {}, &Value::id, &Value::id).in1, scope.end());
  }
  for (size_t at = 0; is_reached && at < join.types.size(); ++at) {
    Value phi = new_phi(w, join.types[at]);
    for (const Join::Edge& edge : join.edges) {
      add_incoming(w, phi, edge.carried[at], edge.from);
      phi.spread = phi.spread.with(edge.carried[at].spread);
    }
    w.keep(phi);
  }
  return is_reached;
}

Value new_phi(Writer& w, const Type* type) {
  Value phi = w.emit(Op::OpPhi, type, {});
  // All pointers that may vary lead to memory of the invocation's own.
  phi.is_writable = type->may_vary;
  return phi;
}

void add_incoming(Writer& w, const Value& phi, const Value& incoming, Id from) {
  w.out.add_incoming(phi.id, incoming.id, from);
  w.set_used(incoming.id);
}

}  // namespace spvshrink::generate
