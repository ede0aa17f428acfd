#include "files/parquet_file.hpp"

#include <algorithm>
#include <fstream>

#include "base/temp_folder.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core {
namespace {

constexpr std::string_view as_it_is = ", hive_partitioning = false";

/// A node of the schema's tree, in the order of the file.
struct Element {
  std::string name;
  std::int64_t children = 0;
  std::string physical_type;
  std::string logical_type;
  std::int64_t precision = 0;

  [[nodiscard]] bool is_cut_to_micros() const {
    return logical_type.contains("NanoSeconds") &&
           (logical_type.starts_with("TimeType") || logical_type.contains("isAdjustedToUTC=1"));
  }
};

/// Spark keeps only microseconds in an INT96, and those are all that DuckDB reads of one.
std::string obstacle_in(const Element& element, bool is_nested, bool is_from_spark) {
  if (element.precision > max_precision) return "a decimal of more than 38 digits";
  if (element.physical_type == "INT96" && !is_from_spark)
    return "an INT96 timestamp, whose nanoseconds would be lost";
  return is_nested && element.is_cut_to_micros() ? "nested nanoseconds, which would be lost" : "";
}

/// One that another reader of this file is using cannot be shared.
std::shared_ptr<Connection> connection_for(FileInput& input) {
  if (input.connection.use_count() == 1) return input.connection;
  auto limits = input.limits;
  limits.threads = 1;
  std::shared_ptr connection = input.local_engine->connect({}, {Intent::read, limits, input.stop});
  connection->execute({"SET enable_external_file_cache = false"});
  if (!input.connection) input.connection = connection;
  return connection;
}

/// The rows of a query of `width` columns, as text.
std::vector<Names> text_rows(Connection& connection, const std::string& query, std::size_t width) {
  const auto rows = read_all(*connection.query({query, {}, Fields(width, {"", Kind::string})}));
  return map_to_vector(rows, [](const Row& row) {
    return map_to_vector(row,
                         [](const Value& value) { return to_text(view(value), Kind::string); });
  });
}

}  // namespace

ParquetFile::ParquetFile(FileInput& input) : file_(input.file), connection_(connection_for(input)) {
  try {
    read_schema();
  } catch (const EngineError& error) {
    refuse(error);
  }
}

void ParquetFile::select(const Names& values, const Fields& fields) try {
  rows_ = connection_->query(
      {fmt("SELECT {} FROM {}", join(values, ", "), call("read_parquet", as_it_is)), {}, fields});
} catch (const EngineError& error) {
  refuse(error);
}

std::optional<Batch> ParquetFile::next() try {
  return rows_->next();
} catch (const EngineError& error) {
  refuse(error);
}

void ParquetFile::read_schema() {
  const auto facts = text_rows(*connection_,
                               fmt("SELECT num_rows, EXISTS (FROM {} WHERE starts_with(CAST(key "
                                   "AS VARCHAR), 'org.apache.spark.')) FROM {}",
                                   call("parquet_kv_metadata"), call("parquet_file_metadata")),
                               2)
                         .at(0);
  row_count_ = std::stoll(facts[0]);
  const auto rows = text_rows(
      *connection_,
      "SELECT name, coalesce(num_children, 0), type, logical_type, coalesce(precision, 0) FROM " +
          call("parquet_schema"),
      5);
  const auto stored =
      connection_->describe(sql::Statement{"FROM " + call("read_parquet", as_it_is)});
  std::int64_t descendants = 0;
  std::size_t cut_columns = 0;
  for (const auto& row : std::span(rows).subspan(1)) {
    const Element element{row[0], std::stoll(row[1]), row[2], row[3], std::stoll(row[4])};
    const bool is_nested = descendants > 0;
    descendants += element.children - (is_nested ? 1 : 0);
    if (!is_nested) {
      const auto& own = stored.at(columns_.size());
      columns_.push_back({element.name, own, enclose(own.name, '"')});
    }
    auto& column = columns_.back();
    if (column.obstacle.empty())
      column.obstacle = obstacle_in(element, is_nested, facts[1] == "true");
    column.holds_only_nulls = !is_nested && element.logical_type.starts_with("NullType");
    if (!element.is_cut_to_micros()) continue;
    ++cut_columns;
    if (!is_nested)
      column.nanos = element.logical_type.starts_with("TimeType") ? Kind::time : Kind::timestamptz;
  }
  if (cut_columns > 0) expose_nanoseconds(cut_columns);
}

// DuckDB 1.5 cuts the nanoseconds from times and instants, and keeps those of local timestamps. So
// it reads a copy whose schema calls them that. In Thrift's compact encoding, such a type is a
// field for time or timestamp, a flag for UTC, and the unit.
void ParquetFile::expose_nanoseconds(std::size_t count) {
  constexpr std::string_view local_timestamp = "\x8C\x12";
  constexpr std::string_view nanos_unit{"\x1C\x3C\0\0\0\0", 6};
  const auto folder = std::make_shared<TempFolder>();
  const auto copy = folder->path() / "copy";
  std::fstream stream(copy, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  stream << std::ifstream(file_.path, std::ios::binary).rdbuf();
  std::uint32_t size = 0;
  stream.seekg(-8, std::ios::end).read(reinterpret_cast<char*>(&size), sizeof size);
  std::string footer(size, '\0');
  stream.seekg(-8 - std::ssize(footer), std::ios::end).read(footer.data(), size);
  for (auto at = footer.find(nanos_unit, 2); count > 0 && at != std::string::npos;
       at = footer.find(nanos_unit, at + 1)) {
    if (!std::ranges::contains(Names{"\x8C\x11", "\x7C\x11", "\x7C\x12"}, footer.substr(at - 2, 2)))
      continue;
    footer.replace(at - 2, 2, local_timestamp);
    --count;
  }
  if (!stream.seekp(-8 - std::ssize(footer), std::ios::end).write(footer.data(), size).flush())
    fail_to_write("a copy of " + file_.name, last_error());
  if (count > 0)
    refuse_file(file_.name, 0, "has nanoseconds that would be lost", "write it with microseconds");
  file_ = {file_.name, copy, folder};
}

// DuckDB takes every path for a glob.
std::string ParquetFile::call(std::string_view function, std::string_view options) const {
  std::string path;
  for (const char c : std::filesystem::absolute(file_.path).string())
    path += has_wildcard({&c, 1}) ? fmt("[{}]", c) : std::string{c};
  return fmt("{}({}{})", function, enclose(path, '\''), options);
}

void ParquetFile::refuse(const EngineError& error) const {
  if (error.cause == Cause::memory) throw Error(error.diagnostics);
  refuse_file(
      file_.name, 0,
      "cannot be read as Parquet: " + replace_all(error.what(), file_.path.string(), file_.name),
      "get the whole file again, or set `format` to what it holds");
}

}  // namespace pactline::core
