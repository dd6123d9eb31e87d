#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "ir/context.h"
#include "ir/text.h"
#include "ir/views.h"
#include "reflect/source_places.h"

namespace spvshrink::report {

// What a module's debug information calls things, and where they are in the source.
class SourceNames {
 public:
  using Position = reflect::SourcePlace;

  explicit SourceNames(const ir::Context& context);

  Position position(ir::Index index) const { return positions_[index]; }
  std::string file_name(const Position& position) const {
    return ir::String(context_.definition(position.file)).text();
  }

  // Its OpName, without the parameter types that follow a function's name. Empty if it has none.
  std::string name(ir::Id id) const;
  // A scalar constant's value, or a name, or else a number such as "%12".
  std::string brief(ir::Id id) const;
  // Such as "lights[%20].color" for a pointer, and `brief` for anything else.
  // `index_text` may say how to write the indices.
  std::string expression(ir::Id id, const std::function<std::string(ir::Id)>& index_text = nullptr) const;
  // Such as "FMax" for an OpExtInst.
  std::string extended_name(const ir::Instruction& instruction) const;
  // That, or else the opcode's name.
  std::string operation(const ir::Instruction& instruction) const {
    return ir::is_ext_inst(instruction.opcode) ? extended_name(instruction) : ir::opcode_name(instruction.opcode);
  }
  // The names of the struct members that a pointer goes through.
  std::vector<std::string> members_on_path(ir::Id pointer) const;

 private:
  struct Step {
    ir::Id index;
    std::string member;  // Empty unless the index picks a member that has a name.
  };

  // Changes `pointer` to where the steps start.
  std::vector<Step> path_to(ir::Id& pointer) const;
  std::string member_name(ir::Id type, uint64_t member) const;

  const ir::Context& context_;
  std::vector<Position> positions_;
  mutable std::map<std::pair<ir::Id, uint32_t>, std::string> extended_names_;
};

// "%12" for a result, "#57" for the 57th instruction.
std::string instruction_id(const ir::Context& context, ir::Index index);

}  // namespace spvshrink::report
