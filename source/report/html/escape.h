#pragma once

#include <string>
#include <string_view>

#include "oracle/command/output_text.h"

namespace spvshrink::report::html {

// Any bytes, as text for an element or a quoted attribute.
inline std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char c : oracle::printable(bytes)) {
    switch (c) {
      case '&':
        text += "&amp;";
        break;
      case '<':
        text += "&lt;";
        break;
      case '>':
        text += "&gt;";
        break;
      case '"':
        text += "&quot;";
        break;
      case '\'':
        text += "&#39;";
        break;
      default:
        text += c;
    }
  }
  return text;
}

}  // namespace spvshrink::report::html
