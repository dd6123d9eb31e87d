// How a result changes with its operands. What is not known here only steers the search less well.
#include <algorithm>
#include <cmath>

#include "exec/data_search/computation.h"
#include "exec/reference/numbers/functions.h"

namespace spvshrink::exec::data_search {
namespace {

using ir::Op;

class Slopes {
 public:
  Slopes(const Computation& computation, Node& node, std::vector<Edge>& edges)
      : c_(computation), step_(computation.step), node_(node), edges_(edges) {}

  void add() {
    if (c_.is_comparison()) return comparison();
    if (const std::optional<size_t> chosen = c_.choice()) {
      for (size_t operand = 0; operand < c_.operands.size(); ++operand) smooth(c_[operand], operand == *chosen ? 1 : 0);
      return;
    }
    if (!(step_.is(Op::OpExtInst) ? function() : arithmetic())) all_rough();
  }

 private:
  void smooth(const Operand& operand, double slope) {
    if (operand.node != kNoNode) edges_.push_back({operand.node, std::isfinite(slope), slope});
  }
  void rough(const Operand& operand) { smooth(operand, NAN); }

  bool is_componentwise() const {
    return step_.is(Op::OpExtInst)
               ? spirv::traits_of(spirv::ExtendedSet::Glsl, step_.function).has(spirv::Trait::Componentwise)
               : spirv::has(step_.opcode, spirv::Trait::Componentwise);
  }

  void all_rough() {
    for (const std::vector<Operand>& scalars : c_.operands)
      for (size_t at = 0; at < scalars.size(); ++at)
        if (!is_componentwise() || scalars.size() == 1 || at == c_.component) rough(scalars[at]);
  }

  void comparison() {
    node_.resolution = std::fabs(c_[0].number - c_[1].number);
    smooth(c_[0], 1);
    smooth(c_[1], -1);
  }

  void sum(double sign) {
    node_.fault_size = std::min(std::fabs(c_[0].number), std::fabs(c_[1].number));
    smooth(c_[0], 1);
    smooth(c_[1], sign);
  }

  void product(const Operand& a, const Operand& b) {
    smooth(a, b.number);
    smooth(b, a.number);
  }

  // Matrices lie column by column. A vector is a row on the left, and a column on the right.
  void matrix_product(size_t inner) {
    const size_t rows = c_.operands[0].size() / inner;
    for (size_t k = 0; k < inner; ++k)
      product(c_.at(0, k * rows + c_.component % rows), c_.at(1, c_.component / rows * inner + k));
  }

  void stepwise(double slope = 1) {
    node_.resolution = 0.5;
    smooth(c_[0], slope);
  }

  void selection() {
    const bool is_first = c_[0].number != 0;
    smooth(c_[1], is_first ? 1 : 0);
    smooth(c_[2], is_first ? 0 : 1);
    if (c_[1].number != c_[2].number || node_.kind == Node::Kind::Other) rough(c_[0]);
  }

  void logical(bool decisive) {
    for (size_t own = 0; own < 2; ++own) smooth(c_[own], (c_[1 - own].number != 0) == decisive ? 0 : NAN);
  }

  // clang-format off
  bool arithmetic() {
    using enum spv::Op;
    switch (step_.opcode) {
      case OpFAdd: case OpIAdd: sum(1); break;
      case OpFSub: case OpISub: sum(-1); break;
      case OpFNegate: case OpSNegate: smooth(c_[0], -1); break;
      case OpFMul: case OpIMul: case OpVectorTimesScalar: case OpMatrixTimesScalar: product(c_[0], c_[1]); break;
      case OpFDiv: smooth(c_[0], 1 / c_[1].number); smooth(c_[1], -c_.result / c_[1].number); break;
      case OpUDiv: case OpSDiv: stepwise(1 / c_[1].number); rough(c_[1]); break;
      case OpFMod: case OpFRem: case OpUMod: case OpSMod: case OpSRem: smooth(c_[0], 1); rough(c_[1]); break;
      case OpShiftLeftLogical: smooth(c_[0], std::exp2(c_[1].number)); rough(c_[1]); break;
      case OpShiftRightLogical: case OpShiftRightArithmetic: stepwise(std::exp2(-c_[1].number)); rough(c_[1]); break;
      case OpFConvert: case OpSConvert: case OpUConvert: case OpConvertSToF: case OpConvertUToF: case OpQuantizeToF16:
        smooth(c_[0], 1); break;
      case OpConvertFToS: case OpConvertFToU: stepwise(); break;
      case OpDot: case OpVectorTimesMatrix: matrix_product(c_.operands[0].size()); break;
      case OpMatrixTimesVector: case OpMatrixTimesMatrix: matrix_product(step_[0].type->count); break;
      case OpSelect: selection(); break;
      case OpLogicalAnd: logical(false); break;
      case OpLogicalOr: logical(true); break;
      default: return false;
    }
    return true;
  }

  bool function() {
    switch (step_.function) {
      case GLSLstd450Floor: case GLSLstd450Ceil: case GLSLstd450Trunc: case GLSLstd450Round: case GLSLstd450RoundEven:
        stepwise(); break;
      case GLSLstd450Length: case GLSLstd450Distance: distance(); break;
      case GLSLstd450Normalize: normalization(); break;
      case GLSLstd450Cross: cross(); break;
      case GLSLstd450Reflect: reflection(); break;
      case GLSLstd450Step: case GLSLstd450FSign: case GLSLstd450Ldexp: case GLSLstd450IMix: return false;
      default: return is_componentwise() && node_.kind == Node::Kind::Float && by_differences();
    }
    return true;
  }
  // clang-format on

  double dot(size_t a, size_t b) const {
    double total = 0;
    for (size_t at = 0; at < c_.operands[a].size(); ++at) total += c_.at(a, at).number * c_.at(b, at).number;
    return total;
  }

  void distance() {
    const bool has_two = c_.operands.size() == 2;
    for (size_t at = 0; at < c_.operands[0].size(); ++at) {
      const double slope = (c_.at(0, at).number - (has_two ? c_.at(1, at).number : 0)) / c_.result;
      smooth(c_.at(0, at), slope);
      if (has_two) smooth(c_.at(1, at), -slope);
    }
  }

  void normalization() {
    const double length = std::sqrt(dot(0, 0));
    for (size_t at = 0; at < c_.operands[0].size(); ++at)
      smooth(c_.at(0, at), ((at == c_.component ? 1 : 0) - c_.result * c_.at(0, at).number / length) / length);
  }

  void cross() {
    const size_t next = (c_.component + 1) % 3;
    const size_t last = (c_.component + 2) % 3;
    product(c_.at(0, next), c_.at(1, last));
    smooth(c_.at(0, last), -c_.at(1, next).number);
    smooth(c_.at(1, next), -c_.at(0, last).number);
  }

  void reflection() {
    for (size_t at = 0; at < c_.operands[0].size(); ++at) {
      const double own = at == c_.component ? 1 : 0;
      smooth(c_.at(0, at), own - 2 * c_[1].number * c_.at(1, at).number);
      smooth(c_.at(1, at), -2 * (c_[1].number * c_.at(0, at).number + own * dot(0, 1)));
    }
  }

  bool by_differences() {
    node_.is_curved = step_.function != GLSLstd450Fma && step_.function != GLSLstd450FMix;
    constexpr reference::FloatRules kDoubles{64};
    const reference::Arithmetic math(kDoubles, step_.source);
    std::array<reference::Real, 3> x = {};
    if (c_.operands.size() > x.size()) return false;
    for (size_t operand = 0; operand < c_.operands.size(); ++operand)
      x[operand] = reference::Real::exactly(c_[operand].number);
    const auto value = [&] { return reference::evaluate_function(math, step_.function, x[0], x[1], x[2]).value; };
    const double before = value();
    for (size_t operand = 0; operand < c_.operands.size(); ++operand) {
      if (c_[operand].node == kNoNode) continue;
      const double nudge = 1e-4 * std::max(std::fabs(c_[operand].number), 1e-3);
      x[operand] = reference::Real::exactly(c_[operand].number + nudge);
      smooth(c_[operand], (value() - before) / nudge);
      x[operand] = reference::Real::exactly(c_[operand].number);
    }
    return true;
  }

  const Computation& c_;
  const reference::Step& step_;
  Node& node_;
  std::vector<Edge>& edges_;
};

}  // namespace

bool Computation::is_comparison() const {
  return step.result.width() == 1 && operands.size() == 2 && step[0].type != nullptr && step[0].width() > 1 &&
         spirv::has(step.opcode, spirv::Trait::Componentwise);
}

std::optional<size_t> Computation::choice() const {
  constexpr GLSLstd450 kChoices[] = {GLSLstd450FMin,   GLSLstd450NMin,   GLSLstd450UMin,   GLSLstd450SMin,
                                     GLSLstd450FMax,   GLSLstd450NMax,   GLSLstd450UMax,   GLSLstd450SMax,
                                     GLSLstd450FClamp, GLSLstd450NClamp, GLSLstd450UClamp, GLSLstd450SClamp};
  if (std::ranges::count(kChoices, step.function) == 0) return std::nullopt;
  // A number that lies on its bound counts as clamped.
  for (size_t operand = operands.size(); operand-- > 0;)
    if ((*this)[operand].number == result) return operand;
  return std::nullopt;
}

bool orders_unsigned(const reference::Step& step) {
  const std::optional<spirv::Comparison> comparison = spirv::comparison_of(step.opcode);
  return (comparison && !comparison->is_signed && comparison->less != comparison->greater) ||
         step.function == GLSLstd450UMin || step.function == GLSLstd450UMax || step.function == GLSLstd450UClamp;
}

void add_slopes(const Computation& computation, Node& node, std::vector<Edge>& edges) {
  Slopes(computation, node, edges).add();
}

}  // namespace spvshrink::exec::data_search
