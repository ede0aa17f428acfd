#include "engines/postgresql/functions.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::postgresql {
namespace {

using ir::Fn;
using sql::call_named;
using sql::CallSite;
using sql::Precedence;
using sql::Spelling;
using sql::Sql;

/// Values travel as `json`, which keeps their text, and are worked on as `jsonb`.
Spelling on_jsonb(Spelling spelling) {
  return [spelling = std::move(spelling)](CallSite site) {
    for (std::size_t at = 0; at < site.args.size(); ++at) {
      if (site.type_of(at).kind == Kind::json) site.args[at] = as_jsonb(site.args[at]);
    }
    const auto result = spelling(site);
    return site.type.kind == Kind::json ? sql::cast(result, "json") : result;
  };
}

/// PostgreSQL gives all of its own operators one precedence.
Spelling operator_named(std::string op) {
  return [op = std::move(op)](const CallSite& site) {
    return Sql{fmt("({} {} {})", site.args[0].atom(), op, site.args[1].atom())};
  };
}

Sql to_jsonb(const CallSite& site) {
  if (site.type_of(0).kind == Kind::json) return site.args[0];
  return sql::function("to_jsonb", {sql::cast(site.args[0], type_name(site.type_of(0)))});
}

Spelling collected(std::string function) {
  return [function = std::move(function)](const CallSite& site) {
    return Sql{fmt("ARRAY(SELECT CAST(items.item AS {}) FROM {} AS items (item))",
                   type_name(site.type.element()), site.invoke(function).text)};
  };
}

void add_json_functions(sql::Spellings& spellings) {
  spellings.add(Fn::json_field, on_jsonb(operator_named("->")));
  spellings.add(Fn::json_element, on_jsonb(with_small_integers(operator_named("->"))));
  spellings.add(Fn::json_step, on_jsonb(call_named("jsonb_extract_path")));
  spellings.add(Fn::json_text, on_jsonb([](const CallSite& site) {
                  return Sql{fmt("({} #>> '{{}}')", site.args[0].atom())};
                }));
  spellings.add(Fn::json_typeof, on_jsonb(call_named("jsonb_typeof")));
  spellings.add(Fn::json_length, on_jsonb(with_small_integers(call_named("jsonb_array_length"))));
  spellings.add(Fn::json_has_key, on_jsonb(operator_named("?")));
  spellings.add(Fn::json_contains, on_jsonb(operator_named("@>")));
  spellings.add(Fn::json_equal, on_jsonb(operator_named("=")));
  spellings.add(Fn::json_concat, on_jsonb(operator_named("||")));
  spellings.add(Fn::json_without_key, on_jsonb([](CallSite site) {
                  site.args[1] = sql::cast(
                      site.args[1], "text");  // A bare literal could also be an array of keys.
                  return operator_named("-")(site);
                }));
  spellings.add(Fn::json_without_element, on_jsonb(with_small_integers(operator_named("-"))));
  spellings.add(Fn::json_elements, on_jsonb(collected("jsonb_array_elements")));
  spellings.add(Fn::json_keys, on_jsonb(collected("jsonb_object_keys")));
  spellings.add(Fn::to_json, on_jsonb(to_jsonb));
}

}  // namespace

Sql as_jsonb(const Sql& json) {
  const bool is_cast = json.precedence == Precedence::atom && json.text.starts_with("CAST(") &&
                       json.text.ends_with(" AS json)");
  if (!is_cast) return sql::cast(json, "jsonb");
  return {json.text.substr(0, json.text.size() - 1) + "b)"};
}

void add_collection_functions(sql::Spellings& spellings) {
  add_json_functions(spellings);
  spellings.add(Fn::array_of,
                [](const CallSite& site) { return Sql{fmt("ARRAY[{}]", sql::list(site.args))}; });
  spellings.add(Fn::array_element, [](const CallSite& site) {
    return Sql{fmt("({})[{}]", site.args[0].text, site.args[1].text)};
  });
  spellings.add(Fn::cardinality, with_small_integers(call_named("cardinality")));
  spellings.add(Fn::array_contains, operator_named("@>"));
  spellings.add(Fn::array_overlaps, operator_named("&&"));
  spellings.add(Fn::array_position, with_small_integers([](const CallSite& site) {
                  return sql::function("array_position",
                                       {site.args[0], {fmt("({})[1]", site.args[1].text)}});
                }));
  spellings.add_same_names({Fn::array_concat, Fn::array_to_string, Fn::string_to_array, Fn::unnest,
                            Fn::generate_series});
}

}  // namespace pactline::core::postgresql
