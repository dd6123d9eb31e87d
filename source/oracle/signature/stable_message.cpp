#include "oracle/signature/stable_message.h"

#include <algorithm>
#include <array>
#include <optional>

#include "support/foreign_text.h"
#include "support/text.h"

namespace spvshrink::oracle {
namespace {

// The next `length` bytes of a message, and what stands for them.
struct Rewrite {
  size_t length;
  std::string_view text;
};

template <typename Predicate>
std::string_view leading(std::string_view text, Predicate accept) {
  return text.substr(0, static_cast<size_t>(std::find_if_not(text.begin(), text.end(), accept) - text.begin()));
}

template <size_t N>
bool is_among(std::string_view word, const std::array<std::string_view, N>& words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

// Opcodes, built-ins, extensions and C++ names say what failed, even if the shader has such a name.
bool is_vocabulary(std::string_view quoted) {
  if (quoted.size() > 2 && quoted.starts_with("Op") && is_upper(quoted[2])) return true;
  return contains(quoted, "::") || starts_with_any(quoted, {"Spv", "SPV_", "VK_", "GL_", "gl_"});
}

// What stands between quotes at the start of `rest`, if that may be a name.
std::optional<std::string_view> quoted_name(std::string_view rest) {
  constexpr size_t kLongestName = 300;
  if (rest[0] != '\'' && rest[0] != '"' && rest[0] != '`') return std::nullopt;
  const size_t close = rest.substr(0, kLongestName).find_first_of(rest[0] == '`' ? "`'" : rest.substr(0, 1), 1);
  if (close == rest.npos) return std::nullopt;
  const std::string_view quoted = rest.substr(1, close - 1);
  // A quoted sentence is the message itself.
  if (is_vocabulary(quoted) || std::count(quoted.begin(), quoted.end(), ' ') >= 2) return std::nullopt;
  return quoted;
}

std::optional<Rewrite> rewrite_quotation(std::string_view rest) {
  const std::optional<std::string_view> quoted = quoted_name(rest);
  if (!quoted) return std::nullopt;
  const std::string_view whole = rest.substr(0, quoted->size() + 2);
  // A name may be empty once its OpName is gone.
  return Rewrite{whole.size(), !quoted->empty() && stable_message(*quoted) == trimmed(*quoted) ? whole : "N"};
}

std::optional<Rewrite> rewrite_path(std::string_view rest) {
  constexpr std::array<std::string_view, 10> kSources = {"c", "cc", "cpp", "cxx", "h", "hpp", "inc", "rs", "go", "py"};
  constexpr std::array<std::string_view, 7> kShaders = {"spv", "spvasm", "glsl", "hlsl", "metal", "comp", "frag"};
  std::string_view path = leading(rest, [](char c) { return is_word_character(c) || contains("/.-+~", {&c, 1}); });
  while (path.ends_with('.')) path.remove_suffix(1);
  if (path.size() < 2) return std::nullopt;
  const std::string_view name = last_part(path, '/');
  const std::string_view extension = contains(name, ".") ? last_part(name, '.') : "";
  if (is_among(extension, kSources)) {
    const size_t place = leading(rest.substr(path.size()), [](char c) { return is_digit(c) || c == ':'; }).size();
    return Rewrite{path.size() + place, rest.substr(path.size() - name.size(), name.size() + place)};
  }
  const bool rooted = path[0] == '/' || path.starts_with("./") || path.starts_with("../");
  const bool nested = name.size() < path.size() && !extension.empty() && !is_digit(extension[0]);
  if (rooted || nested || is_among(extension, kShaders)) return Rewrite{path.size(), "FILE"};
  return std::nullopt;
}

// The number of a rule of Vulkan is all that names it.
std::optional<Rewrite> rewrite_rule(std::string_view rest) {
  if (!rest.starts_with("VUID-")) return std::nullopt;
  const std::string_view rule = leading(rest, [](char c) { return is_word_character(c) || c == '-'; });
  return Rewrite{rule.size(), rule};
}

// SPIR-V's %12 and %name.
std::optional<Rewrite> rewrite_id(std::string_view rest) {
  const size_t length = rest[0] == '%' ? leading(rest.substr(1), is_word_character).size() : 0;
  return length == 0 ? std::nullopt : std::optional(Rewrite{length + 1, "N"});
}

// As in "MSL 2.3" or "shader model 5.1".
bool is_version(std::string_view number, std::string_view said) {
  if (number.size() < 3 || number.size() > 4 || number[1] != '.' || !said.ends_with(' ')) return false;
  const std::string_view word = last_part(trimmed(said), ' ');
  return (word.size() > 1 && is_upper(word[0]) && is_word_character(word.back())) || word == "model" ||
         word == "version";
}

// As in "opcode 61" or "builtin in HLSL: 4424", where the number is SPIR-V's name for the very thing that failed.
bool announces_enumerant(std::string_view said) {
  std::string text = in_lower_case(said.substr(0, said.find_last_not_of(" :=(") + 1));
  for (const std::string_view language : {" in glsl", " in hlsl", " in msl", " in wgsl"})
    if (text.ends_with(language)) text.resize(text.size() - language.size());
  constexpr std::array<std::string_view, 8> kKinds = {"builtin",        "built-in",       "opcode",
                                                      "capability",     "decoration",     "storage class",
                                                      "execution mode", "execution model"};
  return std::ranges::any_of(kKinds, [&](std::string_view kind) { return text.ends_with(kind); });
}

std::optional<Rewrite> rewrite_number(std::string_view rest, std::string_view said) {
  const size_t sign = rest[0] == '-' && !said.ends_with('N') ? 1 : 0;
  if (sign == rest.size() || !is_digit(rest[sign])) return std::nullopt;
  std::string_view number = leading(rest.substr(sign), [](char c) { return is_word_character(c) || c == '.'; });
  while (number.ends_with('.')) number.remove_suffix(1);
  const size_t length = sign + number.size();
  const bool is_error_code = number.size() >= 4 && rest.substr(length).starts_with(':') && said.ends_with("rror ");
  // The validator writes an id as 12[%name].
  const bool is_enumerant = announces_enumerant(said) && !rest.substr(length).starts_with('[');
  const bool meaningful = is_error_code || is_enumerant || rest.substr(length).starts_with("-bit") ||
                          is_version(number, said) || (number.size() == 2 && number[1] == 'D');
  return Rewrite{length, meaningful ? rest.substr(0, length) : "N"};
}

// Names that a compiler makes from a counter (_12, ssa_7, t5, bb3), and hashes. Types such as vec4 and i32 stay.
bool is_generated_name(std::string_view word) {
  constexpr std::array<std::string_view, 14> kStems = {"t",  "r",  "v",     "s",   "b",   "bb",   "BB",
                                                       "id", "ID", "block", "var", "tmp", "temp", "_m"};
  const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
  if (stem.size() < word.size() && (stem.ends_with('_') || is_among(stem, kStems))) return true;
  if (starts_with_any(word, {"_RESERVED_IDENTIFIER_FIXUP_", "SPIRV_Cross_Combined"})) return true;
  return word.size() >= 8 && word.find_first_not_of("0123456789abcdef") == word.npos;
}

Rewrite rewrite_word(std::string_view rest, std::string_view said) {
  const std::string_view word = leading(rest, is_word_character);
  if (word.empty()) return {1, rest[0] == '\t' ? " " : rest.substr(0, 1)};
  return {word.size(), is_generated_name(word) || said.ends_with("name: ") ? "N" : word};
}

Rewrite next_rewrite(std::string_view rest, std::string_view said) {
  if (const auto id = rewrite_id(rest)) return *id;
  if (!said.empty() && is_word_character(said.back())) return rewrite_word(rest, said);
  if (const auto rule = rewrite_rule(rest)) return *rule;
  if (const auto quotation = rewrite_quotation(rest)) return *quotation;
  if (const auto path = rewrite_path(rest)) return *path;
  if (const auto number = rewrite_number(rest, said)) return *number;
  // A name may be empty once its OpName is gone.
  if (said.ends_with("name: ") && !is_word_character(rest[0])) return {0, "N"};
  return rewrite_word(rest, said);
}

// A list is one N whatever its length, and so is an id followed by its name.
void fold_repeats(std::string& said) {
  for (const std::string_view repeat : {"N, N", "N,N", "N N", "N[N]", "NN"}) {
    if (!said.ends_with(repeat)) continue;
    const size_t start = said.size() - repeat.size();
    if (start == 0 || !is_word_character(said[start - 1])) said.resize(start + 1);
  }
}

}  // namespace

std::string stable_message(std::string_view line) {
  constexpr size_t kLongestMessage = 500;
  std::string_view rest = trimmed(shortened(line, kLongestMessage));
  std::string said;
  while (!rest.empty()) {
    const Rewrite rewrite = next_rewrite(rest, said);
    rest.remove_prefix(rewrite.length);
    if (rewrite.text == " " && said.ends_with(' ')) continue;
    said += rewrite.text;
    fold_repeats(said);
  }
  return said;
}

std::string without_names(std::string_view output, const ShaderNames& names) {
  std::string text;
  for (std::string_view rest : split_lines(output)) {
    // An assertion quotes the tool's own code.
    for (const bool is_assertion = contains(rest, "Assertion "); !rest.empty();) {
      const bool may_open = !is_assertion && (text.empty() || !is_word_character(text.back()));
      const std::optional<std::string_view> quoted = may_open ? quoted_name(rest) : std::nullopt;
      const std::string_view next = rest.substr(0, quoted ? quoted->size() + 2 : 1);
      text += quoted && comes_from(names, *quoted) ? "'%0'" : next;
      rest.remove_prefix(next.size());
    }
    text += '\n';
  }
  return text;
}

}  // namespace spvshrink::oracle
