#include "project/standards/odcs_quality.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "model/odcs_marks.hpp"
#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"
#include "project/reading.hpp"
#include "project/standards/foreign_keys.hpp"
#include "project/standards/odcs_types.hpp"
#include "project/standards/written_sql.hpp"
#include "types/ecma_regex.hpp"

namespace pactline::core {
namespace {

using yaml::as_text;
using yaml::text_at;

/// Ends the reading of a rule that cannot be enforced.
struct Unenforceable {
  std::string reason;
};

/// ODCS 3.0 left the names of library rules open. These are the ones that its pages use.
std::optional<Metric> metric_named(const std::string& name) {
  static const std::map<std::string, Metric> older{{"nullcheck", Metric::null_values},
                                                   {"nullcount", Metric::null_values},
                                                   {"duplicatecount", Metric::duplicate_values},
                                                   {"validvalues", Metric::invalid_values}};
  if (const auto found = older.find(fold(name)); found != older.end()) return found->second;
  for (std::size_t at = 0; at < static_cast<std::size_t>(Metric::sql); ++at) {
    if (same_name(metric_names()[at], name)) return static_cast<Metric>(at);
  }
  return std::nullopt;
}

Decimal read_limit(const yaml::Node& node) {
  if (has_name(Names{"true", "false"}, node.text)) return {yaml::as_boolean(node) ? 1 : 0};
  if (const auto number = parse_decimal(node.text)) return *number;
  throw Unenforceable{fmt("`{}` is not a number", node.flow())};
}

std::vector<Threshold> read_thresholds(const yaml::Node& rule) {
  std::vector<Threshold> found;
  for (std::size_t at = 0; at < threshold_keys().size(); ++at) {
    const auto* limit = rule.get(threshold_keys()[at]);
    if (limit == nullptr) continue;
    auto& threshold = found.emplace_back(static_cast<Threshold::Operator>(at));
    if (!threshold.has_two_limits()) {
      threshold.limit = read_limit(*limit);
      continue;
    }
    if (limit->items.size() != 2)
      throw Unenforceable{fmt("`{}` takes two numbers", threshold_keys()[at])};
    const auto ends = std::minmax({read_limit(*limit->items[0]), read_limit(*limit->items[1])});
    std::tie(threshold.limit, threshold.upper) = ends;
  }
  return found;
}

/// Then each row that counts breaks the rule, and can be named or set aside.
bool tolerates_none(const Measure& measure) {
  using enum Threshold::Operator;
  const auto& [test, limit, upper] = measure.threshold;
  const bool is_below_one =
      test == lt && !measure.is_percent && limit > Decimal{0} && limit <= Decimal{1};
  return !measure.only_warns &&
         (((test == equal || test == le) && limit == Decimal{0}) || is_below_one);
}

void check_rule_keys(const yaml::Node& rule, Diagnostics& warnings) {
  ForeignKeys keys{"ODCS",
                   {"type", "metric", "rule", "arguments", "unit", "severity", "query",
                    "validValues", "missingValues", "pattern", "properties"},
                   {"id", "name", "description", "authoritativeDefinitions", "businessImpact",
                    "customProperties", "dimension", "method", "schedule", "scheduler", "tags",
                    "engine", "implementation"}};
  keys.of_rules.append_range(threshold_keys());
  check_keys(rule, keys, warnings);
}

class QualityReader {
 public:
  QualityReader(const yaml::Node& rule, ColumnSpec* column, ImportedRules& rules)
      : rule_(rule), column_(column), rules_(rules) {}

  void read() try {
    check_rule_keys(rule_, rules_.warnings());
    const auto type = kind();
    if (type == "text") return add_prose();
    if (type == "custom") return add_custom();
    if (type != "sql" && type != "library")
      throw Unenforceable{fmt("Pactline does not know rules of the type `{}`", type)};
    auto measure = type == "sql" ? read_sql() : read_library();
    auto thresholds = read_thresholds(rule_);
    // In 3.0 a rule like `nullCheck` needs no operator.
    if (thresholds.empty() && rule_.get("rule") != nullptr && measure.metric < Metric::row_count)
      thresholds.emplace_back();
    if (thresholds.empty()) throw Unenforceable{"it has no operator such as `mustBe`"};
    for (const auto& threshold : thresholds) {
      measure.threshold = threshold;
      if (!add_as_own_rule(measure)) add(measure);
    }
  } catch (const Unenforceable& problem) {
    rules_.refuse(name(), rule_, problem.reason);
  }

 private:
  [[nodiscard]] std::string metric() const {
    return rule_.get("metric") != nullptr ? text_at(rule_, "metric") : text_at(rule_, "rule");
  }

  [[nodiscard]] std::string kind() const {
    if (rule_.get("type") != nullptr) return fold(text_at(rule_, "type"));
    if (rule_.get("query") != nullptr) return "sql";
    if (rule_.get("implementation") != nullptr) return "custom";
    const auto has_key = [&](const std::string& key) { return rule_.get(key) != nullptr; };
    return metric().empty() && has_key("description") &&
                   std::ranges::none_of(threshold_keys(), has_key)
               ? "text"
               : "library";
  }

  [[nodiscard]] std::string name() const {
    for (const auto* key : {"name", "id"}) {
      if (!text_at(rule_, key).empty()) return text_at(rule_, key);
    }
    const auto own = kind() == "library" && !metric().empty() ? metric() : kind();
    return column_ != nullptr ? column_->name + "." + own : own;
  }

  void add_prose() { rules_.refuse(name(), rule_, "").definition = text_at(rule_, "description"); }

  void add_custom() {
    const auto engine = text_at(rule_, "engine");
    auto& refused = rules_.refuse(
        name(), rule_, engine == odcs_mark::unknown_engine ? text_at(rule_, "description") : "");
    if (refused.reason.empty())
      refused.reason = fmt("it is written for another tool{}", engine.empty() ? "" : ", " + engine);
    refused.engine = engine;
    if (const auto* implementation = rule_.get("implementation"))
      refused.definition = implementation->flow();
  }

  [[nodiscard]] Measure start(Metric metric) const {
    const Names mild{"info", "warning", "warn", "low", "minor", "trivial"};
    const auto unit = fold(text_at(rule_, "unit"));
    const bool is_percent = unit == "percent" || unit == "%";
    if (metric != Metric::sql && !is_percent && !unit.empty() && unit != "rows")
      throw Unenforceable{fmt("its unit is `{}`, and not `rows` or `percent`", unit)};
    if (metric == Metric::row_count && is_percent)
      throw Unenforceable{"a number of rows is not a percentage"};
    return {.name = name(),
            .span = rule_.span,
            .metric = metric,
            .columns =
                column_ != nullptr && metric != Metric::row_count ? Names{column_->name} : Names{},
            .is_percent = is_percent,
            .only_warns = has_name(mild, text_at(rule_, "severity")),
            .description = text_at(rule_, "description")};
  }

  [[nodiscard]] Measure read_sql() const {
    auto measure = start(Metric::sql);
    if (rule_.get("query") == nullptr) throw Unenforceable{"it has no `query`"};
    measure.query = yaml::as_sql(*rule_.get("query"));
    return measure;
  }

  /// In 3.0 an argument stands beside the rule's name.
  [[nodiscard]] const yaml::Node* argument(std::string_view key) const {
    const auto* arguments = rule_.get("arguments");
    const auto* found = arguments != nullptr ? arguments->get(key) : nullptr;
    return found != nullptr ? found : rule_.get(key);
  }

  void refuse_other_arguments(Metric metric) const {
    static const std::map<Metric, Names> known{{Metric::missing_values, {"missingValues"}},
                                               {Metric::invalid_values, {"validValues", "pattern"}},
                                               {Metric::duplicate_values, {"properties"}}};
    const auto* arguments = rule_.get("arguments");
    for (const auto& entry :
         arguments != nullptr ? yaml::as_map(*arguments) : std::vector<yaml::Entry>{}) {
      if (!known.contains(metric) || !std::ranges::contains(known.at(metric), entry.key))
        throw Unenforceable{fmt("Pactline does not know its argument `{}`", entry.key)};
    }
  }

  [[nodiscard]] Measure read_library() const {
    const auto known = metric_named(metric());
    if (!known)
      throw Unenforceable{metric().empty()
                              ? "it names no metric"
                              : fmt("Pactline does not know the metric `{}`", metric())};
    refuse_other_arguments(*known);
    auto measure = start(*known);
    if (known == Metric::row_count) return measure;
    if (known == Metric::duplicate_values) return with_repeated_columns(std::move(measure));
    if (column_ == nullptr) throw Unenforceable{"it belongs on a column, and not on the table"};
    if (known == Metric::missing_values) measure.values = read_values("missingValues");
    if (known == Metric::invalid_values) read_valid_values(measure);
    return measure;
  }

  [[nodiscard]] Measure with_repeated_columns(Measure measure) const {
    const auto& columns = rules_.contract().columns;
    if (const auto* listed = argument("properties")) {
      measure.columns = map_to_vector(yaml::as_references(*listed), [&](const Reference& wanted) {
        if (const auto* column = find_by_alias(columns, wanted.name)) return column->name;
        throw Unenforceable{fmt("the table has no column `{}`", wanted.name)};
      });
    }
    if (measure.columns.empty()) measure.columns = names_of(columns);
    for (const auto& name : measure.columns) {
      if (!can_be_key(find_named(columns, name)->domain.type.kind))
        throw Unenforceable{fmt("the values of `{}` cannot be compared", name)};
    }
    return measure;
  }

  /// One like `N/A` among numbers cannot occur, so it is left out. One like `1,000` may mean a
  /// value.
  [[nodiscard]] std::optional<std::vector<Value>> read_values(std::string_view key) const {
    const auto* list = argument(key);
    if (list == nullptr) return std::nullopt;
    if (!can_be_key(column_->domain.type.kind))
      throw Unenforceable{fmt("the values of `{}` cannot be compared", column_->name)};
    std::vector<Value> values;
    for (const auto* item : yaml::as_list(*list)) {
      if (item->shape == yaml::Node::Shape::null) continue;
      const auto& type = column_->domain.type;
      if (const auto value = odcs_value(as_text(*item), *column_)) {
        values.push_back(*value);
      } else if (std::ranges::any_of(item->text, is_digit) &&
                 !(is_number(type.kind) && parse_numeral(item->text))) {
        throw Unenforceable{fmt("`{}` is not {}", item->text, describe(type))};
      }
    }
    return values;
  }

  void read_valid_values(Measure& measure) const {
    measure.values = read_values("validValues");
    const auto* written = argument("pattern");
    if (written == nullptr && !measure.values)
      throw Unenforceable{"it has neither `validValues` nor `pattern`"};
    if (written == nullptr) return;
    if (column_->domain.type.kind != Kind::string)
      throw Unenforceable{"a pattern does not apply to " + describe(column_->domain.type)};
    const auto pattern = from_ecma_regex(as_text(*written));
    if (!pattern) throw Unenforceable{pattern.error()};
    measure.pattern = *pattern;
    measure.written_pattern = written->text;
  }

  void add(Measure measure) {
    measure.name = rules_.take_name(measure.name);
    rules_.contract().measures.push_back(std::move(measure));
  }

  /// As a rule that a contract in pactline.yaml could have, if it says the same.
  bool add_as_own_rule(const Measure& measure) {
    if (measure.metric == Metric::row_count) return add_min_rows(measure);
    if (!tolerates_none(measure)) return false;
    switch (measure.metric) {
      case Metric::sql: return add_row_check(measure);
      case Metric::duplicate_values: return add_unique(measure);
      case Metric::invalid_values: add_valid_values(measure); break;
      default: add_missing_values(measure);
    }
    return true;
  }

  bool add_min_rows(const Measure& measure) {
    const auto count = fit_number(measure.threshold.limit, Kind::integer, Rounding::exact);
    if (measure.name != "min_rows" || measure.only_warns ||
        measure.threshold.test != Threshold::Operator::ge || !count)
      return false;
    auto& least = rules_.contract().min_rows;
    least = std::max(least, std::get<std::int64_t>(*count));
    return true;
  }

  bool add_row_check(const Measure& measure) {
    const auto query = strip(measure.query->text);
    if (odcs_custom(rule_, odcs_mark::row_check) == nullptr ||
        !query.starts_with(odcs_mark::before_condition) ||
        !query.ends_with(odcs_mark::after_condition))
      return false;
    const auto condition = query.substr(
        odcs_mark::before_condition.size(),
        query.size() - odcs_mark::before_condition.size() - odcs_mark::after_condition.size());
    rules_.check(measure.name, std::string(strip(condition)), measure.description,
                 measure.query->whole());
    return true;
  }

  bool add_unique(const Measure& measure) {
    auto& contract = rules_.contract();
    if (measure.columns.size() > 1)
      return std::ranges::is_permutation(measure.columns, contract.key);
    return find_named(contract.columns, measure.columns.front())->unique = true;
  }

  [[nodiscard]] std::string is_listed(const std::vector<Value>& values) const {
    const Kind kind = column_->domain.type.kind;
    const auto literals = map_to_vector(values, [&](const Value& value) {
      return sql_string((kind == Kind::binary ? "\\x" : "") + to_text(view(value), kind));
    });
    return fmt("{} in ({})", sql_name(column_->name), join(literals, ", "));
  }

  void add_missing_values(const Measure& measure) {
    column_->domain.nullable = false;
    if (!measure.values || measure.values->empty()) return;
    rules_.check(measure.name, "not " + is_listed(*measure.values),
                 "must not " + values_requirement(*measure.values, column_->domain.type.kind)
                                   .substr(std::strlen("must ")),
                 rule_.span);
  }

  void add_valid_values(const Measure& measure) {
    auto& domain = column_->domain;
    if (measure.values && measure.values->empty()) {
      rules_.check(measure.name, sql_name(column_->name) + " is null", "must be null", rule_.span);
    } else if (measure.values && domain.values) {
      rules_.check(measure.name, is_listed(*measure.values),
                   values_requirement(*measure.values, domain.type.kind), rule_.span);
    } else if (measure.values) {
      domain.values = measure.values;
    }
    if (measure.pattern && domain.pattern) {
      rules_.check(measure.name,
                   fmt("{} ~ {}", sql_name(column_->name), sql_string(*measure.pattern)),
                   "must match " + measure.written_pattern, rule_.span);
    } else if (measure.pattern) {
      domain.pattern = measure.pattern;
      domain.written_pattern = measure.written_pattern;
    }
  }

  const yaml::Node& rule_;
  ColumnSpec* column_;
  ImportedRules& rules_;
};

}  // namespace

void read_odcs_quality(const yaml::Node& rule, ColumnSpec* column, ImportedRules& rules) {
  QualityReader(rule, column, rules).read();
}

}  // namespace pactline::core
