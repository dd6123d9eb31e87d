#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "exec/job.h"
#include "reflect/varyings.h"

namespace spvshrink::exec {

// Writes a shader of one block, named "main". Ids are passed around as text, such as "%7".
class AssemblyWriter {
 public:
  void capability(const std::string& name) { capabilities_.insert("OpCapability " + name + "\n"); }
  void extension(const std::string& name) { extensions_.insert("OpExtension \"" + name + "\"\n"); }
  void mode(const std::string& text) { modes_ += "OpExecutionMode %main " + text + "\n"; }
  void decorate(const std::string& id, const std::string& text) { annotate("OpDecorate " + id + " " + text); }

  // A type or constant, declared once.
  std::string declare(const std::string& text);
  // `kind` is 'f', 'i' or 'u'.
  std::string number_type(char kind, uint32_t width = 32, uint32_t count = 1);
  std::string index(uint32_t value) { return declare("OpConstant " + number_type('u') + " " + std::to_string(value)); }
  std::string array_of(const std::string& type, uint32_t length);
  // A type of another shader's inputs or outputs, with the decorations of its members.
  std::string copy_type(const Shader& from, ir::Id type);
  // Copies the variable's location and component, and whether it is per patch or per primitive.
  void copy_placement(const ir::Context& from, ir::Id variable, const std::string& to);

  // `storage` is the name of a storage class.
  std::string variable(const std::string& storage, const std::string& type);
  std::string value(const std::string& opcode, const std::string& type, const std::string& operands);
  // An access chain that goes on along `path`.
  std::string pointer_to(const std::string& storage, const std::string& type, std::string base_and_indices,
                         const std::vector<uint32_t>& path);
  // Converts numbers to another width.
  std::string resized(const std::string& value, char kind, uint32_t width, uint32_t count);
  void statement(const std::string& text) { code_ += text + "\n"; }
  void store(const std::string& pointer, const std::string& value) { statement("OpStore " + pointer + " " + value); }
  // For mesh and task shaders.
  void use_mesh_shading();
  // Numbers below 32 bits are then declared for arithmetic, not for inputs and outputs.
  void use_narrow_arithmetic() { has_narrow_arithmetic_ = true; }

  ir::Module finish(const std::string& execution_model, const std::string& terminator = "OpReturn");

 private:
  std::string fresh() { return "%v" + std::to_string(next_id_++); }
  void annotate(const std::string& line) { annotations_ += line + "\n"; }
  std::string copy_declaration(const Shader& from, const ir::Instruction& type);

  std::set<std::string> capabilities_ = {"OpCapability Shader\n"};
  std::set<std::string> extensions_;
  bool has_narrow_arithmetic_ = false;
  std::string interface_;
  std::string modes_;
  std::string annotations_;
  std::string declarations_;
  std::string code_;
  std::unordered_map<std::string, std::string> declared_;
  std::map<const ir::Instruction*, std::string> copies_;
  uint32_t next_id_ = 1;
};

// 'f', 'i' or 'u'.
char number_kind(const ir::Instruction& scalar_type);

struct Distances {
  spv::BuiltIn built_in;
  spv::Capability capability;
  const char* name;  // Of both.
};

constexpr Distances kDistances[] = {{spv::BuiltIn::ClipDistance, spv::Capability::ClipDistance, "ClipDistance"},
                                    {spv::BuiltIn::CullDistance, spv::Capability::CullDistance, "CullDistance"}};

// How many of them the stage before must write for a shader with these inputs.
uint32_t distances_read(const Shader& shader, const reflect::Interface& inputs, const Distances& kind);

}  // namespace spvshrink::exec
