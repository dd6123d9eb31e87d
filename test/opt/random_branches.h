#pragma once

#include <random>
#include <string>

namespace spvshrink::testing {

// A compute shader with one right answer, full of booleans and of uniform and divergent branches, exits and calls.
class RandomBranches {
 public:
  // With `probes`, each subgroupAllEqual is followed by an atomic that sets its own word of binding 1 if it was false.
  explicit RandomBranches(unsigned seed, bool probes = false) : random_(seed), with_probes_(probes) {}

  std::string glsl() {
    const std::string locals =
        "bool a = x > 1u, b = true, c = (y & 1u) == 0u; bvec2 v = bvec2(a, c); uint n = 0u, m = y;";
    const std::string result =
        "return n + 7u * m + uint(a) * 2u + uint(b) * 4u + uint(c) * 8u + uint(v.x) + uint(v.y) * 32u;";
    const std::string main_body = block(3, false);
    in_helper_ = true;
    const std::string helper_body = block(2, false);
    return "#version 450\n#extension GL_KHR_shader_subgroup_vote : require\nlayout(local_size_x = 64) in;\n"
           "layout(binding = 0) buffer B { uint data[]; };\nlayout(binding = 1) buffer P { uint unequal[]; };\n"
           "uint g, d;\nuint helper(uint x, uint y) {" +
           locals + helper_body + result + "}\nuint body(uint x, uint y) {" + locals + main_body + result +
           "}\nvoid main() { g = 0u; d = gl_LocalInvocationID.x;"
           "data[d] = body(data[64] & 7u, data[65] & 7u); data[d] += 1024u * g; }";
  }

 private:
  template <size_t N>
  std::string one_of(const char* const (&choices)[N]) {
    return choices[random_() % N];
  }

  std::string number() { return random_() % 5 == 0 ? "d" : one_of({"x", "y", "n", "m", "g", "1u", "2u"}); }

  std::string condition(bool may_combine = true) {
    const auto roll = random_() % (may_combine ? 8 : 6);
    if (roll < 2) return one_of({"a", "b", "c", "!a", "v.x", "v.y"});
    std::string text = roll < 6 ? "((" + number() : "(" + condition(false);
    if (roll >= 6) {
      text += one_of({" && ", " || "});
      return text + condition(false) + ")";
    }
    text += " + " + number();
    return text + one_of({") % 3u == 0u)", ") % 2u == 0u)", ") % 4u != 1u)"});
  }

  // Random numbers are drawn in separate statements, whose order is the same under every compiler.
  std::string statement(int depth, bool in_loop) {
    const auto roll = random_() % (depth > 0 ? 14 : 9);
    std::string text;
    if (roll < 3) {
      text = one_of({"a = ", "b = ", "c = ", "v.x = "});
      text += random_() % 2 == 0 ? one_of({"true", "false", "a", "b"}) : condition();
    } else if (roll < 5) {
      text = one_of({"n += ", "m = ", "g += ", "n = "});
      text += random_() % 4 == 0 && !in_helper_ ? "helper(m, " + number() + ")" : number();
    } else if (roll < 7) {
      text = "if (" + condition() + ") ";
      text += in_loop && random_() % 4 != 0 ? one_of({"break", "continue"}) : one_of({"return n", "n++", "b = !b"});
    } else if (roll < 9) {
      if (with_probes_)
        text = "atomicOr(unequal[" + std::to_string(probes_++) + "], uint(!subgroupAllEqual(" +
               one_of({"n", "m", "g", "uint(a)", "uint(b)"}) + " + 1u)))";
    } else {
      return construct(roll - 9, depth - 1, in_loop);
    }
    return text + ";\n";
  }

  std::string construct(size_t kind, int depth, bool in_loop) {
    const std::string i = "i" + std::to_string(loops_++);
    std::string text;
    if (kind < 2) {
      text = "if (" + condition() + ") {";
      text += block(depth, in_loop) + "}";
      if (kind == 1) text += " else {" + block(depth, in_loop) + "}";
    } else if (kind == 2 && random_() % 3 == 0) {
      text = "for (uint " + i + " = 0u;; ++" + i + ") { if (" + i + " >= 2u || " + condition() + ") break; n++;";
      text += block(depth, true) + "}";
    } else if (kind == 2) {
      text = "for (uint " + i + " = 0u; " + i + " <= " + number() + " % 3u && " + i + " < 3u; ++" + i + ") { n++;";
      text += block(depth, true) + "}";
    } else if (kind == 3) {
      text = "uint " + i + " = 0u; do { m += " + i + ";" + block(depth, true);
      text += "} while (++" + i + " < 3u && " + condition() + ");";
    } else {
      text = "switch (" + number() + " % 3u) { case 0u: m++;";
      text += block(depth, in_loop) + "case 1u: n++;";
      text += block(depth, in_loop) + "break; default: a = !a; }";
    }
    return text + "\n";
  }

  std::string block(int depth, bool in_loop) {
    std::string text;
    for (size_t left = 2 + depth + random_() % 2; left-- > 0;) text += statement(depth, in_loop);
    return text;
  }

  std::mt19937 random_;
  bool with_probes_;
  bool in_helper_ = false;
  unsigned probes_ = 0;
  unsigned loops_ = 0;
};

}  // namespace spvshrink::testing
