#pragma once

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "oracle/command/named_files.h"
#include "support/temp_folder.h"

namespace spvshrink::oracle {

// Temporary folders with the same contents, for any number of threads. Making and removing one for each run would cost
// a good part of what a quick command does, so only what a run changed is put right.
class ScratchPool {
 public:
  using Stamp = std::array<int64_t, 5>;  // Changes when a file does.

  struct Scratch {
    TempFolder folder;
    std::map<std::string, Stamp> placed;
  };

  explicit ScratchPool(ScratchLayout layout) : layout_(std::move(layout)) {}

  const ScratchLayout& layout() const { return layout_; }

  Result<Scratch> take();
  void give_back(Scratch scratch);

 private:
  Result<Scratch> take_idle();

  ScratchLayout layout_;
  std::mutex mutex_;
  std::vector<Scratch> idle_;
};

}  // namespace spvshrink::oracle
