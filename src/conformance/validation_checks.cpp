#include "conformance/scenario.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::conformance {
namespace {

/// A column's rule, or a contract's, that the second of two rows breaks.
struct Breach {
  std::string rule;
  std::string type;
  std::string keys;
  std::string rows;
  std::string contract_keys;
};

std::string columns_with(const std::string& type, const std::string& keys) {
  return fmt("id: integer, x: {{type: \"{}\", {}}}", type, keys);
}

void finds_each_kind_of_breach(Scenario& s) {
  const std::vector<Breach> breaches{
      {"x.not_null", "string", "nullable: false", "1,\"\"\n2,"},
      {"x.gt", "integer", "gt: 0", "1,1\n2,0"},
      {"x.le", "decimal(6,2)", "le: 1.5", "1,1.50\n2,1.51"},
      {"x.ge", "date", "ge: 2024-01-01", "1,2024-01-01\n2,2023-12-31"},
      {"x.lt", "float", "lt: 1", "1,0.5\n2,1"},
      {"x.values", "string", "values: [paid]", "1,paid\n2,Paid"},
      {"x.pattern", "string", "pattern: '^[a-z]+$'", "1,ab\n2,aB"},
      {"x.max_length", "string", "max_length: 2", "1,éé\n2,\"ab \""},
      {"ordered", "integer", "nullable: true", "1,\n2,1", "checks: {ordered: x > id}"}};
  for (std::size_t at = 0; const auto& [rule, type, keys, rows, contract_keys] : breaches) {
    const auto table = fmt("t{}", ++at);
    s.table(table, columns_with(type, "nullable: true"), rows);
    s.contract(table, columns_with(type, keys), contract_keys);
    const auto failure = require_error(code::broken_contract, [&] {
      std::ignore = s.answer("select id from " + table, Pushdown::automatic);
    });
    const std::vector<RuleCount> once{{rule, 1}};
    require(failure.rules == once && failure.samples.size() == 1,
            fmt("one row breaks `{}`, and is shown", rule));
  }
}

void finds_repeats(Scenario& s) {
  s.table("t", "a: string, b: integer", "x,1\nX,1\nx,2\nx,2");
  s.contract("t", "a: string, b: integer", "key: [a, b]");
  require(require_error(code::broken_contract, [&] { std::ignore = s.answer("select * from t"); })
                  .rules == std::vector<RuleCount>{{"key", 2}},
          "two rows repeat the key");
  s.contract("t", "a: {type: string, unique: true}");
  require(require_error(code::broken_contract, [&] { std::ignore = s.answer("select * from t"); })
                  .rules == std::vector<RuleCount>{{"a.unique", 3}},
          "three rows repeat a value");
}

void rounds_no_source(Scenario& s) {
  s.table("t", "x: \"decimal(9,3)\"", "1.500\n1.505\n1000.000");
  for (const auto* type : {"decimal(5,2)", "integer"}) {
    s.contract("t", fmt("x: \"{}\"", type));
    require(require_error(code::broken_contract, [&] { std::ignore = s.answer("select * from t"); })
                    .rules == std::vector<RuleCount>{{"x.type", 2}},
            fmt("two values do not fit {}", type));
  }
  s.contract("t", "x: date");
  try {
    std::ignore = s.answer("select * from t");
  } catch (const RunError& error) {
    return require(error.diagnostics.back().code.failure == Failure::bad_data,
                   "a column of another kind breaks the contract");
  }
  require(false, "a number is not read as a date");
}

void checks_a_step_before_it_lands(Scenario& s) {
  s.table("t", "x: \"decimal(9,3)\"", "1.500\n1.505");
  for (const auto* rule : {"x: \"decimal(9,2)\"", "x: {type: \"decimal(9,3)\", le: 1.5}"}) {
    s.contract("strict", rule);
    s.step("copied", "select x from t", "contract: strict");
    s.load("out", "copied", {.write_mode = WriteMode::replace});
    require_error(code::broken_contract, [&] { s.run(); });
    require(!s.exists("out"), "no table is made");
  }
}

void rounds_nothing_into_a_sink(Scenario& s) {
  s.table("out", "x: \"decimal(4,1)\"", "1.5");
  s.contract("t", "x: \"decimal(9,2)\"");
  s.file("t", "1.25");
  s.load("out", "t", {.write_mode = WriteMode::replace, .decimals_as_text = true});
  const bool has_landed = Diagnostics().attempt([&] { s.run(); });
  require_equal(s.stored("out", "x: \"decimal(9,2)\""), has_landed ? "1.25" : "1.50",
                "a narrower table");
}

void quarantines_rows(Scenario& s) {
  constexpr auto columns =
      "id: integer, parent: integer, price: \"decimal(6,2)\", day: date, at: timestamptz, flag: "
      "boolean";
  s.table("parents", "id: integer", "1");
  s.table("t", columns,
          "1,1,1.00,2024-02-29,2024-02-29 13:00:00Z,true\n2,9,-1.00,2024-02-29,2024-02-29 "
          "13:00:00.5Z,false");
  s.contract("t", columns, "checks: {priced: price > 0}");
  s.node("t",
         "extract: t, contract: t, on_invalid: quarantine, quarantine: rejects, references: "
         "[{columns: [parent], to: parents, to_columns: [id]}]");
  s.place("t", {.cursor = "id", .lookback = "0"});
  s.place("rejects");
  s.load("out", "t", {.write_mode = WriteMode::merge, .key = Names{"id"}});
  s.run();
  s.run();
  require_equal(s.stored("out", "id: integer"), "1", "the table");
  // Its text may be the engine's own, but must read back.
  s.contract("texts", "id: string, price: string, day: string, at: string, flag: string");
  s.node("texts", "extract: rejects, contract: texts");
  require_equal(s.answer("select id, price::numeric(6,2) p, day::date d, at::timestamptz a, "
                         "flag::boolean f from texts",
                         Pushdown::disabled),
                "2,-1.00,2024-02-29,2024-02-29 13:00:00.500000+00:00,false",
                "the quarantine, after two runs,");
  require(s.stored("rejects", "_rule: string").starts_with("priced, "), "it names both rules");
}

}  // namespace

Checks validation_checks() {
  return {
      {"validation", "each kind of rule", finds_each_kind_of_breach},
      {"validation", "keys", finds_repeats},
      {"validation", "a source is not rounded", rounds_no_source},
      {"validation", "a step is checked before it lands", checks_a_step_before_it_lands},
      {"validation", "a sink rounds nothing", rounds_nothing_into_a_sink},
      {"validation", "a quarantine, with a foreign key", quarantines_rows},
  };
}

}  // namespace pactline::core::conformance
