#include "exec/data_search/recorder.h"

#include <cmath>

#include "exec/data_search/computation.h"
#include "support/float_bits.h"
#include "support/hash.h"

namespace spvshrink::exec::data_search {
namespace {

// Each attempt has a copy of what it varies.
constexpr size_t kMostVariedBytes = size_t{8} << 20;

uint64_t place_of(Slot slot, const Field& field) {
  const uint32_t where[] = {slot.set, slot.binding, slot.element, slot.view, field.offset, field.shift};
  return hash_words(where);
}

}  // namespace

double number_in(const Value& value, const Type& type, bool is_unsigned) {
  if (value.undefined() || type.width == 0) return 0;
  if (type.is_float) return float_from_bits(value.bits, type.width);
  return type.width == 1 || is_unsigned ? static_cast<double>(value.bits)
                                        : static_cast<double>(spirv::sign_extended(value.bits, type.width));
}

Node::Kind kind_of(const Type& type) {
  return type.is_float ? Node::Kind::Float : type.width > 1 ? Node::Kind::Integer : Node::Kind::Other;
}

Encoding encoding_of(const Type& type) { return type.is_float ? Encoding::Float : Encoding::Signed; }

Recorder::Recorder(Subject& searched, Trace& written, const Outcome& initial, const Inputs& inputs)
    : subject(searched), trace(written), start(initial) {
  trace = {};
  for (const Memory& memory : start.memories) trace.bytes += memory.before.size();
  trace.addresses = start.addresses.held;
  for (const HeldAddress& address : trace.addresses)
    for (const uint32_t half : {0, 4}) data_[place_of(address.holder, {address.offset + half})] = kNoDatum;
  if (subject.fixed) return;
  subject.fixed.emplace();
  for (const auto& [slot, contents] : inputs.buffers) subject.fixed->insert(slot.array());
  if (inputs.push) subject.fixed->insert(kPushSlot);
}

Feature Recorder::site_of(ir::Index instruction) const {
  return hash_combine(static_cast<uint64_t>(program->shader.stage) + 1, instruction);
}

Node Recorder::start_node(const Value& value, const Type& type, const Step* step) const {
  const bool has_feature = step != nullptr && type.width != 0 && subject.stages.contains(program->shader.stage);
  const double number = number_in(value, type, step != nullptr && orders_unsigned(*step));
  return {.kind = kind_of(type),
          .is_lost = value.state > State::Ranged,
          .value = number,
          .fault_size = type.is_float ? std::fabs(number) : 1,
          .shown = has_feature ? hash_combine(site_of(step->source), UINT32_MAX) : kNoFeature,
          .first_edge = static_cast<uint32_t>(trace.edges.size())};
}

NodeId Recorder::add_node(Node node) {
  node.end_edge = trace.edges.size();
  trace.nodes.push_back(node);
  return trace.nodes.size() - 1;
}

void Recorder::add_output(NodeId node, const Value& value) {
  if (node == kNoNode || value.state > State::Ranged) return;
  const Node& number = trace.nodes[node];
  const double rounding = number.kind == Node::Kind::Float ? 1e-6 * std::fabs(number.value) : 0;
  trace.outputs.push_back({node, (value.exact() ? 0 : value.high - value.low) + rounding});
}

uint32_t Recorder::datum_at(Slot slot, const Field& field, uint64_t bits, Feature site, size_t ordinal) {
  const auto [datum, is_new] = data_.try_emplace(place_of(slot, field), trace.data.size());
  if (!is_new) return datum->second;
  const auto [load, is_new_load] = loads_.try_emplace(hash_combine(site, ordinal), trace.loads.size());
  if (is_new_load) trace.loads.emplace_back();
  trace.data.push_back({slot, field, bits, load->second});
  trace.loads[load->second].data.push_back(datum->second);
  return datum->second;
}

bool Recorder::note_memory(const Memory& memory) {
  if (trace.memories.contains(memory.slot)) return true;
  if (subject.fixed->contains(memory.slot.array()) || memory.before.size() > kMostVariedBytes) return false;
  std::shared_ptr<const Memory>& known = subject.memories[{memory.slot, memory.before.size()}];
  if (!known) known = std::make_shared<const Memory>(memory);
  trace.memories[memory.slot] = known;
  return true;
}

}  // namespace spvshrink::exec::data_search
