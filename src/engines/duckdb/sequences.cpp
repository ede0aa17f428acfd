#include "engines/duckdb/sequences.hpp"

#include "pactline/core/format.hpp"

namespace pactline::core::duckdb {
namespace {

// A default names its sequence in a string, with or without the schema.
constexpr auto sequence_columns_query = R"(
  SELECT column_name, column_default, increment_by, min_value, max_value, sequence_name
  FROM duckdb_columns() AS c JOIN duckdb_sequences() AS s USING (database_name)
  WHERE database_name = current_database() AND c.schema_name = $1 AND table_name = $2
    AND numeric_precision IS NOT NULL AND NOT cycle
    AND lower(replace(regexp_extract(column_default, '^nextval\(''([^'']*)''\)$', 1), '"', '')) IN (
      lower(s.schema_name || '.' || sequence_name),
      CASE WHEN s.schema_name IN (c.schema_name, 'main') THEN lower(sequence_name) END))";

}  // namespace

// DuckDB has no `setval`, and does not say which value comes next, so values are drawn until one is
// past the table's.
void advance_sequences(Session& session, const sql::Dialect& dialect, const ir::TableId& table,
                       const Names& columns) {
  constexpr std::int64_t most_draws = 1'000'000'000;
  for (const auto& row : session.rows(sequence_columns_query, {table.schema, table.name}, 6)) {
    if (!has_name(columns, row[0])) continue;
    const auto& draw = row[1];
    const auto count_draws =
        fmt("SELECT coalesce((CAST({0}({1}) AS HUGEINT) - (SELECT {2})) // {3}, 0) FROM {4}"
            " WHERE {1} > {5} AND {1} < {6} OR {1} = {7}",
            row[2].starts_with('-') ? "min" : "max", dialect.quote(row[0]), draw, row[2],
            dialect.table_name(table), row[3], row[4], row[2].starts_with('-') ? row[4] : row[3]);
    const auto draws = std::stoll(session.rows(count_draws, {}, 1).at(0)[0]);
    if (draws > most_draws) {
      fail(code::statement_failed, {},
           fmt("the loaded values of `{}` are too far ahead of the sequence `{}`, which would "
               "later give them again",
               row[0], row[5]),
           "create the sequence again, with a START past those values");
    }
    if (draws > 0) session.rows(fmt("SELECT count({}) FROM range({})", draw, draws), {}, 1);
  }
}

}  // namespace pactline::core::duckdb
