#include "engines/spark/files.hpp"

#include <algorithm>

#include "pactline/core/format.hpp"

namespace pactline::core::spark {
namespace {

using Format = ir::FileTable::Format;
using warehouse::string_literal;

// Spark's readers forgive these faults, and lose or change rows as they do. Each query gives a
// `file` and its `problem`, from a view of the lines as they are.

// A line's end is inside a cell after an odd number of quotes. The last line has no end unless
// the lines fill the file, but for a byte order mark.
constexpr auto csv_faults = R"(
SELECT file, CASE
    WHEN sum(quotes) % 2 = 1 THEN 'a quote that is never closed'
    WHEN bool_or(has_stray_cr) OR bool_or(has_cr) AND bool_or(has_cr = is_in_cell AND NOT is_open)
    THEN 'mixed line ends, or a carriage return in a cell'
  END AS problem
FROM (
  SELECT *, sum(quotes) OVER so_far % 2 = 1 AS is_in_cell,
    lead(line) OVER so_far IS NULL
      AND max(size) OVER so_far - sum(bytes) OVER so_far NOT IN (0, 3) AS is_open
  FROM (
    SELECT input_file_name() AS file, input_file_block_start() AS block,
      input_file_block_start() + input_file_block_length() AS size,
      monotonically_increasing_id() AS line,
      octet_length(value) + 1 AS bytes, regexp_count(value, '"') AS quotes,
      endswith(value, '\r') AS has_cr, regexp_like(value, '(?s)\r.') AS has_stray_cr
    FROM $2)
  WINDOW so_far AS (PARTITION BY file ORDER BY block, line))
GROUP BY file)";

constexpr auto jsonl_faults = R"(
SELECT input_file_name() AS file, CASE
    WHEN $1 IS NULL OR NOT regexp_like(value, r'^\s*\{') THEN 'a line that is not one JSON object'
    WHEN size(json_object_keys(value)) > size(array_distinct(json_object_keys(value)))
    THEN 'a key that a line has twice'
    WHEN regexp_like(
      regexp_replace(value, r'(?i)\\\\|\\ud[89ab]..\\ud[c-f]..', ''), r'(?i)\\ud[89a-f]')
    THEN 'half of a surrogate pair'
  END AS problem
FROM $2
WHERE regexp_like(value, r'\S'))";

/// Otherwise folders such as `day=1` would give columns, and others would be skipped.
std::string path_options(const std::string& path) {
  return fmt("path {}, recursiveFileLookup true", string_literal(path).text);
}

[[noreturn]] void refuse(const std::string& path, const std::string& problem) {
  fail(code::statement_failed, {}, fmt("Spark would misread `{}`, which has {}", path, problem),
       "fix that, or remove `resource` from the asset so that Pactline reads the file or the glob "
       "itself");
}

void define(Session& session, const std::string& view, const std::string& body) {
  session.run(fmt("CREATE OR REPLACE TEMPORARY VIEW {} {}", view, body));
}

/// Makes `_pactline_names` a view of the files' paths. False if the glob matches nothing, not even
/// what Spark skips.
bool list_files(Session& session, const std::string& glob) {
  const auto list = [&] {
    define(session, "_pactline_names", fmt("USING binaryFile OPTIONS ({})", path_options(glob)));
    return true;
  };
  return warehouse::unless({"PATH_NOT_FOUND"}, list).value_or(false);
}

/// A glob for a name that starts with `_`, and ends as those of the format do.
std::string skipped_name(Format format) {
  const std::string endings = format == Format::csv     ? "csv,tsv,txt,CSV,TSV,TXT"
                              : format == Format::jsonl ? "jsonl,ndjson,json,JSONL,NDJSON,JSON"
                                                        : "parquet,PARQUET";
  return fmt("_*.{{{}}}{{,.gz,.zst}}", endings);
}

/// Globs for the data files that Spark skips in a path, and `depth` folders beneath it.
Names skipped_globs(const ir::TableId& table, std::int64_t depth) {
  const auto name = skipped_name(table.files->format);
  auto path = table.name.substr(0, table.name.find_last_not_of('/') + 1);
  const auto folder = path.substr(0, path.rfind('/') + 1);
  const auto last = path.substr(folder.size());
  Names globs;
  if (last == "*" || last.starts_with('[') || last.starts_with('{')) {
    globs.push_back(folder + name);
  } else if (last.starts_with('*') || last.starts_with('?')) {
    globs.push_back(folder + "_" + last.substr(last.starts_with('?') ? 1 : 0));
  }
  for (path += '/'; depth-- >= 0; path += "[^_.]*/") globs.push_back(path + name);
  return globs;
}

// No listing of Spark's shows them, but a glob that matches only such files is not an error.
void refuse_skipped_files(Session& session, const ir::TableId& table) {
  if (!list_files(session, table.name)) return;
  const auto found = session
                         .records(
                             "SELECT count(*) AS files, max(regexp_count(path, '/')) AS slashes "
                             "FROM _pactline_names")
                         .at(0);
  if (found.at("files") == "0") {
    fail(code::statement_failed, {}, fmt("Spark finds nothing to read in `{}`", table.name),
         "it skips empty files, and names that start with `_` or `.`");
  }
  // A listed path has a slash more for each folder beneath the given one. Those that hold only
  // skipped files are not listed, so the search goes a little further.
  constexpr int further = 2;
  const auto depth =
      std::stoll(found.at("slashes")) - std::ranges::count(table.name, '/') + further;
  for (const auto& glob : skipped_globs(table, depth)) {
    if (list_files(session, glob))
      refuse(table.name, fmt("files like `{}`, and it skips such names", glob));
  }
}

/// Returns a view of the lines.
std::string check_lines(Session& session, const std::string& view, const ir::TableId& table,
                        std::string_view faults) {
  auto lines = view + "_lines";
  define(session, lines, fmt(R"(USING text OPTIONS ({}, lineSep '\n'))", path_options(table.name)));
  const auto query = warehouse::filled(faults, {one_json_value({"value"}), {lines}});
  const auto found =
      session.records(fmt("SELECT * FROM ({}) WHERE problem IS NOT NULL LIMIT 1", query.text));
  if (!found.empty()) refuse(found[0].at("file"), found[0].at("problem"));
  return lines;
}

// With a text for null that no file has, `""` stays an empty string.
void define_csv(Session& session, const std::string& view, const ir::TableId& table) {
  check_lines(session, view, table, csv_faults);
  // Otherwise it would not notice a row with the wrong number of cells.
  session.run("SET spark.sql.csv.parser.columnPruning.enabled = false");
  define(
      session, view,
      fmt(R"(USING csv OPTIONS ({}, sep {}, header true, enforceSchema false, mode 'FAILFAST', multiLine true, )"
          R"(escape '"', unescapedQuoteHandling 'RAISE_ERROR', nullValue '\u0001null\u0001'))",
          path_options(table.name), string_literal({&table.files->delimiter, 1}).text));
}

// Spark's own reader does not tell `1` from `"1"`. A variant does, and keeps up to 38 digits.
void define_jsonl(Session& session, const sql::Dialect& dialect, const std::string& view,
                  const ir::TableId& table) {
  const auto lines =
      fmt(R"({} WHERE regexp_like(value, r'\S'))", check_lines(session, view, table, jsonl_faults));
  Names cells{"1 AS _pactline_line"};  // There may be no key at all.
  for (const auto& row :
       session.records("SELECT DISTINCT explode(json_object_keys(value)) AS key FROM " + lines)) {
    const auto value = marked_value({fmt("entries[{}]", string_literal(row.at("key")).text)});
    cells.push_back(fmt("{} AS {}", value.text, dialect.quote(row.at("key"))));
  }
  define(session, view,
         fmt("AS SELECT {} FROM (SELECT CAST(parse_json(value) AS map<string,variant>) AS entries "
             "FROM {})",
             join(cells, ", "), lines));
}

// Spark cuts the nanoseconds off an INT96. While it takes that for no type, it finds the columns
// only of files that it wrote itself, which have none.
void define_parquet(Session& session, const std::string& view, const ir::TableId& table) {
  const auto folder =
      table.name.ends_with(".parquet") ? table.name.substr(0, table.name.rfind('/')) : table.name;
  if (list_files(session, folder + "/_delta_log")) {
    fail(code::statement_failed, {},
         fmt("`{}` is a Delta table, whose files also hold rows that were deleted from it", folder),
         "read it with `table`, or with a `query` of delta.`PATH`");
  }
  const auto create =
      fmt("CREATE OR REPLACE TEMPORARY VIEW {} USING parquet OPTIONS ({}, mergeSchema true)", view,
          path_options(table.name));
  session.run("SET spark.sql.parquet.int96AsTimestamp = false");
  const bool is_exact = warehouse::try_to_run(session, create);
  session.run("SET spark.sql.parquet.int96AsTimestamp = true");
  if (is_exact) return;
  session.run(create);  // It throws any other fault.
  refuse(table.name, "INT96 timestamps that it did not write, whose nanoseconds it would cut");
}

}  // namespace

std::optional<sql::StoredTable> describe_files(const Lakehouse& cluster, Session& session,
                                               const ir::TableId& table) {
  const auto view = cluster.dialect().table_name(table);
  const auto format = table.files->format;
  return warehouse::unless({"PATH_NOT_FOUND"}, [&] {
    refuse_skipped_files(session, table);
    switch (format) {
      case Format::csv: define_csv(session, view, table); break;
      case Format::jsonl: define_jsonl(session, cluster.dialect(), view, table); break;
      case Format::parquet: define_parquet(session, view, table); break;
    }
    auto columns = cluster.describe(session, "SELECT * FROM " + view);
    for (auto& column : columns) {
      if (format != Format::parquet && column.type == Kind::string)
        column.declared = format == Format::csv ? text_cell : json_value;
    }
    return sql::StoredTable{.id = table, .may_vary = true, .columns = std::move(columns)};
  });
}

}  // namespace pactline::core::spark
