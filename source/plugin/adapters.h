#pragma once

#include <memory>
#include <mutex>

#include "plugin/call.h"
#include "reduce/opportunity.h"

// Makes what a plugin registered look like a built-in finder or pass.
namespace spvshrink::plugin {

// Finders cannot return an error, so they leave the first one here for the search to find. Threads may share it.
class FaultBox {
 public:
  void put(Error error);
  Status status() const;

 private:
  mutable std::mutex mutex_;
  Status status_;
};

// `origin` is how messages name the plugin.
reduce::Finder adapt_finder(const FinderEntry& entry, const std::string& origin, std::shared_ptr<FaultBox> faults);
opt::Pass adapt_pass(const PassEntry& entry, const std::string& origin);

}  // namespace spvshrink::plugin
