#include "project/standards/dtcs.hpp"

#include <algorithm>

#include "pactline/core/decimal.hpp"
#include "pactline/core/format.hpp"
#include "project/contracts.hpp"
#include "project/standards/dtcs_actions.hpp"
#include "project/standards/foreign_keys.hpp"
#include "project/standards/imported_rules.hpp"
#include "types/regex.hpp"

namespace pactline::core {
namespace {

using yaml::as_text;
using yaml::list_at;
using yaml::required_at;
using yaml::text_at;

Type read_type(const std::string& name, const Span& span) {
  if (name.starts_with("list<") && name.ends_with('>')) {
    const auto element =
        read_type(name.substr(name.find('<') + 1, name.size() - name.find('<') - 2), span);
    return element.kind == Kind::array || element.kind == Kind::json ? Kind::json
                                                                     : Type::array_of(element);
  }
  if (name.starts_with("map<") || name.starts_with("object<") || name.starts_with("tuple<"))
    return Kind::json;
  if (name == "datetime") return Kind::timestamp;
  if (name == "duration") return Kind::interval;
  const Names alike{"boolean", "integer", "decimal", "string", "binary", "date", "time"};
  if (std::ranges::contains(alike, name)) return *parse_type(name);
  fail(code::unknown_type, span, fmt("`{}` is not a type of DTCS", name),
       suggest(name, alike, "types"));
}

ColumnSpec read_field(const yaml::Node& field) {
  const auto& name = required_at(field, "name", "this field");
  const auto& type = required_at(field, "type", "this field");
  check_column_name(yaml::as_name(name), name.span);
  if (!list_at(field, "conversions").empty())
    fail(code::not_available, field.get("conversions")->span,
         "Pactline does not convert a field implicitly", "cast it in an action");
  return {name.text,
          name.span,
          {read_type(as_text(type), type.span), yaml::flag_at(field, "nullable")}};
}

/// The condition, or nothing for a rule that Pactline does not know.
std::optional<std::string> condition_of(const std::string& rule, const yaml::Node& parameters,
                                        const std::string& value) {
  const auto argument = [&](const char* key) -> const yaml::Node& {
    return required_at(parameters, key, rule);
  };
  static const std::map<std::string, Names> known{
      {"dtcs:not_null", {}},         {"dtcs:min_length", {"min"}},
      {"dtcs:max_length", {"max"}},  {"dtcs:equals", {"value"}},
      {"dtcs:one_of", {"values"}},   {"dtcs:regex_match", {"pattern"}},
      {"dtcs:range", {"min", "max"}}};
  if (!known.contains(rule)) return std::nullopt;
  yaml::Section(parameters, rule, parameters.span, {known.at(rule)}).finish();
  const auto literal = [](const yaml::Node* node) { return sql_string(as_text(*node)); };
  if (rule == "dtcs:not_null") return value + " is not null";
  if (rule == "dtcs:min_length")
    return fmt("length({}) >= {}", value, yaml::as_count(argument("min")));
  if (rule == "dtcs:max_length")
    return fmt("length({}) <= {}", value, yaml::as_count(argument("max")));
  if (rule == "dtcs:equals") return fmt("{} = {}", value, literal(&argument("value")));
  if (rule == "dtcs:one_of")
    return fmt("{} in ({})", value,
               join(map_to_vector(yaml::as_list(argument("values")), literal), ", "));
  if (rule == "dtcs:regex_match" && !regex_problem(as_text(argument("pattern"))))
    return fmt("{} ~ {}", value, literal(&argument("pattern")));
  if (rule != "dtcs:range") return std::nullopt;
  Names terms;
  for (const auto& [key, comparison] : {std::pair("min", ">="), std::pair("max", "<=")}) {
    const auto* limit = parameters.get(key);
    if (limit == nullptr) continue;
    if (!parse_decimal(as_text(*limit))) return std::nullopt;
    terms.push_back(fmt("{} {} {}", value, comparison, limit->text));
  }
  return terms.empty() ? std::nullopt : std::optional(join(terms, " and "));
}

/// Those of one field. Null passes them.
void read_constraints(const yaml::Node& field, ImportedRules& rules) {
  const auto* constraints = field.get("constraints");
  if (constraints == nullptr) return;
  const auto name = text_at(field, "name");
  const auto literal = [](const yaml::Node* node) { return sql_string(as_text(*node)); };
  const bool is_text = text_at(field, "type") == "string";
  for (const auto& [key, span, value] : yaml::as_map(*constraints)) {
    std::string test;
    if ((key == "min" || key == "max") && !is_text)
      test = fmt("{} {}", key == "min" ? ">=" : "<=",
                 parse_decimal(as_text(*value)) ? value->text : literal(value.get()));
    if (key == "enum" && !value->items.empty())
      test = fmt("in ({})", join(map_to_vector(yaml::as_list(*value), literal), ", "));
    if (key == "pattern" && !regex_problem(as_text(*value))) test = "~ " + literal(value.get());
    test.empty() ? void(rules.refuse(name + "." + key, *value,
                                     "Pactline does not know this constraint on such a field"))
                 : rules.check(name + "." + key, sql_name(name) + " " + test, "", span);
  }
}

class DtcsReader {
 public:
  DtcsReader(const Importer::Document& document, Importer& importer)
      : document_(document),
        root_(*document.root),
        importer_(importer),
        rules_(list_at(root_, "rules")) {}

  Transformation read(const yaml::Entry* own, const Folder& own_folder) {
    if (root_.get("dtcsVersion") == nullptr)
      fail(code::bad_value, root_.span, "this is not a DTCS contract",
           "a DTCS contract has `dtcsVersion`, `inputs` and `outputs`");
    check_dtcs_keys(
        root_,
        {"rules", "semanticActions", "semantics", "expressions", "inputs", "outputs", "lineage"},
        {"dtcsVersion", "name", "version", "functions", "guarantees", "compatibility",
         "versioning"});
    for (const auto* rule : rules_)
      check_dtcs_keys(*rule, {"rule", "target", "phase", "parameters", "allowIndeterminate"},
                      {"scope", "deterministic"});
    for (const auto* action : list_at(root_, "semanticActions"))
      check_dtcs_keys(*action, {"action", "target", "parameters"},
                      {"deterministic", "lineageBehavior"});
    const auto& name = root_.get("name") != nullptr ? *root_.get("name")
                                                    : required_at(root_, "id", "a DTCS contract");
    Transformation result{.name = own != nullptr ? own->key : yaml::as_name(name),
                          .span = name.span,
                          .file = document_.file};
    if (const auto* metadata = root_.get("metadata"))
      result.description = text_at(*metadata, "description");
    for (const auto* port : used_items_at(root_, "inputs"))
      result.inputs.push_back(read_port(*port, result.name, "precondition"));
    for (const auto* port : yaml::as_list(required_at(root_, "outputs", "a DTCS contract"))) {
      const auto output = read_port(*port, result.name, "postcondition");
      result.outputs.push_back({output.name, output.contract});
    }
    if (result.outputs.empty())
      fail(code::missing_key, name.span, "there are no outputs", "add one under `outputs`");
    if (!rules_.empty()) {
      fail(code::unknown_name, rules_.front()->span,
           "this rule targets no field of an input or an output",
           "write its `target` as `PORT.FIELD`");
    }
    read_logic(result, own, own_folder);
    return result;
  }

 private:
  void check_dtcs_keys(const yaml::Node& map, Names of_rules, Names others) const {
    others.insert(others.end(), {"id", "metadata"});
    check_keys(map, {"DTCS", std::move(of_rules), std::move(others)}, importer_.diagnostics());
  }

  /// A condition only names a rule, which is checked in any case.
  void check_port(const yaml::Node& port, const std::string& phase) const {
    check_dtcs_keys(port, {"schema", phase + "s"}, {"optional", "streaming"});
    for (const auto* field : fields_of(port))
      check_dtcs_keys(*field, {"type", "nullable", "constraints", "conversions"}, {"name"});
    const auto ids = map_to_vector(list_at(root_, "rules"),
                                   [](const auto* rule) { return text_at(*rule, "id"); });
    for (const auto* condition : list_at(port, phase + "s")) {
      const auto& rule = required_at(*condition, "rule", "this condition");
      if (!has_name(ids, as_text(rule)))
        fail(code::unknown_name, rule.span, fmt("there is no rule `{}`", rule.text),
             suggest(rule.text, ids, "rules"));
    }
  }

  static std::vector<const yaml::Node*> fields_of(const yaml::Node& port) {
    return port.get("schema") != nullptr ? list_at(*port.get("schema"), "fields")
                                         : std::vector<const yaml::Node*>{};
  }

  Port read_port(const yaml::Node& port, const std::string& owner, const std::string& phase) {
    check_port(port, phase);
    const auto* table = port.get("pactline:table");
    const auto id =
        yaml::as_reference(table != nullptr ? *table : required_at(port, "id", "this port"));
    const auto* path = port.get("pactline:contract");
    std::optional<Reference> shared;
    if (path != nullptr)
      shared = importer_.use_contract(yaml::as_reference(*path), document_.folder);
    auto contract = shared ? contract_of(*shared) : read_schema(port);
    const auto count_rules = [&] { return contract.checks.size() + contract.unchecked.size(); };
    const auto own_rules = count_rules();
    ImportedRules added(contract, importer_.diagnostics());
    for (const auto* field : fields_of(port)) read_constraints(*field, added);
    read_rules(id.name, phase, added);
    if (shared && count_rules() == own_rules) return {id.name, id.span, *shared};
    contract.name = owner + "." + id.name;
    contract.span = id.span;
    contract.file.clear();
    return {id.name, id.span, importer_.add_contract(std::move(contract))};
  }

  [[nodiscard]] const Contract& contract_of(const Reference& name) const {
    return *find_named(importer_.project().contracts, name.name);
  }

  static Contract read_schema(const yaml::Node& port) {
    const auto& fields =
        required_at(required_at(port, "schema", "this port"), "fields", "this schema");
    return {.columns = map_to_vector(yaml::as_list(fields),
                                     [](const auto* field) { return read_field(*field); }),
            .has_open_types = true};
  }

  /// Takes those of one port out of the list.
  void read_rules(const std::string& port, const std::string& phase, ImportedRules& added) {
    const auto& contract = added.contract();
    const yaml::Node none;
    std::erase_if(rules_, [&](const yaml::Node* rule) {
      const auto& target = as_text(required_at(*rule, "target", "this rule"));
      const bool is_qualified = target.starts_with(port + ".");
      const auto* column =
          find_named(contract.columns, is_qualified ? target.substr(port.size() + 1) : target);
      if (column == nullptr || (!is_qualified && text_at(*rule, "phase") != phase)) return false;
      const auto& id = as_text(required_at(*rule, "id", "this rule"));
      const auto kind = text_at(*rule, "rule");
      const auto condition =
          condition_of(kind, rule->get("parameters") != nullptr ? *rule->get("parameters") : none,
                       sql_name(column->name));
      if (text_at(*rule, "phase") != phase) {
        added.refuse(id, *rule, fmt("only a {} of this port can be checked", phase));
      } else if (!condition) {
        added.refuse(id, *rule, fmt("Pactline does not know `{}` with these parameters", kind));
      } else {
        // Null breaks a rule of DTCS.
        added.check(id,
                    yaml::flag_at(*rule, "allowIndeterminate")
                        ? *condition
                        : fmt("coalesce({}, false)", *condition),
                    "", rule->span);
      }
      return true;
    });
  }

  void read_logic(Transformation& result, const yaml::Entry* own, const Folder& own_folder) {
    const auto has_sql = [](const yaml::Entry* entry) {
      return entry != nullptr &&
             std::ranges::any_of(Names{"sql", "sql_file", "raw_sql"}, [&](const auto& key) {
               return entry->value->get(key) != nullptr;
             });
    };
    if (has_sql(own)) return read_implementation(*own, own_folder, result);
    if (const auto* written = root_.find("pactline:implementation"); has_sql(written)) {
      if (const auto* actions = root_.get("semanticActions");
          actions != nullptr && !actions->items.empty())
        fail(code::bad_value, written->key_span, "this contract has both SQL and actions",
             "keep one of them");
      return read_implementation(*written, document_.folder, result);
    }
    lower_actions(result);
  }

  /// In the order that the contract gives them, or else as they are listed.
  [[nodiscard]] std::vector<const yaml::Node*> ordered_actions() const {
    auto actions = list_at(root_, "semanticActions");
    const auto* semantics = root_.get("semantics");
    const auto* ordering = semantics != nullptr ? semantics->get("ordering") : nullptr;
    if (ordering == nullptr || ordering->get("order") == nullptr) return actions;
    const auto order = names_of(yaml::as_references(*ordering->get("order")));
    const auto id_of = [](const yaml::Node* action) { return text_at(*action, "id"); };
    if (!std::ranges::is_permutation(order, map_to_vector(actions, id_of)))
      fail(code::bad_value, ordering->get("order")->span,
           "this order does not name each action once", "list the ids of `semanticActions`");
    std::ranges::sort(actions, {},
                      [&](const auto* action) { return std::ranges::find(order, id_of(action)); });
    return actions;
  }

  // Another tool may keep the logic in its own code, so no actions does not mean no change.
  void lower_actions(Transformation& result) const {
    const auto ordered = ordered_actions();
    if (const auto expressions = list_at(root_, "expressions");
        ordered.empty() || !expressions.empty()) {
      fail(code::not_available, expressions.empty() ? result.span : expressions.front()->span,
           fmt("`{}` {}", result.name,
               expressions.empty() ? "has no `semanticActions`, so it does not say what it does"
                                   : "has `expressions` outside its actions"),
           fmt("give it SQL in pactline.yaml: `transformations: {{{}: {{dtcs: {}, sql: …}}}}`",
               result.name, root_.span.file->name));
    }
    DtcsActions actions;
    for (const auto& port : result.inputs)
      actions.add_input(port.name, names_of(contract_of(port.contract).columns), port.span);
    for (const auto* action : ordered) actions.apply(*action);
    for (auto& output : result.outputs) {
      const auto fields = map_to_vector(
          contract_of(output.contract).columns,
          [](const ColumnSpec& column) { return Reference{column.name, column.span}; });
      output.sql = actions.query(fields, inputs_of(output, result), output.contract.span);
    }
  }

  [[nodiscard]] std::vector<Reference> inputs_of(const Output& output,
                                                 const Transformation& owner) const {
    const auto* lineage = root_.get("lineage");
    for (const auto* mapping :
         lineage != nullptr ? list_at(*lineage, "mappings") : std::vector<const yaml::Node*>{}) {
      if (text_at(*mapping, "output") == output.name)
        return yaml::as_references(required_at(*mapping, "inputs", "this mapping"));
    }
    return map_to_vector(owner.inputs,
                         [](const Port& port) { return Reference{port.name, port.span}; });
  }

  const Importer::Document& document_;
  const yaml::Node& root_;
  Importer& importer_;
  std::vector<const yaml::Node*> rules_;  // Those that no port has taken yet.
};

}  // namespace

Transformation read_dtcs(const Reference& path, const Folder& folder, const yaml::Entry* own,
                         Importer& importer) {
  return DtcsReader(importer.open(path, folder), importer).read(own, folder);
}

}  // namespace pactline::core
