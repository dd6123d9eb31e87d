#pragma once

#include <random>
#include <string>
#include <vector>

namespace spvshrink::testing {

// Writes a compute shader with one right answer that is dense in what loop splitting and inlining can get wrong: nests,
// steps, coupled subscripts, carried scalars, and breaks, continues and returns at any depth.
class RandomLoops {
 public:
  explicit RandomLoops(unsigned seed) : random_(seed) {}

  std::string glsl() {
    std::string text =
        "#version 450\nlayout(binding = 0) buffer Data { uint A[256], B[256], C[256], M[32][32], R[8]; };\n";
    std::string calls;
    for (int number = 0; number < 4; ++number) {
      const std::string name = "f" + std::to_string(number);
      may_return_ = number == 3;
      text += "uint " + name + "() { int x = int(R[7] & 3u); uint s = R[6], t = 1u;\n" + loop() + "return s + t; }\n";
      calls += "R[" + std::to_string(number) + "] = " + name + "();";
    }
    return text + "void main() {" + calls + "}";
  }

 private:
  unsigned below(size_t limit) { return static_cast<unsigned>(random_() % limit); }
  std::string number(size_t limit) { return std::to_string(below(limit)); }
  std::string counter() { return counters_[below(counters_.size())]; }

  // Operands of + are evaluated in no fixed order, so every random choice has a statement of its own.
  std::string place() {
    std::string text = std::string(1, "ABCM"[below(4)]);
    for (int dimension = 0; dimension < (text[0] == 'M' ? 2 : 1); ++dimension) {
      text += "[" + number(3);
      if (below(8) != 0) text += " + " + counter();
      if (below(6) == 0) text += below(2) == 0 ? " + x" : " + 12 - " + counter();
      if (below(6) == 0 && text[0] != 'M') text += " + 2 * " + counter();
      text += "]";
    }
    return text;
  }

  std::string value() {
    const unsigned kind = below(10);
    const std::string first = kind < 6 ? place() : kind == 6 ? "s" : kind == 7 ? "t" : "7u";
    return "(" + first + " * 3u + uint(" + counter() + "))";
  }

  std::string condition() {
    const std::string tested = below(2) == 0 ? value() : "uint(x + " + counter() + ")";
    return "(" + tested + " & 3u) == " + number(4) + "u";
  }

  std::string statement() {
    const unsigned kind = below(depth_ < 4 ? 24 : 15);
    if (kind < 13) {
      const std::string target = kind < 11 ? place() : kind == 11 ? "s" : "t";
      return target + " = " + value() + ";\n";
    }
    if (kind < 15) {
      const std::string jump = may_return_ ? "return " + value() : below(3) == 0 ? "break" : "continue";
      return "if (" + condition() + ") " + jump + ";\n";
    }
    if (kind < 19) return counters_.size() < 3 ? loop() : "";
    std::string text = kind < 23 ? "if (" + condition() + ")" : "switch (" + counter() + " & 3) { case 1:";
    text += "{" + statements(1) + "}";
    if (kind == 23) text += below(2) == 0 ? "break; default:" : "case 2:";
    if (kind >= 22) text += (kind == 22 ? "else {" : "{") + statements(1) + "}";
    return text + (kind == 23 ? "}\n" : "\n");
  }

  std::string statements(unsigned least) {
    std::string text;
    ++depth_;
    for (unsigned count = least + below(2); count > 0; --count) text += statement();
    --depth_;
    return text;
  }

  // Counters stay within 0 to 12.
  std::string loop() {
    const std::string i = "i" + std::to_string(counters_.size());
    const std::string start = counters_.empty() || below(3) != 0 ? number(3) : counter();
    const std::string step = std::to_string(1 + below(3));
    const std::string bound = below(4) == 0 ? "5 + x" : std::to_string(2 + below(8));
    counters_.push_back(i);
    const std::string body = "{\n" + statements(counters_.size() == 1 ? 3 : 2) + "}";
    counters_.pop_back();
    switch (below(4)) {
      case 0:
        return "for (int " + i + " = " + bound + "; " + i + " >= " + start + "; " + i + " -= " + step + ")" + body;
      case 1:
        return "{ int " + i + " = " + start + "; do " + body + " while ((" + i + " += " + step + ") < " + bound +
               "); t += " + i + "; }";
      default:
        return "for (int " + i + " = " + start + "; " + i + " < " + bound + "; " + i + " += " + step + ")" + body;
    }
  }

  std::mt19937 random_;
  std::vector<std::string> counters_;
  int depth_ = 0;
  bool may_return_ = false;
};

}  // namespace spvshrink::testing
