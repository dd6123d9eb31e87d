// The only file that includes CLI11, which is slow to compile.
#include <spirv-tools/libspirv.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "frame/exit_status.h"
#include "frame/flags.h"
#include "frame/print.h"

namespace spvshrink::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) { column_width(34); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + "\n";
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }

 private:
  std::string usage_;
};

CLI::Option* declare(CLI::App& app, const Flags::Flag& flag) {
  CLI::Option* option = flag.value_name.empty() ? app.add_flag(flag.names)->disable_flag_override()
                                                : app.add_option(flag.names)->type_name(flag.value_name);
  return option->description(flag.help)->group(flag.section)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

Status read_occurrences(const CLI::Option& option, const Flags::Flag& flag) {
  for (const std::string& text : option.results())
    if (const Status read = flag.read(text); !read) return Error{option.get_name() + ": " + read.error().message};
  return {};
}

int print_and_finish(const std::string& text) {
  const Status printed = print_result(text);
  if (!printed) print_error(printed.error());
  return printed ? kExitDone : kExitError;
}

}  // namespace

std::optional<int> Flags::parse() {
  if (only_declare_) return kExitDone;
  CLI::App app(description_, name_);
  app.formatter(std::make_shared<HelpFormatter>(name_ + " " + usage_));
  app.footer(footer_);
  app.allow_extras();
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version",
                       "spirv-shrink " SPVSHRINK_VERSION "\n" + std::string(spvSoftwareVersionDetailsString()),
                       "Print the version, and that of SPIRV-Tools");
  std::vector<const CLI::Option*> options;
  options.reserve(flags_.size());
  for (const Flag& flag : flags_) options.push_back(declare(app, flag));

  const auto separator = std::find(arguments_.begin(), arguments_.end(), "--");
  std::vector<std::string> reversed;
  for (auto word = std::make_reverse_iterator(separator); word != arguments_.rend(); ++word) {
    // CLI11 would take the next word for the value of "--flag=".
    const bool is_empty =
        word->starts_with("--") && word->ends_with('=') && declares(word->substr(0, word->size() - 1));
    if (is_empty) reversed.emplace_back();
    reversed.push_back(is_empty ? word->substr(0, word->size() - 1) : *word);
  }
  Status status;
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return print_and_finish(app.help());
  } catch (const CLI::CallForVersion& version) {
    return print_and_finish(std::string(version.what()) + "\n");
  } catch (const CLI::ParseError& error) {
    status = Error{error.what()};
  }

  for (size_t flag = 0; status && flag < flags_.size(); ++flag) status = read_occurrences(*options[flag], flags_[flag]);
  if (status)
    status = read_operands(app.remaining(), {separator + (separator != arguments_.end() ? 1 : 0), arguments_.end()});
  for (size_t check = 0; status && check < checks_.size(); ++check) status = checks_[check]();
  if (status) return std::nullopt;
  print_error({status.error().message + " (see " + name_ + " --help)"});
  return kExitError;
}

}  // namespace spvshrink::cli
