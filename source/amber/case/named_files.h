#pragma once

#include <functional>

#include "amber/source.h"
#include "ir/case.h"

// The files that a script names after FILE. It runs only with them beside it, so they go wherever it is written.
namespace spvshrink::amber {

// An error if one is not in the script's folder or below, since no copy of the script would find it.
Status check_named_files(const Source& source);

using NamedFileSink = std::function<Status(const std::string& name, const std::string& bytes)>;

// Gives the sink each of them that exists.
Status copy_named_files(const Source& source, const NamedFileSink& sink);
// The same for those that a case's file still names. It does nothing unless the case is a script.
Status copy_named_files(const ir::Case& whole, const NamedFileSink& sink);

// For a case that is written to `path`. Neither replaces a file: the first refuses a folder that has another file under
// one of the names, and the second adds those that are missing.
Status check_room_for_named_files(const ir::Case& whole, const std::string& path);
Status put_named_files_beside(const ir::Case& whole, const std::string& path);

}  // namespace spvshrink::amber
