#pragma once

#include <functional>
#include <map>
#include <optional>

#include "ir/module.h"

namespace spvshrink::oracle {

// How a command gets a candidate that is not a file of its own, but a part of one.
struct Packaging {
  std::string extension;
  std::function<Result<std::string>(ir::WordSpan)> contents;  // Any number of threads may call it.
  // What the file refers to: from a path that starts in its folder to an absolute one.
  std::map<std::string, std::string> companions;
};

// These two stand for a plain binary where there is no packaging.
inline std::string extension_of(const std::optional<Packaging>& packaging) {
  return packaging ? packaging->extension : ".spv";
}
Status write_candidate(const std::string& path, ir::WordSpan words, const std::optional<Packaging>& packaging);

// Puts links to the companions in a folder of ours, whose path ends in a slash.
void link_companions(const std::string& folder, const std::optional<Packaging>& packaging);

}  // namespace spvshrink::oracle
