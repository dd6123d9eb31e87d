#pragma once

#include <mutex>
#include <vector>

#include "support/temp_folder.h"

namespace spvshrink::oracle {

// Empty temporary folders for any number of threads. Making and removing one for each run would cost a good part of
// what a quick command does.
class ScratchPool {
 public:
  Result<TempFolder> take();
  // It is used again only if it is empty.
  void give_back(TempFolder folder);

 private:
  std::mutex mutex_;
  std::vector<TempFolder> idle_;
};

}  // namespace spvshrink::oracle
