#include "triage/fuzzed_shaders.h"

#include <fmt/format.h>

#include <filesystem>

#include "generate/generator.h"
#include "generate/mutator.h"
#include "support/foreign_text.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/replace_file.h"
#include "triage/classify.h"

namespace spvshrink::triage {
namespace {

constexpr std::string_view kInMutantsName = "-of-";

}  // namespace

std::string shader_name(uint64_t seed, uint64_t number) { return fmt::format("{}-{:06}.spv", seed, number); }

std::string mutant_name(uint64_t seed, uint64_t number, std::string_view original) {
  constexpr size_t kLongestOriginal = 60;
  std::string name(last_part(original, '/').substr(0, kLongestOriginal));
  std::ranges::replace_if(
      name, [](char c) { return !is_lower(c) && !is_upper(c) && !is_digit(c); }, '-');
  return fmt::format("{}-{:06}{}{}.spv", seed, number, kInMutantsName, name);
}

bool is_mutants_name(std::string_view name) { return contains(name, kInMutantsName); }

Result<workflow::Input> mutant_of(const std::string& path, uint64_t number, const Settings& settings) {
  const Result<workflow::Input> original = load_shader(path, settings);
  if (!original) return Error{"a file cannot be mutated: " + original.error().message};
  const std::vector<ir::Case::Stage>& stages = original->given.stages;
  const ir::Words words = stages.empty() ? ir::Words()
                                         : generate::mutant(stages[hash_combine(number, 0) % stages.size()].words,
                                                            settings.fuzzing.value().seed, number);
  if (words.empty()) return Error{"a file cannot be mutated: it has no arithmetic"};
  workflow::Input mutant{ir::Case(words)};
  const Result<ir::Admission> admitted = admission_of(mutant, settings);
  return admitted ? Result<workflow::Input>(std::move(mutant)) : admitted.error();
}

Result<size_t> emit_shaders(const std::string& folder, uint64_t seed, uint64_t count, Shard shard,
                            const std::stop_token& stop) {
  if (path_exists(folder) && !is_folder(folder)) return Error{folder + ": is a file, not a folder"};
  if (const Status made = make_folders(folder); !made) return made.error();
  size_t emitted = 0;
  for (uint64_t number = shard.index - 1; number < count && !stop.stop_requested(); number += shard.count) {
    const std::string path = std::filesystem::path(folder) / shader_name(seed, number);
    const ir::Words words = generate::shader(seed, number).words;
    ++emitted;
    if (!path_exists(path)) {
      if (const Status written = write_file_atomically(path, bytes_of(words)); !written) return written.error();
      continue;
    }
    const Result<std::string> old = is_stream(path) ? Error() : read_file(path, bytes_of(words).size());
    if (!old || *old != bytes_of(words)) return Error{path + ": exists, with other contents; choose another folder"};
  }
  return emitted;
}

}  // namespace spvshrink::triage
