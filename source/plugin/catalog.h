#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "opt/pass.h"
#include "reduce/search/reducer.h"

namespace spvshrink::plugin {

class FaultBox;
struct Entries;

// The built-in finders and passes, followed by those of the plugins loaded.
class Catalog {
 public:
  Catalog();

  // Adds all of a plugin, or nothing. A file that is loaded already is skipped. An error names the plugin.
  Status load(const std::string& path);

  const std::vector<reduce::Finder>& finders() const { return finders_; }
  const std::vector<opt::Pass>& passes() const { return passes_; }

  // Gives a reduction the finders, and makes it end with an error when one from a plugin misbehaves.
  void equip(reduce::Options& options) const;

 private:
  Status check_names(const Entries& entries) const;

  std::vector<reduce::Finder> finders_;
  std::vector<opt::Pass> passes_;
  std::map<std::string, std::string> finder_origins_;  // By name, for those from plugins.
  std::vector<void*> libraries_;
  std::shared_ptr<FaultBox> faults_;
};

}  // namespace spvshrink::plugin
