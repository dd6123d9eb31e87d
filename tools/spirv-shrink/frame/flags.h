#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/result.h"

namespace spvshrink::cli {

// Readers of flag values. An error says what was expected.
Status read_value(const std::string& text, std::string& value);
Status read_value(const std::string& text, unsigned& value);
Status read_value(const std::string& text, uint64_t& value);
Status read_value(const std::string& text, double& value);        // Finite and not negative.
Status read_byte_size(const std::string& text, uint64_t& bytes);  // MiB, or with a suffix K, M, G or T.

template <typename T>
Status read_value(const std::string& text, std::optional<T>& value) {
  return read_value(text, value.emplace());
}

// A flag that can be given several times.
template <typename T>
Status read_value(const std::string& text, std::vector<T>& values) {
  return read_value(text, values.emplace_back());
}

// A subcommand's command line: declare what it takes, then call `parse`. The variables given must outlive that call,
// and keep their values where a flag is absent. `names` is such as "-o,--output".
class Flags {
 public:
  using Reader = std::function<Status(const std::string&)>;

  struct Flag {
    std::string names;
    std::string value_name;  // Empty for a switch.
    std::string help;
    std::string section;
    Reader read;
  };

  // `name` is how the subcommand is called, such as "spirv-shrink deps".
  Flags(std::string name, std::vector<std::string> arguments)
      : name_(std::move(name)), arguments_(std::move(arguments)) {}

  // For the manual: `parse` then only ends the subcommand, and what that declared can be read here.
  void only_declare() { only_declare_ = true; }
  const std::string& usage() const { return usage_; }
  const std::string& description() const { return description_; }
  const std::string& footer() const { return footer_; }
  const std::vector<Flag>& declared() const { return flags_; }
  bool declares(const std::string& name) const;

  const std::string& name() const { return name_; }
  // As they were typed. They may be changed before `parse`.
  std::vector<std::string>& arguments() { return arguments_; }

  // For --help. `usage` is what follows the subcommand's name.
  void describe(std::string usage, std::string description);
  void add_footer(const std::string& text) { footer_ += text; }
  // The heading in --help of the flags declared from now on.
  void section(std::string title) { section_ = std::move(title); }

  void add_switch(std::string names, bool& value, std::string help);
  template <typename T>
  void add(const std::string& names, const std::string& value_name, T& value, const std::string& help) {
    const auto read = [&value](const std::string& text) { return read_value(text, value); };
    add_custom(names, value_name, read, help);
  }
  // `read` is called for each occurrence. Its error is shown after the flag's name.
  void add_custom(std::string names, std::string value_name, Reader read, std::string help);

  // Gives a flag that subcommands share the help that it has in this one.
  void reword(const std::string& names, std::string help);

  // A required positional argument.
  void add_operand(std::string name, std::string& value) { operands_.push_back({std::move(name), &value}); }
  // Any number of further ones before "--".
  void add_operand_list(std::vector<std::string>& values) { operand_list_ = &values; }
  // All after "--", and before that any positional arguments that nothing else takes. It may be empty.
  void add_command(std::vector<std::string>& words) { command_ = &words; }
  // Collects unknown flags in order, instead of refusing them.
  void add_unknown(std::vector<std::string>& flags) { unknown_ = &flags; }
  // Runs once all values are read. An error is a usage error.
  void add_check(std::function<Status()> check) { checks_.push_back(std::move(check)); }

  // Nothing if the subcommand should go on. Otherwise help, the version or an error was printed: exit with this status.
  std::optional<int> parse();

 private:
  struct Operand {
    std::string name;
    std::string* value;
  };

  // Takes what no flag took, before and after "--".
  Status read_operands(const std::vector<std::string>& before, std::vector<std::string> after);

  std::string name_;
  std::vector<std::string> arguments_;
  bool only_declare_ = false;
  std::string usage_;
  std::string description_;
  std::string footer_;
  std::string section_ = "Options";
  std::vector<Flag> flags_;
  std::vector<Operand> operands_;
  std::vector<std::string>* operand_list_ = nullptr;
  std::vector<std::string>* command_ = nullptr;
  std::vector<std::string>* unknown_ = nullptr;
  std::vector<std::function<Status()>> checks_;
};

}  // namespace spvshrink::cli
