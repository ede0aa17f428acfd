#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/secrets.hpp"
#include "model/project.hpp"

namespace pactline {

/// Variables that had no value. Only a command that needs the thing they describe reports them.
using UnsetVariables = std::vector<Diagnostic>;

/// A database.
struct Resource {
  std::string name;
  Span span;  // Of the URL.
  Secret url;
  std::string user;
  Secret password;
  std::optional<Reference> dialect;
  std::optional<Reference> state_schema;  // For Pactline's own tables.
  UnsetVariables unset;
};

enum class WriteMode {
  fail,
  append,
  replace,
  merge,
  update,
  delete_insert,
  append_snapshot,
  history
};

/// In the order of WriteMode.
const Names& write_mode_names();
std::string to_string(WriteMode mode);

/// Reads only the rows from the greatest value of a column that a sink has seen.
struct CursorSpec {
  Reference column;
  std::optional<Reference> lookback;  // Its type depends on the column's.
  bool allows_stale_joins = false;
};

/// What a load may do to its table, beside writing rows.
struct TableChanges {
  bool creates = true;
  bool adds_columns = false;
  bool swaps = false;
};

struct TableAsset {
  Reference resource;
  std::string schema;
  std::string table;
  std::optional<SourceText> query;  // In place of a table, in the engine's own SQL.
  std::optional<SourceText> where;
  std::optional<CursorSpec> cursor;
  std::optional<WriteMode> write_mode;
  std::optional<std::vector<Reference>> key;
  std::vector<Reference> partition_by;
  std::vector<std::vector<Reference>> indexes;
  TableChanges changes;
  DecimalStorage decimals = DecimalStorage::numeric;
};

struct FileAsset {
  std::filesystem::path path;
  std::string shown_path;  // As the profile has it.
  std::optional<char> delimiter;
  Names null_values;
};

struct Asset {
  std::string name;
  Span span;
  std::variant<TableAsset, FileAsset> place;
  UnsetVariables unset;
};

enum class Pushdown { automatic, required, disabled };

struct Limits {
  std::chrono::milliseconds lock_timeout = std::chrono::minutes(1);
  std::optional<std::chrono::milliseconds> statement_timeout;
  std::int64_t retries = 3;
  std::optional<std::int64_t> memory_bytes;
  std::optional<std::int64_t> threads;
};

/// Where a pipeline's data lives, in one environment.
struct Profile {
  std::string name;
  Span span;
  std::filesystem::path folder;  // Relative paths start here.
  std::vector<Resource> resources;
  std::vector<Asset> assets;
  Pushdown pushdown = Pushdown::automatic;
  bool allow_raw_sql = false;
  std::vector<Reference> required;  // Capabilities.
  Limits limits;

  struct {
    BrokenNames resources, assets;  // Folded.
  } broken;
};

}  // namespace pactline
