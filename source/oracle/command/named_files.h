#pragma once

#include <set>

#include "oracle/command/mentions.h"

// The user's files that commands name. Names are looked up in our working folder.
namespace spvshrink::oracle {

// A program, a library or a script.
bool is_code_file(const std::string& path);

// A file that is neither a folder nor a stream.
bool is_plain_file(const std::string& path);

// One of the system's own programs.
bool is_of_the_system(const std::string& path);
// A script that looks at its own path, and so may use any file beside it.
bool knows_its_folder(const std::string& path);

// As a shell would take "~/a", "$HOME/a" and "${HOME}/a".
std::string with_variable_expanded(const std::string& name);

// Empty for a file that is large or binary.
std::string small_text_of(const std::string& path);
// The files that a small text file names, such as a driver's manifest or a list of flags, as paths from our folder.
std::vector<std::string> files_listed_in(const std::string& path);

// What a script may mean by each of its names if it starts from its own folder, as in "$(dirname $0)/data". Most of
// these paths lead nowhere.
std::vector<Mention> paths_beside(const std::string& script);

// The files in and below it, or nothing if there are more than 500, or 64 MiB. It has the folders too.
std::optional<std::vector<std::string>> contents_of_small_folder(const std::string& folder);

// What the commands may read or execute, by absolute paths. What they name only as an output is left out.
struct ReadFiles {
  std::set<std::string> named;   // The files and programs that they name, and those that these list in turn.
  std::set<std::string> likely;  // Other files that their scripts name, and those in the folders that they name.
  // The files, read or written, that their scripts name by paths from our folder, spelled so.
  std::set<std::string> named_by_scripts;
  std::set<std::string> outside;  // The data files that their scripts name by absolute paths, other than to write them.
};

ReadFiles files_read_by(const Chain& commands);

// A command that was pasted as it failed names `input`, and would never look at a candidate. Unless the first has a
// marker, this puts "@@" wherever the commands name that file. False if the first does not name it.
bool mark_input(Chain& commands, const std::string& input);

}  // namespace spvshrink::oracle
