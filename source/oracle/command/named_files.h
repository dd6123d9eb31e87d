#pragma once

#include <map>
#include <string>
#include <vector>

#include "oracle/command/command_line.h"

// Commands run in a scratch folder, so that jobs share no file and the user's folder is never written. Instead of
// guessing which names are read and which are written, the scratch folder gets a copy of whatever the commands name.
// The names stay as they are, so each means one file wherever it occurs, and a word that only looks like a name costs
// no more than a copy. Programs alone stay in place, since they find their parts from their own path.
namespace spvshrink::oracle {

struct ScratchEntry {
  enum class Kind : uint8_t { Folder, Copy, Link };

  Kind kind = Kind::Folder;
  std::string source;  // Absolute.
};

// What a scratch folder starts with. Paths are relative to it.
struct ScratchLayout {
  std::string working_folder;                   // Empty unless a name leads up with "..". Otherwise it ends in a slash.
  std::map<std::string, ScratchEntry> entries;  // A folder comes before its contents.
};

struct NamedFiles {
  ScratchLayout layout;
  Chain commands;                           // With absolute paths for what stays in place.
  std::vector<std::string> shared_folders;  // Too large to copy, so they stay in place too.
};

// A command that was pasted as it failed names `input`, and would never look at a candidate. Unless the first has a
// marker, this puts "@@" wherever the commands name that file. False if the first does not name it.
bool mark_input(Chain& commands, const std::string& input);

// Looks the names up in our working folder.
NamedFiles find_named_files(Chain commands);

}  // namespace spvshrink::oracle
