#pragma once

#include "triage/triage.h"

// The shaders that a fuzzer tests. Each has a number, and is either generated or a mutant: a real shader with a few
// changes to its arithmetic.
namespace spvshrink::triage {

// The names of their files. A later run has only the name to tell a mutant by.
std::string shader_name(uint64_t seed, uint64_t number);
std::string mutant_name(uint64_t seed, uint64_t number, std::string_view original);
bool is_mutants_name(std::string_view name);

// Of the file at `path`. The error is a reason to skip it.
Result<workflow::Input> mutant_of(const std::string& path, uint64_t number, const Settings& settings);

// Writes a shard's share of the first `count` shaders into a folder, and replaces no file. Gives how many they are.
Result<size_t> emit_shaders(const std::string& folder, uint64_t seed, uint64_t count, Shard shard,
                            const std::stop_token& stop);

}  // namespace spvshrink::triage
