#pragma once

#include <string>
#include <string_view>

#include "support/foreign_text.h"

namespace spvshrink::report::html {

// Any bytes, as text for an element or a quoted attribute.
inline std::string escaped(std::string_view bytes) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr std::string_view kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string text;
  for (const char& c : printable(bytes)) {
    const size_t special = kSpecial.find(c);
    text += special == kSpecial.npos ? std::string_view(&c, 1) : kEntities[special];
  }
  return text;
}

}  // namespace spvshrink::report::html
