#include "io/includer.h"

#include <algorithm>

#include "io/input.h"
#include "io/text_encoding.h"
#include "support/files.h"

namespace spvshrink::io {

Includer::IncludeResult* Includer::includeLocal(const char* name, const char* including_file, size_t depth) {
  const std::string parent = including_file;
  return open_in(parent.substr(0, parent.rfind('/') + 1), name, depth);
}

Includer::IncludeResult* Includer::includeSystem(const char* name, const char* /*including_file*/, size_t depth) {
  for (const std::string& folder : folders_)
    if (IncludeResult* found = open_in(folder + "/", name, depth)) return found;
  if (!too_deep_) return nullptr;
  // A result without a name is an error message.
  const std::string& message = texts_.emplace_back("includes are nested too deeply");
  return &results_.emplace_back("", message.data(), message.size(), nullptr);
}

Includer::IncludeResult* Includer::open_in(const std::string& folder, std::string name, size_t depth) {
  constexpr size_t kDeepestInclude = 200;
  too_deep_ |= depth > kDeepestInclude;
  if (too_deep_) return nullptr;
  std::replace(name.begin(), name.end(), '\\', '/');
  const std::string path = name.starts_with('/') ? name : folder + name;
  const Result<std::string> bytes = read_file(path, kMaxInputBytes);
  Result<std::string> text = bytes ? decode_text(*bytes) : bytes.error();
  if (!text) return nullptr;
  const std::string& kept = texts_.emplace_back(*std::move(text));
  return &results_.emplace_back(path, kept.data(), kept.size(), nullptr);
}

}  // namespace spvshrink::io
