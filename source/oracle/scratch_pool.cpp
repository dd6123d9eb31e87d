#include "oracle/scratch_pool.h"

#include <filesystem>

namespace spvshrink::oracle {

Result<TempFolder> ScratchPool::take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return TempFolder::create();
  TempFolder folder = std::move(idle_.back());
  idle_.pop_back();
  return folder;
}

void ScratchPool::give_back(TempFolder folder) {
  std::error_code error;
  if (!std::filesystem::is_empty(folder.path(), error)) return;
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(folder));
}

}  // namespace spvshrink::oracle
