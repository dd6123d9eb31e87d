#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/context.h"

namespace spvshrink::opt {

// Where a pass says what it did with each loop, phi, call or variable, and why. By default nobody listens.
class Explainer {
 public:
  Explainer() = default;
  explicit Explainer(std::function<void(const std::string& line)> listener) : listener_(std::move(listener)) {}

  // Check this before spending time on an explanation.
  bool wanted() const { return listener_ != nullptr; }
  void say(const std::string& line) const;
  // Says, for example, `loop %12 in main: ` and then `verdict`.
  void say(const ir::Context& context, std::string_view kind, ir::Id subject, std::string_view verdict) const;

 private:
  std::function<void(const std::string&)> listener_;
};

// Gives the changed module, which means the same, or the reason that it could not.
using PassRun = std::function<Result<ir::Module>(const ir::Context&, const Explainer&)>;

// What follows the "=" in a flag, if it has one.
using PassValue = std::optional<std::string>;

struct Pass {
  std::string name;          // The flag without its dashes.
  std::string value_syntax;  // For help, such as "[=N]". If empty, the pass is never given a value.
  std::string summary;
  // Checks the value, so that a mistake shows before any pass runs.
  std::function<Result<PassRun>(const PassValue&)> configure;
  std::string origin = {};  // For errors, where a pass from outside comes from.
  // For a pass that removes declarations: the same pass, keeping those with one of these decorations.
  PassRun (*keeping)(const std::vector<spv::Decoration>&) = nullptr;
};

// The `configure` of a pass that takes no value.
inline auto without_value(PassRun run) {
  return [run = std::move(run)](const PassValue&) -> Result<PassRun> { return run; };
}

// The built-in passes. Append others to the list and give it to a PassManager.
std::vector<Pass> builtin_passes();

}  // namespace spvshrink::opt
