#include "oracle/other_failures.h"

namespace spvshrink::oracle {

void OtherFailures::note(const ToolRun& run, ir::WordSpan words) {
  const std::string signature = run.verdict == ToolRun::Verdict::TimedOut ? "timed out" : run.signature.text;
  if (signature.empty()) return;
  const std::lock_guard lock(mutex_);
  if (smallest_.size() == kMostKept && !smallest_.contains(signature)) {
    some_left_out_ = true;
    return;
  }
  ir::Words& best = smallest_[signature];
  if (best.empty() || ir::count_instructions(words) < ir::count_instructions(best))
    best.assign(words.begin(), words.end());
}

}  // namespace spvshrink::oracle
