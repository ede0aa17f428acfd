#include "project/assets.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace pactline {
namespace {

using yaml::as_text;
using yaml::Entry;
using yaml::Section;

const Names& table_keys() {
  static const Names keys{"resource",
                          "schema",
                          "table",
                          "query",
                          "where",
                          "cursor",
                          "lookback",
                          "allow_stale_joins",
                          "key",
                          "partition_by",
                          "replace_strategy",
                          "create",
                          "indexes",
                          "on_schema_change",
                          "decimals"};
  return keys;
}

const Names& file_keys() {
  static const Names keys{"path", "format", "delimiter", "null_values"};
  return keys;
}

void refuse_keys(Section& section, const Names& keys, std::string_view place) {
  for (const auto& key : keys) {
    section.optional(key, [&](const yaml::Node& node) {
      fail(code::unknown_key, node.span, fmt("`{}` does not apply to {}", key, place),
           fmt("remove it, or clear an inherited one with `{}: null`", key));
    });
  }
}

void read_source_keys(Section& section, TableAsset& table) {
  section.optional("query", [&](const auto& node) {
    refuse_keys(section, {"table", "schema", "write_mode"}, "a query");
    table.query = yaml::as_sql(node);
  });
  section.optional("where", [&](const auto& node) { table.where = yaml::as_sql(node); });
  if (section.find("cursor") == nullptr)
    return refuse_keys(section, {"lookback", "allow_stale_joins"}, "a table with no `cursor`");
  auto& cursor = table.cursor.emplace();
  section.optional("cursor", [&](const auto& node) { cursor.column = yaml::as_reference(node); });
  section.optional("lookback",
                   [&](const auto& node) { cursor.lookback = yaml::as_reference(node); });
  section.optional("allow_stale_joins",
                   [&](const auto& node) { cursor.allows_stale_joins = yaml::as_boolean(node); });
}

void read_write_mode(Section& section, TableAsset& table) {
  section.optional("write_mode", [&](const yaml::Node& node) {
    const auto mode = as_text(node) == "upsert"
                          ? WriteMode::merge
                          : static_cast<WriteMode>(yaml::as_choice(node, write_mode_names()));
    const auto place = fmt("`write_mode: {}`", node.text);
    if (mode != WriteMode::replace) refuse_keys(section, {"replace_strategy"}, place);
    if (mode != WriteMode::delete_insert) refuse_keys(section, {"partition_by"}, place);
    table.write_mode = mode;
  });
  section.optional("replace_strategy", [&](const auto& node) {
    table.changes.swaps = yaml::as_choice(node, {"in_place", "swap"}) == 1;
  });
  if (table.write_mode != WriteMode::delete_insert) return;
  const auto read_partitions = [&](const yaml::Node& node) {
    table.partition_by = yaml::as_references(node);
    if (table.partition_by.empty())
      fail(code::bad_value, node.span, "this is empty", "list a column");
  };
  section.required("partition_by", read_partitions, "[COLUMN]");
}

void read_sink_keys(Section& section, TableAsset& table) {
  read_write_mode(section, table);
  section.optional("key", [&](const auto& node) { table.key = yaml::as_references(node); });
  section.optional("create",
                   [&](const auto& node) { table.changes.creates = yaml::as_boolean(node); });
  section.optional("on_schema_change", [&](const auto& node) {
    table.changes.adds_columns = yaml::as_choice(node, {"fail", "add_columns"}) == 1;
  });
  section.optional("indexes", [&](const auto& node) {
    for (const auto* index : yaml::as_list(node)) {
      if (table.indexes.emplace_back(yaml::as_references(*index)).empty())
        fail(code::bad_value, index->span, "this is empty", "list a column");
    }
  });
  section.optional("decimals", [&](const auto& node) {
    table.decimals = static_cast<DecimalStorage>(yaml::as_choice(node, {"numeric", "text"}));
  });
}

TableAsset read_table(Section& section) {
  TableAsset table;
  refuse_keys(section, file_keys(), "a table");
  section.required(
      "resource", [&](const auto& node) { table.resource = yaml::as_reference(node); }, "NAME");
  if (section.find("query") == nullptr)
    section.required("table", [&](const auto& node) { table.table = yaml::as_name(node); }, "NAME");
  section.optional("schema", [&](const auto& node) { table.schema = yaml::as_name(node); });
  read_source_keys(section, table);
  read_sink_keys(section, table);
  return table;
}

char read_delimiter(const yaml::Node& node) {
  const auto& text = as_text(node);
  if (text == "\\t" || text == "tab") return '\t';
  if (text.size() != 1 || text == "\"" || text == "\n" || text == "\r") {
    fail(code::bad_value, node.span, "a delimiter is one ASCII character",
         "write `\";\"` or `tab`");
  }
  return text[0];
}

void require_csv(const yaml::Node& where, const std::string& format) {
  const Names others{"parquet", "jsonl", "ndjson", "json", "xlsx", "xls", "gz", "zst", "zip"};
  if (!std::ranges::contains(others, fold(format)) && !where.text.starts_with("s3://")) return;
  fail(code::not_available, where.span,
       "this version of Pactline reads only local CSV and TSV files",
       "convert the file, or set `format: csv` if that is what it holds");
}

FileAsset read_file(Section& section, const std::filesystem::path& folder) {
  FileAsset file;
  refuse_keys(section, table_keys(), "a file");
  section.optional("path", [&](const yaml::Node& node) {
    file.shown_path = yaml::as_name(node);
    file.path = folder / file.shown_path;
    const auto extension = replace_all(file.path.extension().string(), ".", "");
    if (section.find("format") == nullptr) require_csv(node, extension);
  });
  section.optional("format", [&](const yaml::Node& node) {
    require_csv(node, as_text(node));
    if (yaml::as_choice(node, {"csv", "tsv"}) == 1) file.delimiter = '\t';
  });
  section.optional("delimiter", [&](const auto& node) { file.delimiter = read_delimiter(node); });
  section.optional("null_values", [&](const auto& node) {
    for (const auto* item : yaml::as_list(node)) file.null_values.push_back(as_text(*item));
  });
  return file;
}

}  // namespace

Section open_asset(const Entry& entry) {
  Names known = table_keys();
  known.append_range(file_keys());
  known.emplace_back("write_mode");
  return {
      *entry.value,
      fmt("asset `{}`", entry.key),
      entry.key_span,
      {known, {"catalog", "as_of", "encoding", "date_format", "decimal_separator", "timezone"}}};
}

Asset read_asset(const Entry& entry, const UnsetVariables& unset,
                 const std::filesystem::path& folder) {
  Asset asset{.name = entry.key, .span = entry.key_span, .unset = unset};
  auto section = open_asset(entry);
  if (section.find("path") != nullptr) {
    asset.place = read_file(section, folder);
  } else if (section.find("table") != nullptr || section.find("resource") != nullptr) {
    asset.place = read_table(section);
  } else {
    section.finish();
    fail(code::missing_key, entry.key_span,
         fmt("asset `{}` does not say where its data is", entry.key),
         "give it a `path`, or a `resource` and a `table`");
  }
  section.finish();
  return asset;
}

}  // namespace pactline
