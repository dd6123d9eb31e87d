#include "io/hlsl_text.h"

#include <algorithm>
#include <set>
#include <vector>

#include "support/foreign_text.h"
#include "support/text.h"

namespace spvshrink::io {
namespace {

// Those outside comments.
std::vector<std::string> words_and_marks(std::string_view text) {
  std::vector<std::string> tokens;
  while (!text.empty()) {
    const auto word = static_cast<size_t>(std::ranges::find_if_not(text, is_word_character) - text.begin());
    const std::string_view next = text.substr(0, std::max<size_t>(word, 1));
    if (starts_with_any(text, {"//", "/*"})) {
      text = after(text.substr(2), text[1] == '/' ? "\n" : "*/");
      continue;
    }
    if (!trimmed(next).empty()) tokens.emplace_back(next);
    text.remove_prefix(next.size());
  }
  return tokens;
}

}  // namespace

bool has_hlsl_words(std::string_view text) {
  const std::vector<std::string> tokens = words_and_marks(text);
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string& word = tokens[at];
    if (word == "static" || word == "cbuffer" || word == "numthreads" || word == "register" || word == "float3" ||
        starts_with_any(word, {"SV_", "float2", "float4", "RWTexture", "RWStructured", "RWByteAddress"}))
      return true;
    if (word != ":" || at < 2 || at + 2 >= tokens.size() || tokens[at - 2] == "case") continue;
    const auto is_name = [&](size_t position) { return is_word_character(tokens[position][0]); };
    if (is_name(at - 2) && is_name(at - 1) && is_name(at + 1) && contains(";,)", tokens[at + 2])) return true;
  }
  return false;
}

std::optional<EShLanguage> stage_in_hlsl(std::string_view text, const std::string& entry) {
  std::set<std::string> head;
  std::set<std::string> whole;
  bool is_done = false;
  for (const std::string& token : words_and_marks(text)) {
    whole.insert(token);
    is_done = is_done || (token == "{" && head.contains(in_lower_case(entry)));
    if (!is_done && (token == ";" || token == "}")) head.clear();
    if (!is_done) head.insert(in_lower_case(token));
  }
  const auto has = [&](const std::string& start) {
    const auto word = head.lower_bound(start);
    return is_done && word != head.end() && word->starts_with(start);
  };
  if (has("patchconstantfunc")) return EShLangTessControl;
  if (has("sv_domainlocation")) return EShLangTessEvaluation;
  if (has("maxvertexcount")) return EShLangGeometry;
  if (has("numthreads") && !has("outputtopology") && !whole.contains("DispatchMesh")) return EShLangCompute;
  if (has("sv_target") || has("sv_depth")) return EShLangFragment;
  return has("sv_vertexid") ? std::optional(EShLangVertex) : std::nullopt;
}

}  // namespace spvshrink::io
