#pragma once

#include <span>
#include <string>
#include <string_view>

// Finds the line that says why a tool failed. Each function gives it in stable form, or "" if there is none.
namespace spvshrink::oracle {

using Lines = std::span<const std::string_view>;

// A report in a known format: a sanitizer's, an assertion, a panic, an uncaught exception, LLVM's, Mesa's or glibc's.
std::string find_fatal_report(Lines lines);

// The first line that calls itself an error.
std::string find_error_line(Lines lines);

// The last line that is neither a warning nor decoration.
std::string find_last_words(Lines lines);

// Whether this is a shell telling that its child died of a signal.
bool is_shell_crash_notice(std::string_view line);

}  // namespace spvshrink::oracle
