#include "project/profiles.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/format.hpp"
#include "project/reading.hpp"
#include "project/variables.hpp"

namespace pactline {
namespace {

using yaml::as_text;
using yaml::Entry;
using yaml::Section;

Section open_profile(const Entry& entry) {
  return {*entry.value,
          fmt("profile `{}`", entry.key),
          entry.key_span,
          {{"extends", "resources", "assets", "sql_pushdown", "allow_raw_sql", "requires",
            "lock_timeout", "memory_limit", "threads"},
           {"retries", "statement_timeout"}}};
}

Section open_resource(const Entry& entry) {
  return {*entry.value,
          fmt("resource `{}`", entry.key),
          entry.key_span,
          {{"url", "user", "password", "dialect"}, {"state_schema"}}};
}

const Names& table_keys() {
  static const Names keys{"resource", "schema", "table", "query", "where", "key", "decimals"};
  return keys;
}

const Names& file_keys() {
  static const Names keys{"path", "format", "delimiter", "null_values"};
  return keys;
}

Section open_asset(const Entry& entry) {
  Names known = table_keys();
  known.append_range(file_keys());
  known.emplace_back("write_mode");
  return {*entry.value,
          fmt("asset `{}`", entry.key),
          entry.key_span,
          {known,
           {"catalog", "cursor", "lookback", "as_of", "partition_by", "replace_strategy", "create",
            "indexes", "on_schema_change", "encoding", "date_format", "decimal_separator",
            "timezone"}}};
}

/// A whole number and a unit, such as `30s`, in the smallest of the `units`.
std::int64_t read_quantity(const yaml::Node& node, const std::map<std::string, std::int64_t>& units,
                           const std::string& examples) {
  const auto& text = as_text(node);
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = units.find(fold(strip(end)));
  if (error != std::errc{} || count == 0 || count > 1'000'000 || unit == units.end()) {
    fail(code::bad_value, node.span, fmt("`{}` is not an amount that fits here", text),
         "write a whole number above zero and a unit, as in " + examples);
  }
  return count * unit->second;
}

std::chrono::milliseconds read_duration(const yaml::Node& node) {
  return std::chrono::milliseconds(read_quantity(
      node, {{"ms", 1}, {"", 1000}, {"s", 1000}, {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}},
      "`500ms`, `30s` or `5m`"));
}

std::int64_t read_size(const yaml::Node& node) {
  return read_quantity(
      node, {{"mb", 1'000'000}, {"gb", 1'000'000'000}, {"mib", 1 << 20}, {"gib", 1 << 30}},
      "`500MB` or `4GB`");
}

std::string read_name(const yaml::Node& node) {
  if (as_text(node).empty()) fail(code::bad_value, node.span, "this is empty", "write a name");
  return node.text;
}

std::vector<Reference> read_references(const yaml::Node& list) {
  return map_to_vector(yaml::as_list(list),
                       [](const auto* item) { return yaml::as_reference(*item); });
}

WriteMode read_write_mode(const yaml::Node& node) {
  const Names modes{"fail", "append", "replace"};
  const Names unavailable{"merge",         "upsert",          "update",
                          "delete_insert", "append_snapshot", "history"};
  if (std::ranges::contains(unavailable, as_text(node))) {
    fail(code::not_available, node.span,
         fmt("this version of Pactline does not support `write_mode: {}`", node.text),
         "use one of: " + join(modes, ", "));
  }
  return static_cast<WriteMode>(yaml::as_choice(node, modes));
}

void refuse_keys(Section& section, const Names& keys, std::string_view place) {
  for (const auto& key : keys) {
    section.optional(key, [&](const yaml::Node& node) {
      fail(code::unknown_key, node.span, fmt("`{}` does not apply to {}", key, place),
           fmt("remove it, or clear an inherited one with `{}: null`", key));
    });
  }
}

TableAsset read_table(Section& section) {
  TableAsset table;
  refuse_keys(section, file_keys(), "a table");
  section.required(
      "resource", [&](const auto& node) { table.resource = yaml::as_reference(node); }, "NAME");
  if (section.find("query") == nullptr)
    section.required("table", [&](const auto& node) { table.table = read_name(node); }, "NAME");
  section.optional("query", [&](const auto& node) {
    refuse_keys(section, {"table", "schema", "write_mode"}, "a query");
    table.query = yaml::as_sql(node);
  });
  section.optional("where", [&](const auto& node) { table.where = yaml::as_sql(node); });
  section.optional("schema", [&](const auto& node) { table.schema = read_name(node); });
  section.optional("write_mode",
                   [&](const auto& node) { table.write_mode = read_write_mode(node); });
  section.optional("key", [&](const auto& node) { table.key = read_references(node); });
  section.optional("decimals", [&](const auto& node) {
    table.decimals = static_cast<DecimalStorage>(yaml::as_choice(node, {"numeric", "text"}));
  });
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
    file.shown_path = read_name(node);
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

/// Reads `entry` with its variables replaced. If that fails while one is unset, blames the
/// variable.
template <class Read>
auto with_variables(const Entry& entry, const std::filesystem::path& folder, Read read) {
  UnsetVariables unset;
  const Entry expanded{entry.key, entry.key_span, expand_variables(entry.value, folder, unset)};
  try {
    return read(expanded, unset);
  } catch (Error& error) {
    for (auto& diagnostic : error.diagnostics) {
      for (const auto& variable : unset) {
        if (diagnostic.span.begin <= variable.span.begin &&
            variable.span.end <= diagnostic.span.end) {
          diagnostic = variable;
        }
      }
    }
    throw;
  }
}

Resource read_resource(const Entry& entry, const UnsetVariables& unset) {
  Resource resource{.name = entry.key, .unset = unset};
  auto section = open_resource(entry);
  const auto read_url = [&](const yaml::Node& node) {
    resource.url = Secret(as_text(node));
    resource.span = node.span;
  };
  section.required("url", read_url, "sqlite:///warehouse.db");
  section.optional("user", [&](const auto& node) { resource.user = as_text(node); });
  section.optional("password",
                   [&](const auto& node) { resource.password = Secret(as_text(node)); });
  section.optional("dialect",
                   [&](const auto& node) { resource.dialect = yaml::as_reference(node); });
  section.finish();
  return resource;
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

void read_settings(Section& section, const Entry& entry, Profile& profile) {
  const auto setting = [&](std::string_view key, const Section::Reader& read) {
    section.optional(key, [&](const yaml::Node&) {
      with_variables(*entry.value->find(key), profile.folder,
                     [&](const Entry& expanded, const auto&) { read(*expanded.value); });
    });
  };
  setting("sql_pushdown", [&](const auto& node) {
    profile.pushdown =
        static_cast<Pushdown>(yaml::as_choice(node, {"automatic", "required", "disabled"}));
  });
  setting("allow_raw_sql",
          [&](const auto& node) { profile.allow_raw_sql = yaml::as_boolean(node); });
  setting("requires", [&](const auto& node) { profile.required = read_references(node); });
  setting("lock_timeout",
          [&](const auto& node) { profile.limits.lock_timeout = read_duration(node); });
  setting("memory_limit", [&](const auto& node) { profile.limits.memory_bytes = read_size(node); });
  setting("threads", [&](const auto& node) {
    profile.limits.threads = read_quantity(node, {{"", 1}}, "`4`, which needs none");
  });
}

Profile read_merged(const Entry& entry, const std::filesystem::path& folder,
                    Diagnostics& diagnostics) {
  Profile profile{entry.key, entry.key_span, folder};
  auto section = open_profile(entry);
  read_settings(section, entry, profile);
  section.each("resources", [&](const Entry& resource) {
    const auto name = profile.broken.resources.insert(fold(resource.key)).first;
    profile.resources.push_back(with_variables(resource, folder, read_resource));
    profile.broken.resources.erase(name);
  });
  section.each("assets", [&](const Entry& asset) {
    const auto name = profile.broken.assets.insert(fold(asset.key)).first;
    profile.assets.push_back(
        with_variables(asset, folder, [&](const auto& expanded, const auto& unset) {
          return read_asset(expanded, unset, folder);
        }));
    profile.broken.assets.erase(name);
  });
  diagnostics.attempt([&] { section.finish(); });
  return profile;
}

const Entry* find_profile(const yaml::Node& profiles, const Reference& wanted) {
  if (const auto* entry = profiles.find(wanted.name)) return entry;
  fail(code::bad_profile, wanted.span, fmt("there is no profile `{}`", wanted.name),
       suggest(wanted.name, map_to_vector(profiles.entries, &Entry::key), "profiles"));
}

/// The profile laid over everything that it extends.
Entry with_ancestors(const yaml::Node& profiles, Entry profile) {
  std::vector<const Entry*> chain{&profile};
  while (const auto* parent = chain.back()->value->find("extends")) {
    const auto& next = *find_profile(profiles, yaml::as_reference(*parent->value));
    if (std::ranges::contains(chain, next.key, &Entry::key)) {
      fail(code::bad_profile, parent->value->span, fmt("profile `{}` extends itself", next.key),
           "remove one `extends` from the circle");
    }
    chain.push_back(&next);
  }
  auto merged = chain.back()->value;
  for (auto at = chain.rbegin() + 1; at != chain.rend(); ++at)
    merged = yaml::merge(merged, (*at)->value);
  profile.value = merged;
  return profile;
}

/// A profile that is not in use may be a base for others, so only its keys can be judged.
void check_keys(const yaml::Node& profiles, const Entry& entry) {
  auto section = open_profile(entry);
  section.each("resources", [](const Entry& resource) { open_resource(resource).finish(); });
  section.each("assets", [](const Entry& asset) { open_asset(asset).finish(); });
  section.mistakes().attempt([&] { with_ancestors(profiles, entry); });
  section.finish();
}

const Entry* choose(const yaml::Node& document, const yaml::Node& profiles,
                    const std::string& wanted) {
  const auto* fallback = document.find("default_profile");
  const auto* chosen =
      fallback != nullptr ? find_profile(profiles, yaml::as_reference(*fallback->value)) : nullptr;
  if (!wanted.empty()) return find_profile(profiles, {wanted});
  if (chosen != nullptr || profiles.entries.empty()) return chosen;
  if (profiles.entries.size() == 1) return profiles.entries.data();
  fail(code::bad_profile, document.find("profiles")->key_span,
       "there are several profiles: " + join(map_to_vector(profiles.entries, &Entry::key), ", "),
       "choose one with `--profile`, PACTLINE_PROFILE or `default_profile`");
}

}  // namespace

std::optional<Profile> read_profile(const yaml::Node& document, const std::string& wanted,
                                    const std::filesystem::path& folder, Diagnostics& diagnostics) {
  const yaml::Node none;
  const auto* section = document.find("profiles");
  const auto& profiles = section != nullptr ? *section->value : none;
  std::optional<Profile> profile;
  diagnostics.attempt([&] {
    for (const auto& entry : yaml::as_map(profiles)) {
      diagnostics.attempt([&] { check_keys(profiles, entry); });
    }
    if (const auto* chosen = choose(document, profiles, wanted)) {
      profile = read_merged(with_ancestors(profiles, *chosen), folder, diagnostics);
    }
  });
  return profile;
}

}  // namespace pactline
