#include "project/standards/written_sql.hpp"

#include "pactline/core/diagnostic.hpp"
#include "pactline/core/text.hpp"

namespace pactline::core {
namespace {

// A function that uses its argument twice doubles it at each level.
constexpr std::size_t longest_sql = 1'000'000;

void append(SourceText& sql, const SourceText& piece) {
  if (sql.text.size() + piece.text.size() > longest_sql)
    fail(code::over_limit, piece.whole(), "this would take more than 1 MB of SQL",
         "split it into several steps");
  sql.text += piece.text;
  sql.offsets.append_range(piece.offsets);
}

}  // namespace

SourceText sql_at(std::string text, const Span& span) {
  std::vector offsets(text.size(), span.begin);
  return {std::move(text), span.file, std::move(offsets)};
}

SourceText compose_sql(std::string_view pattern, const SqlPieces& pieces, const Span& span) {
  SourceText sql{.file = span.file};
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_slot = pattern[at] == '$' && at + 1 < pattern.size() && is_digit(pattern[at + 1]);
    is_slot ? append(sql, pieces.at(pattern[++at] - '1'))
            : append(sql, sql_at({pattern[at]}, span));
  }
  return sql;
}

SourceText join_sql(std::span<const SourceText> pieces, std::string_view separator,
                    const Span& span) {
  SourceText sql{.file = span.file};
  for (const auto& piece : pieces) {
    if (&piece != pieces.data()) append(sql, sql_at(std::string(separator), span));
    append(sql, piece);
  }
  return sql;
}

std::string sql_name(std::string_view name) { return enclose(name, '"'); }

std::string sql_string(std::string_view text) { return enclose(text, '\''); }

}  // namespace pactline::core
