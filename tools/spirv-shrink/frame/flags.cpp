#include "frame/flags.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/text.h"

namespace spvshrink::cli {
namespace {

template <typename Number>
bool read_number(std::string_view text, Number& value) {
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  return result.ec == std::errc() && result.ptr == end;
}

Error not_a(const std::string& what, const std::string& text) { return Error{"'" + text + "' is not " + what}; }

}  // namespace

Status read_value(const std::string& text, std::string& value) {
  value = text;
  return {};
}

Status read_value(const std::string& text, unsigned& value) {
  return read_number(text, value) ? Status() : not_a("a whole number from 0 to 4294967295", text);
}

Status read_value(const std::string& text, uint64_t& value) {
  return read_number(text, value) ? Status() : not_a("a whole number of 0 or more", text);
}

Status read_value(const std::string& text, double& value) {
  if (read_number(text, value) && std::isfinite(value) && value >= 0) return {};
  return not_a("a number of 0 or more", text);
}

Status read_byte_size(const std::string& text, uint64_t& bytes) {
  const size_t digits = text.find_first_not_of("0123456789.");
  std::string unit = digits == std::string::npos ? "m" : in_lower_case(text.substr(digits));
  const size_t power = std::string_view("kmgt").find(unit[0]);
  unit.erase(0, 1);
  double count = 0;
  if (power != std::string::npos && (unit.empty() || unit == "b" || unit == "ib") &&
      read_number(text.substr(0, digits), count)) {
    const double size = std::ldexp(count, 10 * static_cast<int>(power + 1));
    if (size >= 1 && size < 0x1p63) {
      bytes = static_cast<uint64_t>(size);
      return {};
    }
  }
  return not_a("a size such as 500M or 2G", text);
}

void Flags::describe(std::string usage, std::string description) {
  usage_ = std::move(usage);
  description_ = std::move(description);
}

bool Flags::declares(const std::string& name) const {
  for (const Flag& flag : flags_)
    if (("," + flag.names + ",").find("," + name + ",") != std::string::npos) return true;
  return name == "--help" || name == "--version";
}

void Flags::add_switch(std::string names, bool& value, std::string help) {
  const auto turn_on = [&value](const std::string&) {
    value = true;
    return Status();
  };
  add_custom(std::move(names), "", turn_on, std::move(help));
}

void Flags::add_custom(std::string names, std::string value_name, Reader read, std::string help) {
  flags_.push_back({std::move(names), std::move(value_name), std::move(help), section_, std::move(read)});
}

void Flags::reword(const std::string& names, std::string help) {
  std::ranges::find(flags_, names, &Flag::names)->help = std::move(help);
}

Status Flags::read_operands(const std::vector<std::string>& before, std::vector<std::string> after) {
  std::vector<std::string> words;
  for (const std::string& word : before) {
    const bool is_flag = word.size() > 1 && word[0] == '-';
    if (is_flag && unknown_ == nullptr)
      return Error{"unknown option " + word + (command_ != nullptr ? "; a command's own options go after --" : "")};
    (is_flag ? *unknown_ : words).push_back(word);
  }
  for (const Operand& operand : operands_) {
    std::vector<std::string>& source = words.empty() ? after : words;
    if (source.empty()) return Error{operand.name + " is missing"};
    *operand.value = source.front();
    source.erase(source.begin());
  }
  if (operand_list_ != nullptr && command_ != nullptr) *operand_list_ = std::exchange(words, {});
  words.insert(words.end(), after.begin(), after.end());
  if (std::vector<std::string>* rest = command_ != nullptr ? command_ : operand_list_) {
    *rest = std::move(words);
  } else if (!words.empty()) {
    return Error{"unexpected argument '" + words.front() + "'"};
  }
  return {};
}

}  // namespace spvshrink::cli
