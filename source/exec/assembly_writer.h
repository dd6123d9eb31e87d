#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "exec/job.h"

namespace spvshrink::exec {

// Writes a shader of one block, named "main". Ids are passed around as text, such as "%7".
class AssemblyWriter {
 public:
  void capability(const std::string& name) { capabilities_.insert("OpCapability " + name + "\n"); }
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
  // Copies the variable's location, component and whether it is a patch.
  void copy_placement(const ir::Context& from, ir::Id variable, const std::string& to);

  // `storage` is "Input" or "Output".
  std::string variable(const std::string& storage, const std::string& type);
  std::string value(const std::string& opcode, const std::string& type, const std::string& operands);
  void store(const std::string& pointer, const std::string& value) {
    code_ += "OpStore " + pointer + " " + value + "\n";
  }

  ir::Module finish(const std::string& execution_model);

 private:
  std::string fresh() { return "%v" + std::to_string(next_id_++); }
  void annotate(const std::string& line) { annotations_ += line + "\n"; }
  std::string copy_declaration(const Shader& from, const ir::Instruction& type);

  std::set<std::string> capabilities_ = {"OpCapability Shader\n"};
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

}  // namespace spvshrink::exec
