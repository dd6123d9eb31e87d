#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "support/result.h"

namespace spvshrink {

// A private folder that is removed, with all in it, when this object goes.
class TempFolder {
 public:
  // Makes one under `parent`, by default under TMPDIR or /tmp.
  static Result<TempFolder> create(const std::string& parent = "");

  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&& other) noexcept {
    std::swap(path_, other.path_);
    return *this;
  }
  ~TempFolder();

  // Absolute.
  const std::string& path() const { return path_; }
  // The path of `name` within the folder.
  std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  explicit TempFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace spvshrink
