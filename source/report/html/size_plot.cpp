#include "report/html/size_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spvshrink::report::html {
namespace {

// The plotted area, in pixels.
constexpr double kPlotLeft = 52;
constexpr double kPlotRight = 340;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 122;

double size_on_log_scale(size_t instructions) { return std::log(static_cast<double>(instructions) + 1); }

}  // namespace

std::string size_plot(const Shrunk& shrunk) {
  const double high = size_on_log_scale(shrunk.instructions_before);
  const double span = std::max(high - size_on_log_scale(shrunk.instructions_after), 1e-9);
  const auto y_of = [&](size_t instructions) {
    return kPlotTop + std::clamp((high - size_on_log_scale(instructions)) / span, 0.0, 1.0) * (kPlotBottom - kPlotTop);
  };
  const auto x_of = [&](double seconds) {
    return kPlotLeft + std::clamp(seconds / std::max(shrunk.seconds, 1e-9), 0.0, 1.0) * (kPlotRight - kPlotLeft);
  };

  std::string shapes;
  const auto middle = static_cast<size_t>(std::lround(std::exp(high - span / 2) - 1));
  for (const size_t tick : std::set<size_t>{shrunk.instructions_before, middle, shrunk.instructions_after})
    shapes +=
        fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="end" x="{3}" y="{4:.1f}">{5}</text>)",
                    kPlotLeft, y_of(tick), kPlotRight, kPlotLeft - 6, y_of(tick) + 4, tick);
  std::string steps = fmt::format("M{} {}", kPlotLeft, kPlotTop);
  for (const reduce::SizeAtTime& step : shrunk.history)
    steps += fmt::format("H{:.1f}V{:.1f}", x_of(step.seconds), y_of(step.instructions));
  return fmt::format(R"(<svg class="plot" role="img" aria-label="Instructions over time" viewBox="0 0 350 146" )"
                     R"(width="350">{0}<path class="line" d="{1}H{2}"/><text x="{3}" y="140">0 s</text>)"
                     R"(<text class="end" x="{2}" y="140">{4:.2f} s, runs: {5}</text></svg>)",
                     shapes, steps, kPlotRight, kPlotLeft, shrunk.seconds, shrunk.calls);
}

}  // namespace spvshrink::report::html
