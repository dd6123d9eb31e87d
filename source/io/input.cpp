#include "io/input.h"

#include <algorithm>

#include "io/assembly.h"
#include "io/hex_words.h"
#include "io/nesting.h"
#include "io/shader_source.h"
#include "io/text_encoding.h"
#include "io/versions.h"
#include "support/files.h"

namespace spvshrink::io {
namespace {

constexpr const char* kNoKnownFormat = "not SPIR-V (binary, assembly or hex words), GLSL or HLSL";

Result<ir::Words> words_in_text(std::string_view bytes, const std::string& path, const SourceOptions& options) {
  const Result<std::string> text = decode_text(bytes);
  if (!text) return Error{std::string(kNoKnownFormat) + ": " + text.error().message};
  if (text->find_first_not_of(" \t\r\n") == std::string::npos) return Error{"the file is empty"};
  if (const std::string plain = without_colors(*text); looks_like_assembly(plain))
    return read_assembly(plain, options.target_env);
  if (looks_like_hex_words(*text)) return read_hex_words(*text);
  if (const std::optional<Language> language = detect_language(*text, path))
    return compile_source(*text, *language, path, options);
  if (text->starts_with("version https://git-lfs")) return Error{"a Git LFS pointer, not the file; run git lfs pull"};
  return Error{kNoKnownFormat};
}

// In this machine's byte order.
Result<ir::Words> words_in_file(std::string_view bytes, const std::string& path, const SourceOptions& options) {
  const ir::Words first = words_of(bytes.substr(0, sizeof(uint32_t)));
  const bool swapped = first == ir::Words{__builtin_bswap32(spv::MagicNumber)};
  if (!swapped && first != ir::Words{spv::MagicNumber}) return words_in_text(bytes, path, options);
  if (bytes.size() % sizeof(uint32_t) != 0)
    return Error{"truncated or damaged: " + std::to_string(bytes.size()) + " bytes are not a whole number of words"};
  ir::Words words = words_of(bytes);
  if (swapped)
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  return words;
}

// Says more plainly than the parser what is wrong with a file as a whole.
Status check_framing(ir::WordSpan words) {
  if (words.size() < ir::kHeaderWords) return Error{"truncated: the SPIR-V header is cut short"};
  if (Status known = check_version(words[1]); !known) return known;
  for (size_t at = ir::kHeaderWords; at < words.size(); at += words[at] >> 16) {
    const size_t length = words[at] >> 16;
    if (length == 0) return Error{"damaged: the instruction at byte " + std::to_string(4 * at) + " has no length"};
    if (length > words.size() - at)
      return Error{"truncated: the file ends within the instruction at byte " + std::to_string(4 * at)};
  }
  return {};
}

Result<ir::Module> module_in_file(std::string_view bytes, const std::string& path, const SourceOptions& options) {
  const Result<ir::Words> words = words_in_file(bytes, path, options);
  if (!words) return words.error();
  if (const Status framed = check_framing(*words); !framed) return framed.error();
  Result<ir::Module> module = ir::parse(*words);
  if (!module) return with_upgrade_advice(module.error());
  if (const Status shallow = check_nesting(*module); !shallow) return shallow.error();
  return module;
}

}  // namespace

Result<ir::Module> decode_module(std::string_view bytes, const std::string& path, const SourceOptions& options) {
  Result<ir::Module> module = module_in_file(bytes, path, options);
  if (module) return module;
  // Messages quote the input, which may hold anything.
  constexpr size_t kLongestMessage = 600;
  std::string message = module.error().message.substr(0, kLongestMessage);
  std::replace_if(
      message.begin(), message.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return Error{input_name(path) + ": " + message};
}

Result<ir::Module> read_module(const std::string& path, const SourceOptions& options) {
  const Result<std::string> bytes = path == "-" ? read_standard_input(kMaxInputBytes) : read_file(path, kMaxInputBytes);
  if (!bytes) return bytes.error();
  return decode_module(*bytes, path, options);
}

}  // namespace spvshrink::io
