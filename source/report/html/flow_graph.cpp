#include "report/html/flow_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/control/cfg.h"
#include "ir/text.h"
#include "report/html/escape.h"

namespace spvshrink::report::html {
namespace {

constexpr size_t kMostDrawnFunctions = 8;
constexpr size_t kMostDrawnBlocks = 60;

// In pixels.
constexpr int kBoxWidth = 124;
constexpr int kBoxHeight = 38;
constexpr int kColumnStep = kBoxWidth + 14;
constexpr int kRowStep = kBoxHeight + 34;
constexpr int kLaneStep = 8;

std::string listed_name(const std::vector<std::string>& names, size_t position) {
  constexpr size_t kLongestName = 16;
  return position < names.size() ? escaped(shortened(names[position], kLongestName)) : "?";
}

// Blocks stand in rows, each below all that branch forward to it. An edge to any row but the next goes around them in
// a lane of its own: on the right if it leads down, on the left if it leads back.
class FunctionDrawing {
 public:
  FunctionDrawing(const ir::Context& context, const ir::Function& function)
      : context_(context), cfg_(context.get<analysis::Cfg>()), blocks_(function.blocks), places_(blocks_.size()) {
    for (const ir::BlockId block : blocks_) {
      Place& here = place(block);
      row_sizes_.resize(std::max(row_sizes_.size(), here.row + 1));
      here.column = row_sizes_[here.row]++;
      for (const ir::BlockId next : cfg_.successors(block))
        if (holds(next) && position(next) > position(block)) place(next).row = std::max(place(next).row, here.row + 1);
    }
    half_width_ = *std::max_element(row_sizes_.begin(), row_sizes_.end()) * kColumnStep / 2;
  }

  std::string svg(const Listing& listing) {
    std::string shapes;
    for (const ir::BlockId block : blocks_) {
      shapes += box(block, listed_name(listing.block_names, block));
      for (const ir::BlockId next : cfg_.successors(block))
        if (holds(next)) shapes += edge(block, next);
    }
    const int left = half_width_ + (left_lanes_ + 1) * kLaneStep;
    const int width = left + half_width_ + (right_lanes_ + 1) * kLaneStep;
    const int height = static_cast<int>(row_sizes_.size()) * kRowStep;
    return fmt::format(R"(<svg class="flow" role="img" viewBox="{} -18 {} {}" width="{}">{}</svg>)", -left, width,
                       height, width, shapes);
  }

 private:
  struct Place {
    size_t row = 0;
    int column = 0;
  };

  size_t position(ir::BlockId block) const { return size_t{block} - size_t{blocks_.first}; }
  bool holds(ir::BlockId block) const { return position(block) < places_.size(); }
  Place& place(ir::BlockId block) { return places_[position(block)]; }
  int centre(const Place& at) const { return (2 * at.column + 1 - row_sizes_[at.row]) * kColumnStep / 2; }
  static int top(const Place& at) { return static_cast<int>(at.row) * kRowStep; }

  std::string box(ir::BlockId block, const std::string& name) {
    const ir::Instruction& merge = context_.merge_instruction(block);
    const char* kind = merge.is(ir::Op::OpLoopMerge) ? "loop" : merge.is(ir::Op::OpSelectionMerge) ? "selection" : "";
    const int x = centre(place(block));
    const int y = top(place(block));
    return fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="5"/>)"
                       R"(<text x="{}" y="{}">{} {}</text><text class="minor" x="{}" y="{}">{}</text>)",
                       kind, x - kBoxWidth / 2, y, kBoxWidth, kBoxHeight, x, y + 16, name, kind, x, y + 30,
                       escaped(ir::opcode_name(context_.terminator(block).opcode)));
  }

  std::string edge(ir::BlockId from, ir::BlockId to) {
    constexpr int kAside = 30;
    const Place& start = place(from);
    const Place& end = place(to);
    const int bottom = top(start) + kBoxHeight;
    if (end.row == start.row + 1)
      return fmt::format(R"(<path d="M{} {}L{} {}v8"/>)", centre(start), bottom, centre(end), top(end) - 8);
    const bool back = end.row <= start.row;
    const int side = back ? -1 : 1;
    const int lane = side * (half_width_ + kLaneStep * (back ? ++left_lanes_ : ++right_lanes_));
    return fmt::format(R"(<path class="{}" d="M{} {}v9H{}V{}H{}v14"/>)", back ? "back" : "",
                       centre(start) + side * kAside, bottom, lane, top(end) - 14, centre(end) + side * kAside);
  }

  const ir::Context& context_;
  const analysis::Cfg& cfg_;
  ir::Range<ir::BlockId> blocks_;
  std::vector<Place> places_;
  std::vector<int> row_sizes_;
  int half_width_ = 0;
  int left_lanes_ = 0;
  int right_lanes_ = 0;
};

}  // namespace

std::string flow_graphs(const ir::Context& context, const Listing& listing) {
  std::string figures;
  size_t drawn = 0;
  for (const ir::FunctionId id : context.functions()) {
    const ir::Function& function = context.function(id);
    if (function.blocks.empty()) continue;
    if (drawn++ == kMostDrawnFunctions) return figures + "<p>Further functions are left out.</p>";
    const std::string picture = function.blocks.size() <= kMostDrawnBlocks
                                    ? FunctionDrawing(context, function).svg(listing)
                                    : fmt::format("<p>{} blocks are too many to draw.</p>", function.blocks.size());
    figures += fmt::format("<figure><figcaption><code>{}</code></figcaption>{}</figure>",
                           listed_name(listing.function_names, id), picture);
  }
  return figures.empty() ? "<p>No function has a body.</p>" : figures;
}

}  // namespace spvshrink::report::html
