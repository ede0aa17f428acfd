#include "artifacts/page/html.hpp"

#include <re2/re2.h>

namespace pactline::core {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").contains(c);
    escaped += is_special ? fmt("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

Html table(const Names& headings, const std::vector<std::vector<Html>>& rows) {
  if (rows.empty()) return {};
  const auto heading = [](const std::string& text) {
    return html(R"(<th scope="col">{}</th>)", text);
  };
  const auto row = [](const std::vector<Html>& cells) {
    return html("<tr>{}</tr>\n",
                each(cells, [](const Html& cell) { return html("<td>{}</td>", cell); }));
  };
  return html(
      R"(<div class="scroll" tabindex="0"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>)",
      each(headings, heading), each(rows, row));
}

Html paragraph(std::string_view text) {
  return strip(text).empty() ? Html() : html(R"(<p class="prose">{}</p>)", strip(text));
}

Html code_span(std::string_view text) { return html("<code>{}</code>", text); }

Html with_code_spans(std::string_view text) {
  bool is_code = true;
  return each(split(text, "`"), [&](std::string_view part) {
    return (is_code = !is_code) ? code_span(part) : html("{}", part);
  });
}

Html badge(std::string_view text, std::string_view style) {
  return html(R"(<span class="badge {}">{}</span>)", style, text);
}

Html sql_block(std::string_view sql) {
  static const RE2 token(R"re((?s)(--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|[\pL\pN_]+|\C))re");
  static const RE2 keyword(
      "(?i)select|from|where|group|order|by|having|join|left|right|full|inner|cross|lateral|on|"
      "using|as|with|recursive|"
      "union|intersect|except|all|distinct|case|when|then|else|end|and|or|not|in|is|null|true|"
      "false|exists|between|"
      "like|over|partition|filter|limit|offset|asc|desc|cast|insert|into|values|update|set|delete|"
      "create|drop|alter|"
      "table|begin|commit");
  Html marked;
  sql = strip(sql);
  for (std::string_view word; RE2::Consume(&sql, token, &word);) {
    const std::string_view style = word.starts_with("--") || word.starts_with("/*") ? "comment"
                                   : word.starts_with('\'') || is_digits(word)      ? "literal"
                                   : RE2::FullMatch(word, keyword)                  ? "keyword"
                                                                                    : "";
    marked += style.empty() ? html("{}", word) : html(R"(<span class="{}">{}</span>)", style, word);
  }
  return html(R"(<pre tabindex="0"><code>{}</code></pre>)", marked);
}

}  // namespace pactline::core
