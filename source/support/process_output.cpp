#include "support/process_output.h"

#include <algorithm>

namespace spvshrink {
namespace {

constexpr size_t kLongestSiftedLine = 2048;  // A longer one is judged in pieces.
constexpr size_t kBytesOfEachKind = 16 << 10;

std::string_view first_line_of(std::string_view text) {
  text = text.substr(0, kLongestSiftedLine);
  return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

}  // namespace

void BoundedOutput::append(std::string_view bytes) {
  end_ += bytes;
  if (end_.size() / 4 > half_) cut();
}

std::string BoundedOutput::finish() {
  if (has_start_ || end_.size() > 2 * half_) cut();
  keep(end_);
  return std::move(kept_);
}

void BoundedOutput::cut() {
  std::string_view rest = end_;
  if (sieve_) {
    for (std::string_view line; rest.size() > half_; rest.remove_prefix(line.size())) {
      line = first_line_of(rest);
      sift(line, kept_.size() < half_);
    }
  } else {
    if (!has_start_) keep(rest.substr(0, half_));
    gap_ += rest.size() - half_ - (has_start_ ? 0 : half_);
    rest.remove_prefix(rest.size() - half_);
  }
  has_start_ = true;
  end_.erase(0, end_.size() - rest.size());
}

// An excerpt that has begun is completed, so a kind can overrun its share only by one.
void BoundedOutput::sift(std::string_view line, bool in_start) {
  const Excerpt excerpt = sieve_(line);
  if (excerpt.lines > 0 && bytes_by_kind_[excerpt.kind] < kBytesOfEachKind)
    open_ = {std::max(open_.lines, excerpt.lines), excerpt.kind};
  if (!in_start && open_.lines == 0) {
    gap_ += line.size();
    return;
  }
  keep(line);
  if (open_.lines == 0) return;
  --open_.lines;
  bytes_by_kind_[open_.kind] += line.size();
}

void BoundedOutput::keep(std::string_view bytes) {
  if (gap_ > 0) kept_ += (kept_.ends_with('\n') ? "[" : "\n[") + std::to_string(gap_) + " bytes left out]\n";
  gap_ = 0;
  kept_ += bytes;
}

}  // namespace spvshrink
