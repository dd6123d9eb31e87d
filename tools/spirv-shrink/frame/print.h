#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/result.h"
#include "support/text.h"

namespace spvshrink::cli {

// To stdout, as it is.
Status print_result(std::string_view text);

// Each prints one line to stderr, ending it. A stderr that nobody reads is no error.
void print_note(std::string_view line);
void print_warning(std::string_view line);
void print_error(const Error& error);

// Shows what a command printed, indented, on stderr. Of a long text it shows the start and the end.
void print_command_output(std::string_view output);

}  // namespace spvshrink::cli
