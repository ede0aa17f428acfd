#include <algorithm>

#include "conformance/scenario.hpp"
#include "pactline/core/format.hpp"

namespace pactline::core::conformance {
namespace {

/// Values as Pactline prints them, in order. The first is one that even a lossy type must hold.
struct Specimens {
  std::string type;
  Names values;
};

const std::vector<Specimens>& specimens() {
  static const std::vector<Specimens> all{
      {"integer", {"7", "-9223372036854775808", "0", "9223372036854775807"}},
      {"decimal(18,2)", {"125.50", "-0.01", "0.00", "9999999999999999.99"}},
      {"decimal(38,9)", {"1.000000000", "-99999999999999999999999999999.999999999", "0.000000001"}},
      {"float",
       {"2.5", "0.1", "0.30000000000000004", "-1.7976931348623157e+308", "5e-324", "Infinity",
        "NaN"}},
      {"string",
       {"text", "", " padded ", "TEXT", "01234", "it's \"x\", \\n \\' %s ? $1", "two\nlines\t",
        "Straße 東京 🦆", std::string(100'000, 'x')}},
      {"boolean", {"true", "false"}},
      {"date", {"2024-02-29", "0001-01-01", "1582-10-10", "9999-12-31"}},
      {"time", {"13:00:00", "00:00:00", "23:59:59.999999"}},
      {"timestamp",
       {"2024-02-29 13:00:00", "0001-01-01 00:00:00", "2024-03-31 02:30:00",
        "9999-12-31 23:59:59.999999"}},
      {"timestamptz",
       {"2024-02-29 13:00:00+00:00", "1969-12-31 23:59:59.000001+00:00",
        "2099-10-25 00:30:00+00:00"}},
      {"interval", {"1 day", "1 year 2 mons -3 days +04:05:06.000007"}},
      {"uuid", {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"}},
      {"json", {"{\"a\": [1, null]}", "\"it's\"", "null"}},
      {"binary", {"cafe", "", "00ff275c00"}},
      {"array<integer>", {"[1,null,3]", "[]"}}};
  return all;
}

std::string columns_for(const Specimens& kind) {
  return fmt("id: integer, x: {{type: \"{}\", nullable: true}}", kind.type);
}

sql::Fidelity fidelity_of(const Scenario& s, const Specimens& kind) {
  return s.dialect().map_type(*parse_type(kind.type), DecimalStorage::numeric).fidelity;
}

/// False if the engine refused the value, which only a lossy type may.
bool round_trip(Scenario& s, const Specimens& kind, const std::string& value) {
  s.file("t", fmt("1,{}\n2,", enclose(value, '"')));
  try {
    s.run();
  } catch (const RunError&) {
    if (fidelity_of(s, kind) == sql::Fidelity::exact || value == kind.values.front()) throw;
    return false;
  }
  s.node("back", "extract: out, contract: t");
  require_equal(s.answer("select * from back order by id"), fmt("1,{}; 2,null", value),
                "a value that was written and read");
  s.node("back", "extract: t_file, contract: t");
  return true;
}

void keeps_values(Scenario& s, const Specimens& kind) {
  s.contract("t", columns_for(kind));
  s.file("t", "");
  s.load("out", "t", {.write_mode = WriteMode::replace});
  if (fidelity_of(s, kind) == sql::Fidelity::unsupported) {
    require_error(code::missing_capability, [&] { std::ignore = s.plan(); });
    s.note = "refused";
    return;
  }
  const auto refused = std::ranges::count_if(
      kind.values, [&](const auto& value) { return !round_trip(s, kind, value); });
  if (refused > 0) s.note = "lossy: " + counted(refused, "value") + " refused";
}

void binds_values(Scenario& s, const Specimens& kind) {
  s.table("one", "id: integer", "1");
  const bool is_stored = fidelity_of(s, kind) != sql::Fidelity::unsupported;
  const auto tried = fidelity_of(s, kind) == sql::Fidelity::exact ? kind.values.size() : 1;
  for (const auto& value : std::span(kind.values).first(tried)) {
    s.parameter("given", kind.type, value);
    if (!is_stored) {
      require_error(code::needs_fallback,
                    [&] { std::ignore = s.answer("select :given as x from one"); });
      s.note = "refused";
    }
    require_equal(s.answer("select :given as x, :given as y from one",
                           is_stored ? Pushdown::required : Pushdown::automatic),
                  fmt("{0},{0}", value), "a parameter that is used twice");
  }
}

void keeps_values_out_of_the_sql(Scenario& s) {
  const std::string attack = R"(x' OR '1'='1'; \'; DROP TABLE t; --)";
  s.table("t", "name: string", fmt("x\n{}", enclose(attack, '"')));
  s.parameter("wanted", "string", attack);
  s.step("found", "select name from t where name = :wanted");
  s.load("out", "found", {.write_mode = WriteMode::replace});
  for (const auto& statement : s.run().statements)
    require(!statement.sql.contains("DROP TABLE t;"), "no statement holds the parameter's value");
  require_equal(s.stored("out", "name: string"), attack, "a filter by a parameter");
  require_equal(s.answer("select name from t where name = " + enclose(attack, '\'')), attack,
                "a filter by a literal");
}

void moves_many_rows(Scenario& s) {
  constexpr int count = 10'000;
  std::string rows;
  for (int id = 1; id <= count; ++id) rows += fmt("{0},name {0}\n", id);
  s.table("t", "id: integer, name: string", rows);
  require_equal(s.answer("select * from t order by id"), replace_all(strip(rows), "\n", "; "),
                "a table of several batches");
}

}  // namespace

Checks value_checks() {
  Checks checks{{"types", "many rows", moves_many_rows},
                {"parameters", "text stays a value", keeps_values_out_of_the_sql}};
  for (const auto& kind : specimens()) {
    checks.push_back({"types", kind.type, [&kind](Scenario& s) { keeps_values(s, kind); }});
    checks.push_back({"parameters", kind.type, [&kind](Scenario& s) { binds_values(s, kind); }});
  }
  return checks;
}

}  // namespace pactline::core::conformance
