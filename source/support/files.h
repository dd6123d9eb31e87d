#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

// Every error names the file and the cause.
namespace spvshrink {

inline std::string_view bytes_of(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

// The whole words in `bytes`, in this machine's byte order.
std::vector<uint32_t> words_of(std::string_view bytes);

// Refuses more than `max_bytes`, without reading where the size is known.
Result<std::string> read_file(const std::string& path, size_t max_bytes = SIZE_MAX);
Result<std::string> read_standard_input(size_t max_bytes = SIZE_MAX);

// For scratch files: replaces whatever has that name by a new file.
Status write_file(const std::string& path, std::string_view bytes);
Status write_standard_output(std::string_view bytes);

// Readers see the old contents or the new, even if this process is killed; after an error the old stay. Symbolic links
// and permissions are kept. A stream is simply written to.
Status write_file_atomically(const std::string& path, std::string_view bytes);

// Whether `write_file_atomically` could work. Changes nothing.
Status check_writable(const std::string& path);

// In any letter case. `extension` has its dot.
bool has_extension(std::string_view path, std::string_view extension);

bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
// Whether two paths lead to one file, which need not exist yet.
bool is_same_file(const std::string& first, const std::string& second);
// A device, a pipe, a socket or one of our descriptors, such as /dev/stdout: what cannot be replaced.
bool is_stream(const std::string& path);

// Creates the folder and its parents, unless they exist.
Status make_folders(const std::string& path);

// Removes a file, or a folder with all in it, as far as it can. Does not follow links.
void remove_tree(const std::string& path);

// Does not resolve links, since programs look at the name they were called by.
std::string absolute_path(const std::string& path);

// The absolute path of the program that a shell would run: `name` itself if it has a slash, else the first on PATH.
Result<std::string> find_program(const std::string& name);
Result<std::string> find_program(const std::string& name, std::string_view search_path);

}  // namespace spvshrink
