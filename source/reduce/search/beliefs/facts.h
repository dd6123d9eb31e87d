#pragma once

#include <vector>

#include "ir/context.h"

namespace spvshrink::reduce {

// What a fact says about its instruction.
enum class Aspect : uint8_t {
  Presence,    // It is there.
  Type,        // It has this type.
  Literal,     // It has this literal operand.
  Link,        // It names this type, global variable, label or function.
  Decoration,  // It has this decoration.
  Used,        // Something uses its result.
  Defined,     // An operand is not undef.
  Sort,        // An operand is a constant, or is computed.
  Constant,    // An operand is a constant of this value.
  Source,      // An operand is computed by this opcode.
  Value,       // An operand is computed by this very instruction.
};
constexpr size_t kAspects = static_cast<size_t>(Aspect::Value) + 1;

// A fact's number in one module, and the key that it has in every module where it holds.
using Fact = uint32_t;
using FactKey = uint64_t;
constexpr Fact kNoFact = ~Fact{0};

// The things about a module that a failure may need. Whichever finder made a candidate, the facts that it loses tell
// what it puts at risk, so a verdict on one candidate bears on all others.
class Facts {
 public:
  struct Entry {
    uint32_t tag;  // Unique within the instruction.
    ir::Index owner;
    ir::Index source;  // The other instruction that it cannot hold without, if any: an operand's definition, a
                       // decoration, or the only user.
    Aspect aspect;
  };

  explicit Facts(const ir::Context& context);

  size_t size() const { return entries_.size(); }
  const Entry& operator[](Fact fact) const { return entries_[fact]; }
  Fact presence(ir::Index index) const { return first_[index]; }
  ir::Index index_of(uint32_t serial) const { return serial < by_serial_.size() ? by_serial_[serial] : ir::Index(); }

  FactKey key(Fact fact) const { return FactKey{context_[entries_[fact].owner].serial} << 32 | entries_[fact].tag; }
  // kNoFact if it does not hold here.
  Fact find(FactKey key) const;
  std::vector<Fact> lost_in(const Facts& candidate) const;

  // Visits what is lost with an instruction: its own facts, and those of others that rest on it.
  template <typename Visit>
  void for_each_about(ir::Index index, Visit visit) const {
    for (Fact fact = first_[index]; fact < first_[index + 1]; ++fact) visit(fact);
    if (by_source_.keys() == 0) index_sources();
    for (const Fact fact : by_source_[index]) visit(fact);
  }

  // The same for declarations that say the same, whatever their ids.
  uint64_t content(ir::Index declaration) const { return content_[declaration]; }

 private:
  void hash_declarations();
  void add_facts(ir::Index index);
  void index_sources() const;

  const ir::Context& context_;
  std::vector<uint64_t> content_;
  std::vector<Entry> entries_;  // By instruction, then by tag.
  std::vector<Fact> first_;
  std::vector<ir::Index> by_serial_;
  mutable Grouped<Fact> by_source_;
};

}  // namespace spvshrink::reduce
