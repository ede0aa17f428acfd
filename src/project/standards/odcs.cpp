#include "project/standards/odcs.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/format.hpp"
#include "model/odcs_marks.hpp"
#include "project/contracts.hpp"
#include "project/reading.hpp"
#include "project/standards/odcs_options.hpp"
#include "project/standards/odcs_quality.hpp"
#include "project/standards/odcs_types.hpp"

namespace pactline {
namespace {

namespace fs = std::filesystem;
using yaml::as_text;
using yaml::list_at;
using yaml::text_at;

/// `table.column`, or `file#/schema/ID/properties/ID`.
struct Target {
  std::string file;
  std::string table;
  std::string column;  // Empty if it is nested, or not understood.
};

Target parse_target(std::string_view text) {
  Target target;
  if (const auto hash = text.find('#'); hash != std::string_view::npos) {
    target.file = text.substr(0, hash);
    text.remove_prefix(hash + 1);
  }
  const bool is_path = text.contains('/');
  const auto parts = split(text.substr(text.starts_with('/') ? 1 : 0), is_path ? "/" : ".");
  if (parts.size() != (is_path ? 4U : 2U)) return target;
  return {target.file, std::string(parts[is_path ? 1 : 0]), std::string(parts.back())};
}

Names names_under(const yaml::Node& element, std::initializer_list<const char*> keys) {
  Names names;
  for (const auto* key : keys) {
    if (auto name = text_at(element, key); !name.empty() && !has_name(names, name))
      names.push_back(std::move(name));
  }
  return names;
}

/// A description is text, or at the top of a document a map of several.
std::string description_of(const yaml::Node& element) {
  const auto* description = element.get("description");
  if (description == nullptr) return "";
  const auto* purpose = description->get("purpose");
  return (purpose != nullptr ? purpose : description)->text;
}

class TableReader {
 public:
  TableReader(const yaml::Node& table, Contract& contract, Diagnostics& warnings)
      : table_(table),
        properties_(list_at(table, "properties")),
        contract_(contract),
        rules_(contract),
        warnings_(warnings) {}

  void read() {
    check_keys(table_, {"properties", "quality", "relationships"}, {"dataGranularityDescription"});
    if (properties_.size() > most_columns)
      fail(code::over_limit, table_.span, "a contract has up to 1,000 columns",
           "list the columns that the pipeline needs");
    for (const auto* property : properties_) mistakes_.attempt([&] { read_column(*property); });
    mistakes_.throw_if_errors();
    read_key();
    for (std::size_t at = 0; at < properties_.size(); ++at)
      read_rules(*properties_[at], &contract_.columns[at]);
    read_rules(table_, nullptr);
    mistakes_.throw_if_errors();
  }

 private:
  /// Later versions add keys, so only one that looks like a misspelt rule is a mistake.
  void check_keys(const yaml::Node& element, const Names& of_rules, Names others) {
    others.append_range(Names{"id", "name", "physicalName", "logicalType", "physicalType",
                              "description", "businessName", "authoritativeDefinitions", "tags",
                              "customProperties"});
    for (const auto& [key, span, value] : yaml::as_map(element)) {
      if (std::ranges::contains(of_rules, key) || std::ranges::contains(others, key)) continue;
      if (const auto close = nearest(key, of_rules)) {
        mistakes_.error(code::unknown_key, span, fmt("ODCS has no key `{}`", key),
                        fmt("did you mean `{}`?", *close));
      } else if (!key.starts_with("x-")) {
        warnings_.warn(code::unknown_key, span,
                       fmt("`{}` is not a key of ODCS 3.1, and is ignored", key),
                       "if it is a rule, write it under `quality`");
      }
    }
  }

  void read_column(const yaml::Node& property) {
    Names of_rules{
        "required",           "unique",  "primaryKey",    "primaryKeyPosition", "logicalType",
        "logicalTypeOptions", "quality", "relationships", "properties",         "items"};
    of_rules.append_range(odcs_option_keys());
    check_keys(property, of_rules,
               {"partitioned", "partitionKeyPosition", "classification", "encryptedName",
                "transformSourceObjects", "transformLogic", "transformDescription", "examples",
                "criticalDataElement"});
    const auto& name = yaml::required_at(property, "name", "this property");
    yaml::as_name(name);
    const auto names = names_under(property, {"physicalName", "name", "id"});
    ColumnSpec column{.name = names.front(),
                      .span = name.span,
                      .domain = {odcs_type(property), !yaml::flag_at(property, "required")},
                      .description = description_of(property),
                      .aliases = names};
    check_column_name(column.name, column.span);
    if (find_named(contract_.columns, column.name) != nullptr)
      fail(code::repeated_name, name.span, fmt("`{}` is repeated", column.name),
           "names are matched without regard to case: keep one");
    read_odcs_options(property, column, rules_);
    column.unique =
        yaml::flag_at(property, "unique") && is_comparable_for(column, property, "unique");
    contract_.columns.push_back(std::move(column));
  }

  bool is_comparable_for(const ColumnSpec& column, const yaml::Node& property,
                         const std::string& key) {
    if (can_be_key(column.domain.type.kind)) return true;
    rules_.refuse(column.name + "." + key, *property.get(key),
                  fmt("{} cannot be unique", describe(column.domain.type)));
    return false;
  }

  void read_key() {
    std::multimap<std::uint64_t, std::string> by_position;
    bool is_comparable = true;
    for (std::size_t at = 0; at < properties_.size(); ++at) {
      if (!yaml::flag_at(*properties_[at], "primaryKey")) continue;
      auto& column = contract_.columns[at];
      column.domain.nullable = false;
      is_comparable &= is_comparable_for(column, *properties_[at], "primaryKey");
      // The default of -1 wraps around, and so comes last.
      const auto* position = properties_[at]->get("primaryKeyPosition");
      by_position.emplace(position != nullptr
                              ? std::get<std::int64_t>(yaml::as_value(*position, Kind::integer))
                              : -1,
                          column.name);
    }
    if (is_comparable)
      contract_.key = map_to_vector(by_position, [](const auto& entry) { return entry.second; });
  }

  void read_rules(const yaml::Node& element, ColumnSpec* column) {
    mistakes_.attempt([&] {
      for (const auto* rule : items_at(element, "quality"))
        read_odcs_quality(*rule, column, rules_);
      for (const auto* rule : items_at(element, "relationships")) read_relationship(*rule, column);
    });
  }

  /// A lone map counts as a list of one.
  static std::vector<const yaml::Node*> items_at(const yaml::Node& element, std::string_view key) {
    const auto* value = element.get(key);
    return value != nullptr && value->shape == yaml::Node::Shape::map ? std::vector{value}
                                                                      : list_at(element, key);
  }

  void read_relationship(const yaml::Node& rule, const ColumnSpec* column) {
    const auto texts = [&](const char* key) {
      return names_of(yaml::as_references(yaml::required_at(rule, key, "this relationship")));
    };
    Names columns = column != nullptr ? Names{column->name} : Names{};
    for (const auto& from : column != nullptr ? Names{} : texts("from")) {
      const auto* own = find_by_alias(contract_.columns, parse_target(from).column);
      if (own == nullptr)
        return void(
            rules_.refuse("references", rule, fmt("`{}` is not a column of this table", from)));
      columns.push_back(own->name);
    }
    const auto name = join(columns, "+") + ".references";
    const auto targets = texts("to");
    if (const auto type = text_at(rule, "type"); !type.empty() && type != "foreignKey") {
      rules_.refuse(name, rule, fmt("Pactline does not know relationships of the type `{}`", type));
    } else if (column != nullptr) {
      for (const auto& target : targets)
        contract_.relationships.push_back({rules_.take_name(name), rule.span, columns, {target}});
    } else if (targets.size() == columns.size() && !columns.empty()) {
      contract_.relationships.push_back({rules_.take_name(name), rule.span, columns, targets});
    } else {
      rules_.refuse(name, rule, "`from` and `to` differ in length");
    }
  }

  const yaml::Node& table_;
  std::vector<const yaml::Node*> properties_;
  Contract& contract_;
  ImportedRules rules_;
  Diagnostics& warnings_;
  Diagnostics mistakes_;
};

/// How surely a target means this contract: 0 for not at all.
int closeness(const Target& target, const Contract& from, const Contract& other) {
  if (!has_name(other.tables, target.table))
    return target.file.empty() && same_name(other.name, target.table) ? 1 : 0;
  std::error_code ignored;
  const auto file =
      target.file.empty()
          ? fs::path(from.file)
          : fs::weakly_canonical(fs::path(from.file).parent_path() / target.file, ignored);
  if (file == other.file) return 3;
  return target.file.empty() || fs::path(target.file).filename() == fs::path(other.file).filename()
             ? 2
             : 0;
}

void link(Relationship& relationship, const Contract& from,
          const std::vector<Contract>& contracts) {
  const auto targets = map_to_vector(relationship.written_targets, parse_target);
  int best = 1;
  for (const auto& other : contracts) {
    int least = 3;
    Names columns;
    for (const auto& target : targets) {
      least = std::min(least, closeness(target, from, other));
      const auto* column = find_by_alias(other.columns, target.column);
      columns.push_back(column != nullptr ? column->name : target.column);
    }
    if (least < best || other.has_open_types) continue;
    if (std::exchange(best, least) < least) relationship.contracts.clear();
    relationship.contracts.push_back(other.name);
    relationship.to_columns = columns;
  }
}

}  // namespace

std::vector<const yaml::Node*> odcs_tables(const yaml::Node& document) {
  const auto* version = document.get("apiVersion");
  if (version == nullptr && document.get("schema") == nullptr) {
    fail(code::bad_value, document.span, "this is not an ODCS contract",
         document.get("dataContractSpecification") != nullptr
             ? "convert it with `datacontract export --format odcs`"
             : "one has `apiVersion: v3.1.0`, `kind: DataContract` and a `schema`");
  }
  if (version != nullptr && !as_text(*version).starts_with("v3") && !version->text.starts_with('3'))
    fail(code::not_available, version->span,
         fmt("Pactline reads ODCS 3, and not {}", version->text),
         "convert the contract to ODCS 3.1");
  return list_at(document, "schema");
}

Names odcs_table_names(const yaml::Node& table) {
  yaml::as_name(yaml::required_at(table, "name", "this table"));
  return names_under(table, {"name", "physicalName", "id"});
}

Contract read_odcs_table(const yaml::Node& document, const yaml::Node& table,
                         Diagnostics& warnings) {
  Contract contract{.span = table.span,
                    .description = description_of(table),
                    .version = text_at(document, "version"),
                    .tables = odcs_table_names(table)};
  contract.name = contract.tables.front();
  contract.physical_name = names_under(table, {"physicalName", "name"}).front();
  if (const auto* others = odcs_custom(table, odcs_mark::table_names))
    contract.tables.append_range(names_of(yaml::as_references(*others)));
  if (contract.description.empty()) contract.description = description_of(document);
  TableReader(table, contract, warnings).read();
  return contract;
}

void link_relationships(std::vector<Contract>& contracts) {
  for (auto& contract : contracts) {
    for (auto& relationship : contract.relationships) link(relationship, contract, contracts);
  }
}

}  // namespace pactline
