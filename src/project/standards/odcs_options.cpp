#include "project/standards/odcs_options.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "pactline/core/convert.hpp"
#include "pactline/core/format.hpp"
#include "project/reading.hpp"
#include "project/standards/odcs_nested.hpp"
#include "project/standards/odcs_types.hpp"
#include "project/standards/written_sql.hpp"
#include "types/calendar.hpp"
#include "types/ecma_regex.hpp"

namespace pactline::core {
namespace {

using yaml::as_text;

struct TextFormat {
  std::string pattern;
  std::string noun;
};

const std::map<std::string, TextFormat>& text_formats() {
  static const std::string byte = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
  static const std::string label = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?";
  static const std::string date = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
  static const std::string hex = "[0-9A-Fa-f]";
  static const std::string group = hex + "{1,4}";
  static const std::string groups = fmt("({0}(:{0}){{0,6}})?", group);
  static const TextFormat uri{R"([A-Za-z][A-Za-z0-9+.-]*:\S+)", "a URI"};
  static const std::map<std::string, TextFormat> formats{
      {"email", {R"([^@\s]+@[^@\s.]+(\.[^@\s.]+)*)", "an email address"}},
      {"uuid", {fmt("{0}{{8}}(-{0}{{4}}){{3}}-{0}{{12}}", hex), "a UUID"}},
      {"uri", uri},
      {"url", uri},
      {"hostname", {fmt(R"({0}(\.{0})*\.?)", label), "a host name"}},
      {"ipv4", {fmt(R"({0}(\.{0}){{3}})", byte), "an IPv4 address"}},
      {"ipv6",
       {fmt(R"({0}(:{0}){{7}}|{1}::{1}|({0}(:{0}){{5}}:|{1}::({0}:){{0,5}}){2}(\.{2}){{3}})", group,
            groups, byte),
        "an IPv6 address"}},
      {"date", {date, "a date like 2024-02-29"}},
      {"date-time",
       {date +
            R"([Tt ]([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2}))",
        "a time like 2024-02-29T13:00:00Z"}},
      {"byte", {"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", "Base64"}}};
  return formats;
}

class OptionReader {
 public:
  OptionReader(const yaml::Node& property, ColumnSpec& column, ImportedRules& rules)
      : property_(property),
        column_(column),
        domain_(column.domain),
        kind_(column.domain.type.kind),
        value_(sql_name(column.name)),
        rules_(rules) {}

  void read() {
    read_zone();
    with("format", true, [&](const auto& node) { read_format(node); });
    read_bounds("minimum", "exclusiveMinimum", Comparison::ge, Comparison::gt);
    read_bounds("maximum", "exclusiveMaximum", Comparison::le, Comparison::lt);

    with("multipleOf", is_exact_number(kind_), [&](const auto& node) { read_multiple(node); });
    with("enum", can_be_key(kind_), [&](const auto& node) { read_enum(node); });
    read_text_rules();
    read_list_rules();
    read_object_rules();
    read_odcs_nested(property_, column_, rules_);
    refuse_unknown_options(property_, column_.name, rules_);
  }

 private:
  [[nodiscard]] std::string rule(std::string_view key) const {
    return fmt("{}.{}", column_.name, key);
  }

  void with(const char* key, bool applies, const yaml::Section::Reader& read) {
    const auto* node = odcs_option(property_, key);
    if (node == nullptr) return;
    if (applies) return read(*node);
    rules_.refuse(rule(key), *node, "it does not apply to " + describe(domain_.type));
  }

  void read_zone() {
    if (const auto* zoned = odcs_option(property_, "timezone");
        zoned != nullptr && kind_ == Kind::time && yaml::as_boolean(*zoned))
      rules_.refuse(rule("timezone"), *zoned, "a time of day has no zone here");
    const auto* zone = odcs_option(property_, "defaultTimezone");
    if (zone == nullptr || kind_ != Kind::timestamptz) return;
    if (!is_time_zone(as_text(*zone)))
      fail(code::bad_value, zone->span, fmt("`{}` is not a time zone", zone->text),
           "write `Etc/UTC`, or a name like `Europe/Oslo`");
    column_.timezone = zone->text;
  }

  // In 3.0 the exclusive key is a flag on the other, and from 3.1 a bound of its own.
  void read_bounds(const char* key, const char* exclusive_key, Comparison inclusive,
                   Comparison exclusive) {
    const bool is_ordered = is_number(kind_) || is_point_in_time(kind_) || kind_ == Kind::time;
    const auto* other = odcs_option(property_, exclusive_key);
    const bool is_flag = other != nullptr && has_name(Names{"true", "false"}, other->text);
    with(key, is_ordered, [&](const auto& node) {
      read_bound(key, node, is_flag && yaml::as_boolean(*other) ? exclusive : inclusive);
    });
    if (is_flag && yaml::as_boolean(*other) && odcs_option(property_, key) == nullptr)
      rules_.refuse(rule(exclusive_key), *other, fmt("there is no `{}`", key));
    if (!is_flag)
      with(exclusive_key, is_ordered,
           [&](const auto& node) { read_bound(exclusive_key, node, exclusive); });
  }

  void read_bound(const char* key, const yaml::Node& node, Comparison comparison) {
    if (const auto limit = odcs_value(as_text(node), column_)) return tighten({comparison, *limit});
    const auto number = is_exact_number(kind_) ? parse_decimal(node.text) : std::nullopt;
    if (!number) return void(rules_.refuse(rule(key), node, "it is not " + describe(domain_.type)));
    // A limit need not be a value of the type: among integers, at least 0.5 is at least 1.
    const auto rounding = comparison == Comparison::ge || comparison == Comparison::lt
                              ? Rounding::up
                              : Rounding::down;
    if (const auto limit = fit_number(*number, domain_.type, rounding))
      return tighten({comparison, own(*limit)});

    rules_.check(rule(to_string(comparison)),
                 fmt("{} {} {}", value_, sql_operator(comparison), to_string(*number)),
                 bound_requirement({comparison, *number}, Kind::decimal), node.span);
  }

  /// A bound that another on its side implies is left out.
  void tighten(const Bound& bound) {
    if (std::ranges::any_of(domain_.bounds, [&](const Bound& old) { return implies(old, bound); }))
      return;
    std::erase_if(domain_.bounds, [&](const Bound& old) { return implies(bound, old); });
    domain_.bounds.push_back(bound);
    std::ranges::sort(domain_.bounds, {}, &Bound::comparison);
  }

  void read_format(const yaml::Node& node) {
    const auto format = fold(as_text(node));
    if (is_point_in_time(kind_) || kind_ == Kind::time) {
      if (const auto pattern = DatePattern::parse(node.text); pattern && kind_ != Kind::time)
        column_.date_format = *pattern;
    } else if (has_name(Names{"i8", "i16", "i32", "u8", "u16", "u32", "u64", "u128"}, format) &&
               is_exact_number(kind_)) {
      read_width(format.starts_with('i'), std::stoi(format.substr(1)));
    } else if (kind_ == Kind::string && text_formats().contains(format)) {
      const auto& [pattern, noun] = text_formats().at(format);
      rules_.check(rule("format"), fmt("{} ~ {}", value_, sql_string("^(" + pattern + ")$")),
                   "must be " + noun, node.span);
    } else if (!has_name(Names{"i64", "i128", "f32", "f64", "password", "binary", to_string(kind_)},
                         format) &&
               !(format == "byte" && kind_ == Kind::binary)) {
      rules_.refuse(
          rule("format"), node,
          fmt("Pactline does not know the format `{}` for {}", node.text, describe(domain_.type)));
    }
  }

  void read_width(bool is_signed, int bits) {
    if (is_signed && domain_.type.width == (bits == 16 ? Width::int16 : Width::int32) && bits > 8)
      return;
    const auto add = [&](Comparison comparison, Int128 limit) {
      if (const auto fitted = fit_number(Decimal{limit}, domain_.type, Rounding::exact))
        tighten({comparison, own(*fitted)});
    };
    add(Comparison::ge, is_signed ? -(Int128{1} << (bits - 1)) : 0);
    if (bits < 128) add(Comparison::le, (Int128{1} << (is_signed ? bits - 1 : bits)) - 1);
  }

  void read_multiple(const yaml::Node& node) {
    const auto step = parse_decimal(as_text(node));
    if (!step || *step <= Decimal{})
      fail(code::bad_value, node.span, fmt("`{}` is not a number above zero", node.text),
           "write it like `5` or `0.05`");
    rules_.check(rule("multipleOf"), fmt("{} % {} = 0", value_, to_string(*step)),
                 "must be a multiple of " + to_string(*step), node.span);
  }

  void read_enum(const yaml::Node& list) {
    std::vector<Value> values;
    for (const auto* item : yaml::as_list(list)) {
      const auto* value = item->shape == yaml::Node::Shape::map
                              ? &yaml::required_at(*item, "value", "this item")
                              : item;
      if (value->shape != yaml::Node::Shape::null)
        values.push_back(yaml::as_value(*value, domain_.type));
    }
    if (!values.empty()) domain_.values = std::move(values);
  }

  void read_text_rules() {
    const bool has_length = kind_ == Kind::string || kind_ == Kind::binary;
    if (kind_ == Kind::string) domain_.max_length = odcs_length(property_);
    with("minLength", has_length,
         [&](const auto& node) { domain_.min_length = yaml::as_count(node); });
    with("maxLength", has_length,
         [&](const auto& node) { domain_.max_length = yaml::as_count(node); });
    with("pattern", kind_ == Kind::string || kind_ == Kind::uuid, [&](const yaml::Node& node) {
      const auto pattern = from_ecma_regex(as_text(node));
      if (!pattern) return void(rules_.refuse(rule("pattern"), node, pattern.error()));
      if (kind_ == Kind::uuid)
        return rules_.check(rule("pattern"),
                            fmt("cast({} as text) ~ {}", value_, sql_string(*pattern)),
                            "must match " + node.text, node.span);
      domain_.pattern = *pattern;
      domain_.written_pattern = node.text;
    });
  }

  /// `condition` is only evaluated on JSON of that shape, and any other but null fails.
  [[nodiscard]] std::string as_json(std::string_view shape, const std::string& condition) const {
    if (kind_ != Kind::json) return condition;
    return fmt("case when jsonb_typeof({0}) = '{1}' then {2} else jsonb_typeof({0}) = 'null' end",
               value_, shape, condition);
  }

  /// The value where it has that shape, for a function that would fail on another.
  [[nodiscard]] std::string only_if(std::string_view shape) const {
    return fmt("case when jsonb_typeof({0}) = '{1}' then {0} end", value_, shape);
  }

  void read_sizes(const char* least, const char* most, bool applies, std::string_view shape,
                  const std::string& size, std::string_view noun) {
    for (const auto* key : {least, most}) {
      with(key, applies, [&](const yaml::Node& node) {
        const auto count = yaml::as_count(node);
        if (key == least && count == 0) return;
        rules_.check(
            rule(key), as_json(shape, fmt("{} {} {}", size, key == least ? ">=" : "<=", count)),
            fmt("must have at {} {}", key == least ? "least" : "most", counted(count, noun)),
            node.span);
      });
    }
  }

  void read_list_rules() {
    const bool is_json = kind_ == Kind::json;
    const bool is_list = is_json || kind_ == Kind::array;
    read_sizes("minItems", "maxItems", is_list, "array",
               fmt("{}({})", is_json ? "jsonb_array_length" : "cardinality", value_), "item");
    with("uniqueItems", is_json || (is_list && is_comparable(domain_.type.element_kind)),
         [&](const yaml::Node& node) {
           if (!yaml::as_boolean(node)) return;
           const auto items = is_json ? fmt("jsonb_array_elements({})", only_if("array"))
                                      : fmt("unnest({})", value_);
           const auto repeats =
               is_json
                   ? fmt("{0} with ordinality as a(_pactline_a, _pactline_i), {0} with ordinality "
                         "as b(_pactline_b, _pactline_j) "
                         "where _pactline_i < _pactline_j and _pactline_a = _pactline_b",
                         items)
                   : items +
                         " as items(_pactline_item) group by _pactline_item having count(*) > 1";
           rules_.check(rule("uniqueItems"),
                        as_json("array", fmt("not exists (select 1 from {})", repeats)),
                        "must not repeat an item", node.span);
         });
  }

  void read_object_rules() {
    const bool is_json = kind_ == Kind::json;
    read_sizes("minProperties", "maxProperties", is_json, "object",
               fmt("(select count(*) from jsonb_object_keys({}))", only_if("object")), "key");
    const auto* keys = odcs_option(property_, "required");
    if (keys == nullptr || keys == property_.get("required")) return;
    with("required", is_json, [&](const yaml::Node& list) {
      for (const auto& [key, span] : yaml::as_references(list))
        rules_.check(rule(key + ".present"),
                     as_json("object", fmt("{} ? {}", value_, sql_string(key))),
                     fmt("must have the key `{}`", key), span);
    });
  }

  const yaml::Node& property_;
  ColumnSpec& column_;
  Domain& domain_;
  Kind kind_;
  std::string value_;  // The column, as SQL.
  ImportedRules& rules_;
};

}  // namespace

void read_odcs_options(const yaml::Node& property, ColumnSpec& column, ImportedRules& rules) {
  OptionReader(property, column, rules).read();
}

}  // namespace pactline::core
