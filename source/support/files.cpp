#include "support/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/descriptor.h"

namespace spvshrink {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

mode_t mode_of(const std::string& path) {
  struct stat facts {};
  return stat(path.c_str(), &facts) == 0 ? facts.st_mode : 0;
}

Error too_large(const std::string& name, size_t max_bytes) {
  const bool whole = max_bytes % (1 << 20) == 0;
  return Error{name + ": larger than the limit of " +
               (whole ? std::to_string(max_bytes >> 20) + " MiB" : std::to_string(max_bytes) + " bytes")};
}

Result<std::string> read_to_end(int file, const std::string& name, size_t max_bytes) {
  struct stat facts {};
  if (fstat(file, &facts) != 0) return os_error(name, errno);
  if (S_ISDIR(facts.st_mode)) return Error{name + ": is a folder, not a file"};
  const size_t known_size = S_ISREG(facts.st_mode) ? static_cast<size_t>(facts.st_size) : 0;
  if (known_size > max_bytes) return too_large(name, max_bytes);

  std::string bytes;
  bytes.reserve(known_size);
  char chunk[1 << 16];
  while (const ssize_t count = read(file, chunk, sizeof chunk)) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return os_error(name, errno);
    bytes.append(chunk, static_cast<size_t>(count));
    if (bytes.size() > max_bytes) return too_large(name, max_bytes);
  }
  return bytes;
}

Status write_and_close(Descriptor file, const std::string& name, std::string_view bytes) {
  while (file && !bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) break;
    // Whoever shares a descriptor with us may have made it non-blocking.
    if (pollfd room{file.get(), POLLOUT, 0}; count < 0) poll(&room, 1, -1);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  if (file && bytes.empty() && file.close()) return {};
  const int code = errno;
  return os_error(name + ": cannot write", code);
}

// The number in a path such as /dev/fd/3 or /proc/self/fd/3.
std::optional<int> descriptor_number(const fs::path& path) {
  const std::string name = path.filename();
  int number = 0;
  const auto [end, problem] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (problem != std::errc() || *end != '\0') return std::nullopt;
  std::error_code error;
  const fs::path folder = fs::canonical(path.has_parent_path() ? path.parent_path() : ".", error);
  return folder == "/proc/" + std::to_string(getpid()) + "/fd" ? std::optional(number) : std::nullopt;
}

// The file or descriptor that a write to `path` would reach, whether or not it exists.
fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error) && !descriptor_number(path); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

// Opening such a path again would start at the beginning of whatever file the shell has redirected it to.
std::optional<int> descriptor_behind(const std::string& path) { return descriptor_number(link_target(path)); }

struct Sibling {
  Descriptor file;
  std::string path;
  std::string target;
};

// A new file that can be renamed to `path`. Not by mkstemp, which would ignore the umask.
Result<Sibling> create_sibling(const std::string& path) {
  const fs::path target = link_target(path);
  const mode_t mode = mode_of(target);
  if (S_ISDIR(mode)) return Error{path + ": is a folder, not a file"};
  if (target.filename().empty()) return Error{"'" + path + "': not a file name"};
  int code = mode != 0 && access(target.c_str(), W_OK) != 0 ? errno : EEXIST;
  for (unsigned attempt = 0; code == EEXIST; ++attempt) {
    const fs::path name =
        target.parent_path() / (".spirv-shrink-" + std::to_string(gettid()) + "-" + std::to_string(attempt));
    Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kNewFileMode));
    code = errno;
    if (!file) continue;
    if (mode != 0) fchmod(file.get(), mode & ACCESSPERMS);
    return Sibling{std::move(file), name, target};
  }
  return os_error(path + ": cannot write", code);
}

}  // namespace

std::vector<uint32_t> words_of(std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

Result<std::string> read_file(const std::string& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return os_error(path, errno);
  return read_to_end(file.get(), path, max_bytes);
}

Result<std::string> read_standard_input(size_t max_bytes) { return read_to_end(STDIN_FILENO, "stdin", max_bytes); }

Status write_file(const std::string& path, std::string_view bytes) {
  if (const std::optional<int> number = descriptor_behind(path))
    return write_and_close(Descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0)), path, bytes);
  // Truncating instead would make ext4 send the data to the disk on close.
  if (!is_stream(path)) unlink(path.c_str());
  return write_and_close(Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kNewFileMode)), path,
                         bytes);
}

Status write_standard_output(std::string_view bytes) {
  return write_and_close(Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), "stdout", bytes);
}

Status write_file_atomically(const std::string& path, std::string_view bytes) {
  if (is_stream(path)) return write_file(path, bytes);
  Result<Sibling> sibling = create_sibling(path);
  if (!sibling) return sibling.error();
  Status status = write_and_close(std::move(sibling->file), path, bytes);
  if (status && rename(sibling->path.c_str(), sibling->target.c_str()) != 0) {
    const int code = errno;
    status = os_error(path + ": cannot write", code);
  }
  if (!status) unlink(sibling->path.c_str());
  return status;
}

Status check_writable(const std::string& path) {
  if (const std::optional<int> number = descriptor_behind(path)) {
    // One that is closed on exec is not the caller's but our own.
    const bool is_open = fcntl(*number, F_GETFD) == 0 && (fcntl(*number, F_GETFL) & O_ACCMODE) != O_RDONLY;
    return is_open ? Status() : os_error(path + ": cannot write", EBADF);
  }
  if (is_stream(path)) return access(path.c_str(), W_OK) == 0 ? Status() : os_error(path + ": cannot write", EACCES);
  const Result<Sibling> sibling = create_sibling(path);
  if (!sibling) return sibling.error();
  unlink(sibling->path.c_str());
  return {};
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         strncasecmp(path.end() - extension.size(), extension.data(), extension.size()) == 0;
}

bool path_exists(const std::string& path) { return mode_of(path) != 0; }

bool is_folder(const std::string& path) { return S_ISDIR(mode_of(path)); }

bool is_same_file(const std::string& first, const std::string& second) {
  std::error_code error;
  return !is_stream(first) &&
         fs::weakly_canonical(absolute_path(first), error) == fs::weakly_canonical(absolute_path(second), error) &&
         !error;
}

bool is_stream(const std::string& path) {
  const mode_t mode = mode_of(path);
  return (mode != 0 && !S_ISREG(mode) && !S_ISDIR(mode)) || descriptor_behind(path);
}

Status make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return os_error(path + ": cannot create the folder", error.value());
  return {};
}

void remove_tree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error || !fs::is_directory(fs::symlink_status(path, error))) return;
  // A test may have left read-only folders behind.
  chmod(path.c_str(), S_IRWXU);
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end; entry.increment(error))
    if (fs::is_directory(entry->symlink_status(error))) chmod(entry->path().c_str(), S_IRWXU);
  fs::remove_all(path, error);
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path.starts_with("./") && path[2] != '/' ? path.substr(2) : path, error);
  return error ? path : absolute.string();
}

Result<std::string> find_program(const std::string& name) {
  const char* search_path = std::getenv("PATH");
  return find_program(name, search_path != nullptr ? search_path : "/usr/local/bin:/usr/bin:/bin");
}

Result<std::string> find_program(const std::string& name, std::string_view search_path) {
  const auto runnable = [](const std::string& path) {
    return S_ISREG(mode_of(path)) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) {
    if (runnable(name)) return absolute_path(name);
    if (!path_exists(name)) return os_error(name, ENOENT);
    return Error{name + (is_folder(name) ? ": is a folder, not a program" : ": not executable (try chmod +x)")};
  }
  for (size_t start = 0; start <= search_path.size();) {
    const size_t end = std::min(search_path.find(':', start), search_path.size());
    const std::string candidate = fs::path(search_path.substr(start, end - start)) / name;
    if (runnable(candidate)) return absolute_path(candidate);
    start = end + 1;
  }
  return Error{name + ": not found on PATH" + (S_ISREG(mode_of(name)) ? " (did you mean ./" + name + "?)" : "")};
}

}  // namespace spvshrink
