#include "shrink/progress_display.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <cstdlib>

#include "frame/print.h"

namespace spvshrink::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr double kSecondsBetweenLines = 1;
constexpr double kSecondsOfSilence = 30;
constexpr const char* kEraseLine = "\r\033[K";

bool stderr_can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(size_t instructions) : progress_{instructions}, printed_instructions_(instructions) {
  if (stderr_can_redraw()) painter_ = std::jthread([this](const std::stop_token& stop) { redraw_until(stop); });
}

ProgressDisplay::~ProgressDisplay() {
  if (!painter_.joinable()) return;
  painter_.request_stop();
  painter_.join();
  std::fputs(kEraseLine, stderr);
}

void ProgressDisplay::update(const reduce::Progress& progress) {
  const std::lock_guard lock(mutex_);
  progress_ = progress;
  const double silence = stopwatch_.seconds() - printed_at_;
  const bool changed = progress.instructions != printed_instructions_;
  if (painter_.joinable() || silence < (changed ? kSecondsBetweenLines : kSecondsOfSilence)) return;
  print_note(line());
  printed_instructions_ = progress.instructions;
  printed_at_ = stopwatch_.seconds();
}

std::string ProgressDisplay::line() const {
  return fmt::format("{}, {}, {:.1f} s{}{}", counted(progress_.instructions, "instruction"),
                     counted(progress_.calls, "call"), stopwatch_.seconds(), progress_.finder.empty() ? "" : ", ",
                     progress_.finder);
}

void ProgressDisplay::redraw_until(const std::stop_token& stop) {
  std::condition_variable_any pause;
  std::unique_lock lock(mutex_);
  do {
    // A line that wraps could not be erased.
    std::fputs((kEraseLine + line().substr(0, terminal_columns() - 1)).c_str(), stderr);
  } while (!pause.wait_for(lock, stop, kRedrawInterval, [&stop] { return stop.stop_requested(); }));
}

}  // namespace spvshrink::cli
