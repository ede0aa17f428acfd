#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pactline/core/format.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {

/// Markup that is safe as it stands. Text gets into it only by way of `html`, which escapes it.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
  [[nodiscard]] bool empty() const { return markup.empty(); }
};

std::string escape_html(std::string_view text);

template <class Part>
std::string as_markup(const Part& part) {
  if constexpr (std::is_same_v<Part, Html>) {
    return part.markup;
  } else if constexpr (std::is_arithmetic_v<Part>) {
    return fmt("{}", part);
  } else {
    return escape_html(part);
  }
}

template <class>
using AsString = std::string;

/// `pattern` with a part in the place of each `{}`.
template <class... Parts>
Html html(std::format_string<const AsString<Parts>&...> pattern, const Parts&... parts) {
  return {fmt<AsString<Parts>...>(pattern, as_markup(parts)...)};
}

template <class Range, class Function>
Html each(const Range& items, const Function& function) {
  Html all;
  for (const auto& item : items) all += function(item);
  return all;
}

/// Nothing if there are no rows.
Html table(const Names& headings, const std::vector<std::vector<Html>>& rows);
/// Nothing if the text is empty.
Html paragraph(std::string_view text);
Html code_span(std::string_view text);
/// What stands between backticks is code.
Html with_code_spans(std::string_view text);
Html badge(std::string_view text, std::string_view style);
Html sql_block(std::string_view sql);

}  // namespace pactline::core
