#include "triage/streamed_file.h"

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "support/descriptor.h"

namespace spvshrink::triage {

Status stream_file_atomically(const std::string& path, const std::function<void(std::ostream&)>& write) {
  // One name will do, since the report's folder is locked.
  const std::string draft = path + ".new";
  std::ofstream file(draft, std::ios::binary);
  if (file) write(file);
  file.close();
  if (file && std::rename(draft.c_str(), path.c_str()) == 0) return {};
  const int code = errno;
  std::remove(draft.c_str());
  return os_error(path + ": cannot write", code);
}

}  // namespace spvshrink::triage
