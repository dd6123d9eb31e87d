#include "exec/reference/triangle.h"

#include <algorithm>

namespace spvshrink::exec::reference {
namespace {

// The least subPixelPrecisionBits is 4. A corner that is this close to their grid snaps to it on any device.
constexpr double kSubpixel = 1.0 / 16;
constexpr double kOnGrid = 1.0 / 1024;
// Vulkan asks fixed functions for about one part in 100,000 in each operation, and interpolation takes several.
constexpr double kClipperError = 0x1p-16;
constexpr double kInterpolationError = 0x1p-15;
// Up to this, the errors of a triangle's corners have a small effect on its weights.
constexpr double kMostThinness = 0.5;
constexpr double kMostLeverage = 3;
constexpr size_t kNoCorner = 3;
constexpr size_t kAxisZ = 2;
constexpr size_t kAxisW = 3;
constexpr FloatRules kFixedFunctionRules;

double nearest_on_grid(double place) { return std::rint(place / kSubpixel) * kSubpixel; }
double breadth_of(const Real& real) { return real.high - real.low; }
double taxicab_length(std::array<double, 2> vector) { return std::fabs(vector[0]) + std::fabs(vector[1]); }
std::array<double, 2> middle_of(Pixel pixel) { return {pixel[0] + 0.5, pixel[1] + 0.5}; }

// w + x or w - x.
Real distance_to_side(const Real& w, const Real& x, bool adds) {
  const double nominal = adds ? w.value + x.value : w.value - x.value;
  if (!w.bounded() || !x.bounded()) return Real::undecided(nominal);
  return adds ? Real{nominal, w.low + x.low, w.high + x.high} : Real{nominal, w.low - x.high, w.high - x.low};
}

bool is_any(const Corners& values, bool (*test)(const Real&)) { return std::ranges::any_of(values, test); }
bool may_be_negative(const Real& distance) { return !(distance.low >= 0); }

}  // namespace

Real Weights::blend(const Corners& values) const {
  double nominal = 0;
  double error = 0;
  for (size_t corner = 0; corner < values.size(); ++corner) {
    if (values[corner].undefined != 0) return values[corner];
    nominal += at[0][corner] * values[corner].value;
    error += errors[corner] * values[corner].magnitude();
  }
  nominal = kSingle.nearest(nominal);
  if (!is_known || !std::isfinite(error)) return Real::undecided(nominal);
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (size_t place = 0; place < places; ++place) {
    double least = 0;
    double most = 0;
    for (size_t corner = 0; corner < values.size(); ++corner) {
      const double weight = at[place][corner];
      least += std::min(weight * values[corner].low, weight * values[corner].high);
      most += std::max(weight * values[corner].low, weight * values[corner].high);
    }
    low = std::min(low, least);
    high = std::max(high, most);
  }
  return Arithmetic(kFixedFunctionRules, {}).between(nominal, low - error, high + error);
}

bool Triangle::Corner::is_same_as(const Corner& other) const {
  return vertex == other.vertex || (is_exact && other.is_exact && given == other.given) ||
         (is_on_grid && other.is_on_grid && x == other.x && y == other.y);
}

Triangle::Triangle(const std::array<const ClipVertex*, 3>& vertices, Pixel picture, bool clamps_depth)
    : picture_(picture) {
  const auto at_corners = [&](auto value_of) {
    return Corners{value_of(*vertices[0]), value_of(*vertices[1]), value_of(*vertices[2])};
  };
  const auto distances_to_side = [&](size_t axis, bool adds) {
    return at_corners(
        [&](const ClipVertex& v) { return distance_to_side(v.position[kAxisW], v.position[axis], adds); });
  };
  for (size_t corner = 0; corner < corners_.size(); ++corner) place(corner, *vertices[corner]);
  for (size_t corner = 0; corner < corners_.size(); ++corner) area_ += corners_[corner].w * edge_function(corner, {});

  // The sides need no test at a pixel, since there are none beyond them.
  for (size_t side = 0; side < 4 && !is_lost_; ++side) {
    const Corners distances = distances_to_side(side / 2, side % 2 == 0);
    if (!is_any(distances, [](const Real& distance) { return distance.high >= 0; })) exists_ = {};
  }
  if (!clamps_depth) {
    add_plane(at_corners([](const ClipVertex& v) { return v.position[kAxisZ]; }));
    add_plane(distances_to_side(kAxisZ, false));
  }
  for (size_t at = 0; at < vertices[0]->clip_distances.size(); ++at)
    add_plane(at_corners([at](const ClipVertex& v) { return v.clip_distances[at]; }));
  for (size_t at = 0; at < vertices[0]->cull_distances.size(); ++at)
    cull(at_corners([at](const ClipVertex& v) { return v.cull_distances[at]; }));
  if (!exists_.is_possible()) return;

  allow_for_clipper(vertices);
  for (size_t corner = 0; corner < corners_.size(); ++corner)
    thinness_ += taxicab_length(edge_slope(corner)) * corners_[corner].slack / std::fabs(area_);
  is_regular_ = !is_lost_ && thinness_ < kMostThinness;
  const bool is_fixed = cut_slack_ == 0 && std::ranges::all_of(corners_, &Corner::is_on_grid);
  if (is_fixed && area_ == 0 && !is_lost_) return;
  find_bounds();
  if (is_regular_ && cut_slack_ > 0) find_outline();
}

void Triangle::place(size_t corner, const ClipVertex& vertex) {
  const Arithmetic math(kFixedFunctionRules, {});
  const auto& position = vertex.position;
  const Real& w = position[kAxisW];
  const auto divided = [&](const Real& x) { return w.low == 1 && w.high == 1 ? x : math.divide(x, w); };
  const std::array<Real, 2> projected = {divided(position[0]), divided(position[1])};
  Corner& own = corners_[corner];
  own.vertex = vertex.number;
  own.is_exact = std::ranges::all_of(position, [](const Real& part) { return part.low == part.high; });
  for (size_t axis = 0; axis < position.size(); ++axis) own.given[axis] = position[axis].value;
  own.is_projected = w.low > 0 && breadth_of(w) <= w.low * 0x1p-10 && projected[0].bounded() && projected[1].bounded();
  is_lost_ = is_lost_ || vertex.is_astray || !w.bounded() || !position[0].bounded() || !position[1].bounded();
  depths_[corner] = own.is_projected ? divided(position[kAxisZ]) : position[kAxisZ];
  inverse_ws_[corner] = own.is_projected ? divided(Real::exactly(1)) : Real::exactly(1);
  own.is_on_grid = own.is_projected;
  if (!own.is_projected) {
    own.w = w.value;
    own.w_slack = breadth_of(w);
    is_cut_ = true;
  }
  for (size_t axis = 0; axis < projected.size(); ++axis) {
    const Real& x = own.is_projected ? projected[axis] : position[axis];
    const double nominal = (x.value + own.w) / 2 * picture_[axis];
    // A pixel, or a helper beside the last, is at most twice as far from the middle as the picture's side.
    const double spread = (breadth_of(x) + 2 * own.w_slack) / 2 * picture_[axis];
    const bool is_on_grid = own.is_projected && std::fabs(nominal - nearest_on_grid(nominal)) + spread < kOnGrid;
    const double place = is_on_grid ? nearest_on_grid(nominal) : nominal;
    (axis == 0 ? own.x : own.y) = place;
    const double margin = is_on_grid ? 0 : spread;
    own.is_on_grid = own.is_on_grid && is_on_grid;
    own.slack = std::max(own.slack, margin);
    is_cut_ = is_cut_ || place < margin || place > picture_[axis] - margin;
  }
}

void Triangle::add_plane(const Corners& distances) {
  if (!is_any(distances, may_be_negative)) return;
  if (!is_any(distances, [](const Real& distance) { return distance.high >= 0; })) exists_ = {};
  planes_.push_back(distances);
  is_cut_ = true;
}

void Triangle::cull(const Corners& distances) {
  if (!exists_.is_possible() || !std::ranges::all_of(distances, may_be_negative)) return;
  exists_ = {exists_.nominal && is_any(distances, [](const Real& distance) { return !(distance.value < 0); }),
             !is_any(distances, [](const Real& distance) { return distance.high >= 0; })};
}

// A corner that clipping makes is as precise as the largest of those that it is made from.
void Triangle::allow_for_clipper(const std::array<const ClipVertex*, 3>& vertices) {
  if (is_cut_ && !is_cut_on_grid()) cut_slack_ = kSubpixel;
  double largest = 0;
  for (const ClipVertex* vertex : vertices)
    for (const size_t axis : {size_t{0}, size_t{1}, kAxisW})
      largest = std::max(largest, vertex->position[axis].magnitude());
  for (size_t corner = 0; corner < corners_.size(); ++corner) {
    Corner& own = corners_[corner];
    if (cut_slack_ > 0) {
      own.slack += kClipperError * largest * inverse_ws_[corner].high * std::max(picture_[0], picture_[1]);
    } else if (!own.is_on_grid) {
      own.slack += kSubpixel;
    }
  }
}

// As the usual triangle that covers the whole picture is.
bool Triangle::is_cut_on_grid() const {
  const auto is_plain = [](const Corner& corner) {
    return corner.is_on_grid && corner.given[kAxisW] == 1 && taxicab_length({corner.given[0], corner.given[1]}) <= 16;
  };
  if (!planes_.empty() || !std::ranges::all_of(corners_, is_plain)) return false;
  for (size_t corner = 0; corner < corners_.size(); ++corner) {
    const Point from = {corners_[corner].x, corners_[corner].y};
    const Point to = {corners_[(corner + 1) % 3].x, corners_[(corner + 1) % 3].y};
    for (size_t side = 0; side < 4; ++side) {
      const size_t axis = side / 2;
      const double bound = side % 2 == 0 ? 0 : picture_[axis];
      if ((from[axis] - bound) * (to[axis] - bound) >= 0) continue;
      const double crossing =
          from[1 - axis] + (to[1 - axis] - from[1 - axis]) * (bound - from[axis]) / (to[axis] - from[axis]);
      if (crossing != nearest_on_grid(crossing)) return false;
    }
  }
  return true;
}

void Triangle::find_bounds() {
  bounds_.second = picture_;
  if (is_lost_ || !std::ranges::all_of(corners_, &Corner::is_projected)) return;
  for (size_t axis = 0; axis < picture_.size(); ++axis) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const Corner& corner : corners_) {
      low = std::min(low, (axis == 0 ? corner.x : corner.y) - corner.slack - cut_slack_);
      high = std::max(high, (axis == 0 ? corner.x : corner.y) + corner.slack + cut_slack_);
    }
    bounds_.first[axis] = static_cast<uint32_t>(std::clamp<double>(std::ceil(low - 0.5), 0, picture_[axis]));
    bounds_.second[axis] = static_cast<uint32_t>(std::clamp<double>(std::floor(high + 0.5), 0, picture_[axis]));
  }
}

void Triangle::find_outline() {
  const Point far = {static_cast<double>(picture_[0]), static_cast<double>(picture_[1])};
  outline_ = {{0, 0}, {far[0], 0}, far, {0, far[1]}};
  const auto keep_side = [&](auto distance_at) {
    std::vector<Point> kept;
    for (size_t at = 0; at < outline_.size(); ++at) {
      const Point& from = outline_[at];
      const Point& to = outline_[(at + 1) % outline_.size()];
      const double here = distance_at(from) / area_;
      const double there = distance_at(to) / area_;
      if (!(here < 0)) kept.push_back(from);
      const double part = here / (here - there);
      if (here * there < 0) kept.push_back({from[0] + part * (to[0] - from[0]), from[1] + part * (to[1] - from[1])});
    }
    outline_ = std::move(kept);
  };
  for (size_t corner = 0; corner < corners_.size(); ++corner)
    keep_side([&](Point point) { return edge_function(corner, point); });
  for (const Corners& distances : planes_) {
    keep_side([&](Point point) {
      double sum = 0;
      for (size_t corner = 0; corner < corners_.size(); ++corner)
        sum += edge_function(corner, point) * inverse_ws_[corner].value * distances[corner].value;
      return sum;
    });
  }
}

double Triangle::edge_function(size_t corner, Point point) const {
  const Corner& from = corners_[(corner + 1) % 3];
  const Corner& to = corners_[(corner + 2) % 3];
  return (from.x - point[0] * from.w) * (to.y - point[1] * to.w) -
         (from.y - point[1] * from.w) * (to.x - point[0] * to.w);
}

Triangle::Point Triangle::edge_slope(size_t corner) const {
  const Corner& from = corners_[(corner + 1) % 3];
  const Corner& to = corners_[(corner + 2) % 3];
  return {from.y * to.w - to.y * from.w, to.x * from.w - from.x * to.w};
}

double Triangle::edge_margin(size_t corner, Point point) const {
  const Corner& from = corners_[(corner + 1) % 3];
  const Corner& to = corners_[(corner + 2) % 3];
  const auto reach = [&](const Corner& end) {
    return taxicab_length({end.x - point[0] * end.w, end.y - point[1] * end.w}) + 2 * cut_slack_ * std::fabs(end.w);
  };
  return from.slack * reach(to) + to.slack * reach(from) + 2 * from.slack * to.slack +
         cut_slack_ * taxicab_length(edge_slope(corner));
}

Coverage Triangle::coverage(Pixel pixel) const { return coverage(pixel, kNoCorner); }

Coverage Triangle::coverage(Pixel pixel, size_t ignored) const {
  for (size_t axis = 0; axis < pixel.size(); ++axis)
    if (pixel[axis] < bounds_.first[axis] || pixel[axis] >= bounds_.second[axis]) return {};
  const double sign = area_ < 0 ? -1 : 1;
  Coverage result{exists_.nominal && area_ != 0, exists_.is_sure && is_regular_};
  bool is_outside_one = false;
  bool is_inside_one = false;
  for (size_t corner = 0; corner < corners_.size(); ++corner) {
    if (corner == ignored) continue;
    const double inside = sign * edge_function(corner, middle_of(pixel));
    const double margin = edge_margin(corner, middle_of(pixel));
    const Point slope = edge_slope(corner);
    // In our execution, a pixel on an edge goes to the triangle below it or to its right.
    const bool is_top_or_left = sign * slope[0] > 0 || (slope[0] == 0 && sign * slope[1] > 0);
    result.nominal = result.nominal && (inside > 0 || (inside == 0 && is_top_or_left));
    result.is_sure = result.is_sure && inside > margin;
    is_outside_one = is_outside_one || inside < -margin;
    is_inside_one = is_inside_one || inside > margin;
  }
  // A thin triangle may turn over.
  if (is_outside_one && (is_regular_ || is_inside_one) && !is_lost_) return {};
  if (planes_.empty()) return result;
  const Weights weights = interpolation(pixel).perspective;
  for (const Corners& distances : planes_) {
    const Real distance = weights.blend(distances);
    if (distance.high < 0) return {};
    result = {result.nominal && distance.value >= 0, result.is_sure && distance.low > 0};
  }
  return result;
}

std::optional<size_t> Triangle::edge_at(Pixel pixel) const {
  for (size_t corner = 0; is_regular_ && corner < corners_.size(); ++corner) {
    if (std::fabs(edge_function(corner, middle_of(pixel))) > edge_margin(corner, middle_of(pixel))) continue;
    const Coverage otherwise = coverage(pixel, corner);
    return otherwise.nominal && otherwise.is_sure ? std::optional(corner) : std::nullopt;
  }
  return std::nullopt;
}

bool Triangle::shares_pixel(const Triangle& other, Pixel pixel) const {
  const std::optional<size_t> own = edge_at(pixel);
  const std::optional<size_t> theirs = own ? other.edge_at(pixel) : std::nullopt;
  if (!theirs) return false;
  // On either side of an edge, triangles that face the same way run along it in opposite directions.
  const size_t turn = is_front_facing() == other.is_front_facing() ? 1 : 0;
  const auto meets = [&](size_t end) {
    const Corner& one = corners_[(*own + 1 + end) % 3];
    const Corner& two = other.corners_[(*theirs + 1 + (end ^ turn)) % 3];
    return one.is_same_as(two) && (one.given == two.given || (cut_slack_ == 0 && other.cut_slack_ == 0));
  };
  return meets(0) && meets(1) && coverage(pixel).nominal != other.coverage(pixel).nominal;
}

double Triangle::leverage_at(Pixel pixel) const {
  const Point quad = {(pixel[0] & ~1U) + 1.0, (pixel[1] & ~1U) + 1.0};
  const auto leverage_of = [&](const std::array<Point, 3>& piece) {
    const auto edge = [&](size_t corner, Point point) {
      const Point& from = piece[(corner + 1) % 3];
      const Point& to = piece[(corner + 2) % 3];
      return (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]);
    };
    double girth = 0;
    double weight = 0;
    for (size_t corner = 0; corner < piece.size(); ++corner) {
      const Point& from = piece[(corner + 1) % 3];
      const Point& to = piece[(corner + 2) % 3];
      const double length = taxicab_length({to[0] - from[0], to[1] - from[1]});
      if (edge(corner, quad) < -(0.5 + cut_slack_) * length) return 1.0;
      girth += length;
      weight += std::fabs(edge(corner, middle_of(pixel)));
    }
    const double least_area = edge(0, piece[0]) - cut_slack_ * girth;
    return least_area > 0 ? weight / least_area : HUGE_VAL;
  };
  double most = 1;
  for (size_t a = 0; a < outline_.size(); ++a)
    for (size_t b = a + 1; b < outline_.size(); ++b)
      for (size_t c = b + 1; c < outline_.size(); ++c)
        most = std::max(most, leverage_of({outline_[a], outline_[b], outline_[c]}));
  return most;
}

Interpolation Triangle::interpolation(Pixel pixel) const {
  const Point middle = middle_of(pixel);
  const double leverage = outline_.empty() ? 1 : leverage_at(pixel);
  double shift = cut_slack_;
  double w_shift = 0;
  double w_error = 0;
  for (size_t corner = 0; corner < corners_.size(); ++corner) {
    const double weight = std::fabs(edge_function(corner, middle) / area_);
    shift += weight * corners_[corner].slack;
    w_shift += (weight + taxicab_length(edge_slope(corner)) / std::fabs(area_)) * corners_[corner].w_slack;
    w_error = std::max(w_error, breadth_of(inverse_ws_[corner]) / inverse_ws_[corner].low);
  }
  Interpolation result{.is_steady = leverage <= kMostLeverage};
  shift *= (result.is_steady ? leverage : 1) / (1 - thinness_);
  const size_t places = is_regular_ && shift > 0 ? 5 : 1;

  const auto weigh = [&](Weights& weights, bool with_perspective, double error) {
    weights.places = places;
    weights.is_known = is_regular_ && w_shift < 0.25 && (w_shift == 0 || shift <= 1);
    double first_sum = 0;
    for (size_t place = 0; place < places; ++place) {
      const double step = place == 0 ? 0 : shift;
      const Point point = {middle[0] + (place % 2 == 0 ? step : -step), middle[1] + (place < 3 ? step : -step)};
      std::array<double, 3>& own = weights.at[place];
      double sum = 0;
      for (size_t corner = 0; corner < own.size(); ++corner) {
        own[corner] = edge_function(corner, point) * (with_perspective ? inverse_ws_[corner].value : 1);
        sum += own[corner] * (with_perspective ? 1 : corners_[corner].w);
      }
      if (place == 0) first_sum = sum;
      // The horizon must not run through the square.
      weights.is_known = weights.is_known && sum / first_sum > 0;
      for (size_t corner = 0; corner < own.size(); ++corner) {
        own[corner] /= sum;
        weights.errors[corner] = std::max(weights.errors[corner], std::max(std::fabs(own[corner]), 1.0 / 3) * error);
      }
    }
  };
  weigh(result.perspective, true, kInterpolationError + 2 * w_error);
  weigh(result.linear, false, kInterpolationError + 2 * w_shift);
  return result;
}

Real Triangle::varying(const Corners& values, const Interpolation& at, bool with_perspective) const {
  if (with_perspective) return at.perspective.blend(values);
  if (std::ranges::all_of(corners_, &Corner::is_projected)) return at.linear.blend(values);
  // A corner behind the eye has no place in the picture, and Vulkan does not say what stands for it.
  Weights unknown = at.linear;
  unknown.is_known = false;
  for (size_t corner = 0; corner < corners_.size(); ++corner) unknown.at[0][corner] *= corners_[corner].w;
  return unknown.blend(values);
}

}  // namespace spvshrink::exec::reference
