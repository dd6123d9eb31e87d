#include "io/text_encoding.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

namespace spvshrink::io {
namespace {

using namespace std::string_view_literals;

// Null for text in bytes. Without a mark, the first letter is taken to be ASCII, as in all of our formats.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.size() < 2 || (bytes[0] == '\0') == (bytes[1] == '\0')) return nullptr;
  return bytes[0] == '\0' ? "UTF-16BE" : "UTF-16LE";
}

Result<std::string> convert_to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return Error{std::string("this system cannot read ") + encoding};
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return Error{std::string("broken ") + encoding + " text"};
  text.resize(text.size() - out_left);
  return text;
}

// The first line decides, because a disassembly with LF may quote source text with CRLF, which must stay.
void normalize_line_ends(std::string& text) {
  const size_t first_end = text.find_first_of("\r\n");
  if (first_end == std::string::npos || text[first_end] == '\n') return;
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  std::erase(text, '\r');
}

}  // namespace

Result<std::string> decode_text(std::string_view bytes) {
  const char* encoding = wide_encoding(bytes);
  Result<std::string> text = encoding != nullptr ? convert_to_utf8(bytes, encoding) : std::string(bytes);
  if (!text) return text;
  if (text->find('\0') != std::string::npos) return Error{"binary data without the magic number"};
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  if (text->ends_with('\x1A')) text->pop_back();  // DOS's end-of-file mark.
  normalize_line_ends(*text);
  return text;
}

}  // namespace spvshrink::io
