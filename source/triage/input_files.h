#pragma once

#include "triage/triage.h"

namespace spvshrink::triage {

// The shard's share of the files in and below `places`, by path. A file's shard depends only on its path within its
// place. Left out are `report`, hidden files and folders, and links to folders.
Result<std::vector<InputFile>> find_input_files(const std::vector<std::string>& places, const std::string& report,
                                                Shard shard);

// Made of the size and the time of the last change. It is 0 for a file that cannot be reached.
uint64_t file_stamp(const std::string& path);

}  // namespace spvshrink::triage
