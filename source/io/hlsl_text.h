#pragma once

#include <glslang/Public/ShaderLang.h>

#include <optional>
#include <string>
#include <string_view>

// What a text gives away about being HLSL, before it is compiled.
namespace spvshrink::io {

// By a word that GLSL lacks, or by a semantic, as in "float level : TEXCOORD0;".
bool has_hlsl_words(std::string_view text);

// What the attributes and semantics in the head of an HLSL entry point leave no doubt about.
std::optional<EShLanguage> stage_in_hlsl(std::string_view text, const std::string& entry);

}  // namespace spvshrink::io
