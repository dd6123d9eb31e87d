#include "triage/findings.h"

#include <algorithm>

#include "support/hash.h"

namespace spvshrink::triage {

std::vector<Bucket> buckets_of(const Findings& findings) {
  std::map<std::string_view, Bucket> by_signature;
  for (const InputFile& input : findings.inputs) {
    if (input.outcome == nullptr || input.outcome->kind != Outcome::Kind::Failed) continue;
    Bucket& bucket = by_signature[input.outcome->text];
    bucket.weak = input.outcome->weak;
    bucket.inputs.push_back(&input);
  }
  std::vector<Bucket> buckets;
  for (auto& [signature, bucket] : by_signature) {
    bucket.signature = signature;
    const auto shrunk = findings.shrunk.find(bucket.signature);
    if (shrunk != findings.shrunk.end()) bucket.shrunk = &shrunk->second;
    buckets.push_back(std::move(bucket));
  }
  std::stable_sort(buckets.begin(), buckets.end(),
                   [](const Bucket& a, const Bucket& b) { return a.inputs.size() > b.inputs.size(); });
  return buckets;
}

size_t count_inputs(const Findings& findings, Outcome::Kind kind) {
  return static_cast<size_t>(std::count_if(findings.inputs.begin(), findings.inputs.end(), [&](const InputFile& input) {
    return input.outcome != nullptr && input.outcome->kind == kind;
  }));
}

void sort_inputs(std::vector<InputFile>& inputs) {
  std::sort(inputs.begin(), inputs.end(), [](const InputFile& a, const InputFile& b) { return a.path < b.path; });
  const auto same_path = [](const InputFile& a, const InputFile& b) { return a.path == b.path; };
  inputs.erase(std::unique(inputs.begin(), inputs.end(), same_path), inputs.end());
}

uint64_t hash_text(std::string_view text) {
  uint64_t hash = text.size();
  for (const char c : text) hash = hash_combine(hash, static_cast<unsigned char>(c));
  return hash;
}

}  // namespace spvshrink::triage
