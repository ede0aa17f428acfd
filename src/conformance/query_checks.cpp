#include <algorithm>

#include "artifacts/embedded.hpp"
#include "conformance/scenario.hpp"
#include "pactline/core/format.hpp"
#include "project/reading.hpp"

namespace pactline::core::conformance {
namespace {

/// `gives` is the rows, or FAILS for an error in the run, or REFUSED for one before it.
struct Case {
  std::string sql;
  std::string gives;
};

/// Runs cases over the tables of language.yaml.
class Examiner {
 public:
  explicit Examiner(Scenario& scenario) : s_(scenario) {
    for (const auto& table : cases().get("tables")->entries) {
      const auto columns =
          map_to_vector(table.value->get("columns")->entries, [](const yaml::Entry& column) {
            return fmt("{}: {{type: \"{}\", nullable: true}}", column.key, column.value->text);
          });
      s_.table(table.key, join(columns, ", "),
               join(map_to_vector(table.value->get("rows")->items, &yaml::Node::text), "\n"));
    }
  }

  static const yaml::Node& cases() {
    static const auto document = [] {
      Diagnostics ignored;
      return yaml::parse(std::make_shared<const SourceFile>("language.yaml",
                                                            std::string(embedded::language_cases)),
                         ignored);
    }();
    return *document;
  }

  /// With `may_refuse`, a query that the engine has not claimed must give its answer in the local
  /// engine.
  void examine(const std::vector<Case>& all, bool may_refuse) {
    Names failures;
    std::int64_t refused = 0;
    for (const auto& [query, gives] : all) {
      auto got = outcome(query, Pushdown::required);
      if (got == not_claimed && may_refuse) {
        ++refused;
        got = outcome(query, Pushdown::automatic);
      }
      if (got != gives)
        failures.push_back(fmt("{}\n  gave    {}\n  and not {}", query, got, gives));
    }
    if (!failures.empty()) throw Mismatch(join(failures, "\n"));
    s_.note = fmt("{} of {} in the engine", std::ssize(all) - refused, all.size());
  }

 private:
  static constexpr auto not_claimed = "a refusal, though every engine must claim this";

  std::string outcome(const std::string& query, Pushdown pushdown) try {
    return s_.answer(query, pushdown);
  } catch (const Error& error) {
    const auto& first =
        *std::ranges::find(error.diagnostics, Severity::error, &Diagnostic::severity);
    if (first.code == code::needs_fallback) return not_claimed;
    if (first.code.failure == Failure::invalid_project) return "REFUSED";
    return first.code.failure == Failure::execution ? "FAILS" : render(first);
  }

  Scenario& s_;
};

Check check_of(std::string category, std::string name, std::vector<Case> cases, bool may_refuse) {
  return {std::move(category), std::move(name),
          [cases = std::move(cases), may_refuse](Scenario& s) {
            Examiner(s).examine(cases, may_refuse);
          }};
}

/// Pactline's own checks are made of these, so no engine may refuse them.
Check basic(std::string category, std::vector<Case> cases) {
  return check_of(std::move(category), "what every engine must claim", std::move(cases), false);
}

Check further(std::string category, std::vector<Case> cases) {
  return check_of(std::move(category), "what it claims beyond that", std::move(cases), true);
}

Checks checks_of_values() {
  return {
      basic("nulls", {{"select nothing = 1 a, nothing is null b, not (nothing > 1) c, yes or "
                       "nothing = 1 d, yes and nothing = 1 e from v",
                       "null,true,null,true,null"},
                      {"select seven in (1, nothing) a, seven not in (1, nothing) b, seven in (7, "
                       "nothing) c from v",
                       "null,null,true"},
                      {"select nothing is distinct from 1 a, nothing is not distinct from nothing "
                       "b, coalesce(nothing, 3) c, nullif(seven, 7) d from v",
                       "true,true,3,null"},
                      {"select id from l order by id", "1; 2; 3; 3; null"},
                      {"select id from l order by id desc", "null; 3; 3; 2; 1"},
                      {"select id from l order by id nulls first", "null; 1; 2; 3; 3"}}),
      basic(
          "numbers",
          {{"select big > big::numeric(38,0) a, price = 9999999999999999.98 b, least < 0 c, rate = "
            "0.08250 d from v",
            "false,false,true,true"},
           {"select price::numeric(38,4) a, seven::numeric(5,2) b, trunc(rate, 2) = 0.08 c from v",
            "9999999999999999.9900,7.00,true"},
           {"select price::numeric(4,2) from v", "FAILS"},
           {"select price::text a, least::text b, yes::text c from v",
            "9999999999999999.99,-9223372036854775808,true"}}),
      further("numbers", {{"select big + 1 from v", "FAILS"},
                          {"select zero - least from v", "FAILS"},
                          {"select price + 0.01 from v", "10000000000000000.00"},
                          {"select -seven / 2 a, round(2.5) b from v", "-3,3"},
                          {"select seven / zero from v", "FAILS"}}),
      basic("times",
            {{"select day < date '2024-03-01' a, moment > timestamp '2024-02-29 13:00:00.249999' b "
              "from v",
              "true,true"},
             {"select max(day) a, min(moment) b from v", "2024-02-29,2024-02-29 13:00:00.250000"},
             {"select day::text a, moment::text b from v", "2024-02-29,2024-02-29 13:00:00.25"},
             {"select timestamptz '2024-01-01 01:00+02' x from v", "2023-12-31 23:00:00+00:00"}}),
      further("times", {{"select day + interval '1 year' from v", "2025-02-28 00:00:00"},
                        {"select extract(dow from day) = 4 from v", "true"},
                        {"select moment at time zone 'Asia/Kathmandu' from v",
                         "2024-02-29 07:15:00.250000+00:00"}})};
}

Checks checks_of_relations() {
  return {
      basic(
          "projection",
          {{"select name as n, id from l where id = 1", "b,1"},
           {"select case when id > 2 then 'many' when id > 1 then 'two' end c from l order by id",
            "null; two; many; many; null"},
           {"select distinct id from l order by id limit 2 offset 1", "2; 3"},
           {"select id from r union all select id from l where id = 2 order by 1",
            "1; 1; 2; 4; null"},
           {"select concat_ws('-', word, null, digits) a, length(word) b from v", "Straße-42,6"}}),
      basic("filtering",
            {{"select name from l where name = 'b'", "b"},
             {"select count(*) from l where name = 'b '", "0"},
             {"select count(*) from l where name = 'e'", "0"},
             {"select name from l where name > 'Z' order by name", "a; b; é"},
             {"select id from l where amount between 0.10 and 0.20 and not id = 1", "2"}}),
      further("filtering",
              {{"select name from l where name like 'b%'", "b"},
               {"select id from l where id not in (select id from r)", ""},
               {"select id from l where exists (select from r where r.id = l.id)", "1"}}),
      basic("joins",
            {{"select name, tag from l join r using (id) order by tag", "b,x; b,y"},
             {"select l.id, tag from l left join r on l.id = r.id and tag = 'x' order by 1",
              "1,x; 2,null; 3,null; 3,null; null,null"},
             {"select count(*) from l a join l b on a.name = b.name", "4"},
             {"select count(*) from l full join r on l.id = r.id", "8"}}),
      further("joins", {{"select tag, n from r, lateral (select count(*) n from l where l.id = "
                         "r.id) c order by tag",
                         "n,0; x,1; y,1; z,0"},
                        {"with recursive n as (select zero i from v union all select i + 1 from n "
                         "where i < 2) select i from n order by i",
                         "0; 1; 2"}}),
      basic("aggregation",
            {{"select count(*) a, count(id) b, count(distinct name) c, min(name) d, max(name) e "
              "from l",
              "5,4,4,B,é"},
             {"select name, count(*) n from l group by name order by name",
              "B,1; a,1; b,1; é,1; null,1"},
             {"select count(*) filter (where id = 3) a, max(amount) filter (where id < 3) b from l",
              "2,0.20"},
             {"select id from l group by id having count(*) > 1", "3"},
             {"select count(*) a, max(id) b from l where false", "0,null"}}),
      further("aggregation", {{"select sum(amount) a, sum(id) b from l", "7.80,9"},
                              {"select sum(wide) from v, r", "FAILS"},
                              {"select avg(id) from l", "2.250000000000"}}),
      basic("windows",
            {{"select tag, bool_or(tag = 'x') over (partition by id) b from r order by tag",
              "n,false; x,true; y,true; z,false"}}),
      further("windows",
              {{"select name, row_number() over (order by name desc) n from l order by n",
                "null,1; é,2; b,3; a,4; B,5"},
               {"select rank() over (order by id) a, dense_rank() over (order by id) b from l "
                "order by 1",
                "1,1; 2,2; 3,3; 3,3; 5,4"},
               {"select lag(tag) over (order by tag) p from r order by tag", "null; n; x; y"},
               {"select count(*) over (order by tag rows between 1 preceding and current row) n "
                "from r order by tag",
                "1; 2; 2; 2"}})};
}

std::vector<Case> queries_under(std::string_view key) {
  return map_to_vector(Examiner::cases().get(key)->items, [](const auto& item) {
    return Case{yaml::text_at(*item, "sql"), yaml::text_at(*item, "gives")};
  });
}

void pushes_a_step_down(Scenario& s) {
  s.table("t", "id: integer, name: string", "1,a\n2,a\n3,b");
  s.step("totals", "select name, count(*) as n from t where id > 1 group by name");
  s.load("out", "totals", {.write_mode = WriteMode::replace});
  s.profile.sql_pushdown = Pushdown::required;
  require(s.plan().summary().transfers.empty() && s.run().rows_transferred == 0,
          "no row leaves the database");
  require_equal(s.stored("out", "name: string, n: integer"), "a,1; b,1", "the table");
}

void filters_before_a_transfer(Scenario& s) {
  s.table("t", "id: integer, name: string", "1,a\n2,b\n3,c\n4,d");
  s.contract("f", "id: integer");
  s.file("f", "4");
  s.step("joined", "select name from t join f using (id) where name > 'c'");
  s.load("out", "joined", {.write_mode = WriteMode::replace});
  require(s.run().rows_transferred == 2,
          "one row of the file and one of the table enter the process");
  require_equal(s.stored("out", "name: string"), "d", "the table");
}

void fuses_steps(Scenario& s) {
  s.table("t", "id: integer", "1\n2\n3");
  s.step("first", "select id from t where id > 1");
  s.step("second", "select id from first where id < 3");
  s.load("out", "second", {.write_mode = WriteMode::replace});
  const auto report = s.run();
  const auto has_both = [](const StatementReport& statement) {
    return has_name(statement.steps, "first") && has_name(statement.steps, "second");
  };
  require(report.materializations == 0 && std::ranges::any_of(report.statements, has_both),
          "one statement runs both steps, and names them");
  require_equal(s.stored("out", "id: integer"), "2", "the table");
}

void keeps_a_shared_step(Scenario& s) {
  s.table("t", "id: integer", "1\n2\n3");
  s.step("shared", "select id from t where id > 1");
  s.step("pairs", "select a.id from shared a join shared b on a.id < b.id");
  s.load("out", "pairs", {.write_mode = WriteMode::replace});
  require(s.run().materializations == 1, "a step that is read twice is computed once");
  require_equal(s.stored("out", "id: integer"), "2", "the table");
}

}  // namespace

Checks query_checks() {
  const auto expressions =
      map_to_vector(Examiner::cases().get("expressions")->entries, [](const yaml::Entry& entry) {
        return Case{fmt("select {} as x from v", entry.key), entry.value->text};
      });
  Checks checks{
      check_of("language", "expressions", expressions, true),
      check_of("language", "queries", queries_under("queries"), true),
      check_of("language", "rarer queries", queries_under("queries_that_may_fall_back"), true),
      {"pushdown", "a step runs where its rows are", pushes_a_step_down},
      {"pushdown", "a filter runs before a transfer", filters_before_a_transfer},
      {"fusion", "steps share a statement", fuses_steps},
      {"fusion", "a shared step is kept", keeps_a_shared_step}};
  checks.append_range(checks_of_values());
  checks.append_range(checks_of_relations());
  return checks;
}

}  // namespace pactline::core::conformance
