#pragma once

#include <map>

#include "oracle/command/command_line.h"

// Commands run in a scratch folder, so that jobs share no file and the user's folder is never written. Nobody guesses
// which names are read and which are written: the scratch folder gets a copy of whatever the commands name, and a word
// that only looks like a name costs no more than a copy.
//
// Programs find their parts from their own path, so the copy of one stands in a likeness of its folder, among links to
// its neighbours. For `sh tools/t.sh flags.txt` in /home/me, where the script names data.bin, that is:
//
//   work/flags.txt                   a copy; the command runs in work/
//   work/tools/t.sh                  a link to the next
//   programs/home/me/tools/t.sh      a copy, and so is data.bin
//   programs/home/me/tools/other     a link to the real one, as is all else in /home/me/tools, /home/me, /home and /
//
// A script that looks at its own path may write beside itself under any name, so there the data files are all copies.
namespace spvshrink::oracle {

constexpr const char* kProgramsFolder = "programs";

struct ScratchEntry {
  enum class Kind : uint8_t { Folder, Copy, Link };

  Kind kind = Kind::Folder;
  std::string source;    // The absolute path of what is copied, or what a link holds.
  bool is_named = true;  // Otherwise it is copied only because it lies beside a script, so no report names it.
};

// What a scratch folder starts with. Paths are relative to it.
struct ScratchLayout {
  std::string working_folder;                   // Empty, or it ends in a slash.
  std::map<std::string, ScratchEntry> entries;  // A folder comes before its contents.
  // The folders in `kProgramsFolder`, with the real ones. Each gets its links after the entries are placed.
  std::map<std::string, std::string> likenesses;
  Chain commands;                           // As they run there.
  std::vector<std::string> shared_folders;  // Too large to copy, so the commands get their absolute paths.
};

ScratchLayout scratch_layout_for(Chain commands);

}  // namespace spvshrink::oracle
