#include <duckdb.h>

#include "pactline/arrow_abi.h"
#include "support.hpp"

namespace pactline::tests {
namespace {

void rename_natively(Reader<Item>& items, const std::string& suffix, Writer<Item>& result) {
  for (const auto& item : items) result.write({item.id, item.name + suffix + " in C++"});
}

/// The table `in`, through Rename, into the table `out`, which has 7:old.
class Native : public EachEngine {
 protected:
  Native() {
    fill<Item>("in", {{1, "a"}, {2, "b"}});
    fill<Item>("out", old);
    pipeline.load("out", "out",
                  pipeline.step("renamed", Rename{pipeline.extract<Item>("in", "in")}).result);
  }

  const Items old{{7, "old"}};
  Pipeline pipeline{"native"};
};
INSTANTIATE_TEST_SUITE_P(On, Native, engines());

TEST_P(Native, GivesWayToSql) {
  pipeline.implement<Rename>()
      .native(rename_natively)
      .sql("select id, name || :suffix as name from items");
  EXPECT_TRUE(pipeline.plan(profile).summary().fallbacks.empty());
  EXPECT_EQ(pipeline.run(profile).rows_transferred, 0);
  EXPECT_EQ(stored("out"), (Items{{1, "a!"}, {2, "b!"}}));

  profile.sql_pushdown = Pushdown::disabled;
  EXPECT_TRUE(pipeline.plan(profile).summary().fallbacks.at(0).is_native);
  pipeline.run(profile);
  EXPECT_EQ(stored("out"), (Items{{1, "a! in C++"}, {2, "b! in C++"}}));
}

TEST_P(Native, IsRefusedWherePushdownIsRequired) {
  pipeline.implement<Rename>().native(rename_natively);
  profile.sql_pushdown = Pushdown::required;
  EXPECT_EQ(thrown_by([&] { pipeline.run(profile); }).diagnostics.front().code.failure,
            Failure::no_plan);
}

TEST_P(Native, GivesWayToRawSqlOnlyWhereThatIsAllowed) {
  pipeline.implement<Rename>()
      .native(rename_natively)
      .raw_sql(GetParam(), "select id, 'raw' as name from items where id = 1");
  EXPECT_TRUE(pipeline.plan(profile).summary().fallbacks.at(0).is_native);
  profile.allow_raw_sql = true;
  pipeline.run(profile);
  EXPECT_EQ(stored("out"), (Items{{1, "raw"}}));
}

TEST_P(Native, HasItsResultChecked) {
  pipeline.implement<Rename>().native(
      [](auto& /*items*/, const auto& /*suffix*/, Writer<Item>& result) {
        result.write_all(Items{{0, "a"}, {1, "b"}, {1, "c"}});
      });
  const auto text = failure_of([&] { pipeline.run(profile); });
  EXPECT_THAT(text, HasSubstr("id.gt (1 row)"));
  EXPECT_THAT(text, HasSubstr("key (2 rows)"));
  EXPECT_EQ(stored("out"), old);
}

struct Unchecked {
  std::int64_t id;
  std::string name;
};

TEST_P(Native, NeverSeesAnInvalidRow) {
  fill<Unchecked>("other", {{-1, "a"}});
  profile.assets["in"] = profile.assets["other"];
  bool was_called = false;
  pipeline.implement<Rename>().native([&](auto&, const auto&, auto&) { was_called = true; });
  EXPECT_THAT(failure_of([&] { pipeline.run(profile); }), HasSubstr("id.gt"));
  EXPECT_FALSE(was_called);
}

TEST_P(Native, FailsTheRunByThrowing) {
  pipeline.implement<Rename>().native(
      [](auto& /*items*/, const auto& /*suffix*/, Writer<Item>& result) {
        result.write({1, "half"});
        throw std::domain_error("out of names");
      });
  const auto error = thrown_by<RunError>([&] { pipeline.run(profile); });
  EXPECT_THAT(error.what(), HasSubstr("out of names"));
  EXPECT_THAT(error.what(), HasSubstr("Nothing was published"));
  EXPECT_THROW(std::rethrow_exception(error.diagnostics.front().cause), std::domain_error);
  EXPECT_EQ(stored("out"), old);
}

TEST_P(Native, PublishesNothingAfterAStopThatItIgnored) {
  std::stop_source stop;
  pipeline.implement<Rename>().native([&](auto&, const auto&, auto&, const std::stop_token& token) {
    stop.request_stop();
    EXPECT_TRUE(token.stop_requested());
  });
  EXPECT_EQ(
      thrown_by<RunError>([&] { pipeline.run(profile, {.stop = stop.get_token()}); }).report.status,
      Status::cancelled);
  EXPECT_EQ(stored("out"), old);
}

TEST_P(Native, ReadsABatchAtATime) {
  Items many;
  for (int id = 1; id <= 10'000; ++id) many.push_back({id, std::to_string(id)});
  fill("in", many);
  std::size_t largest = 0;
  pipeline.implement<Rename>().native(
      [&](Reader<Item>& items, const auto& /*suffix*/, Writer<Item>& result) {
        for (auto rows = items.next_batch(); !rows.empty(); rows = items.next_batch()) {
          largest = std::max(largest, rows.size());
          result.write_all(rows);
        }
      });
  pipeline.run(profile);
  EXPECT_LE(largest, 2048);
  EXPECT_EQ(stored("out"), many);
}

TEST_P(Native, LosesNoRowBetweenWaysOfReading) {
  pipeline.implement<Rename>().native(
      [](Reader<Item>& items, const auto& /*suffix*/, Writer<Item>& result) {
        result.write(*items.begin());
        ++items.begin();
        ArrowArrayStream rest{};
        items.to_arrow(&rest);
        result.write_arrow(&rest);
        EXPECT_TRUE(items.next_batch().empty());
      });
  pipeline.run(profile);
  EXPECT_EQ(stored("out"), (Items{{1, "a"}, {2, "b"}}));
}

TEST_P(Native, TakesTheLaterOfTwoQueries) {
  pipeline.implement<Rename>()
      .sql(&Rename::result, "select * from items")
      .sql("select * from items where id = 2");
  pipeline.run(profile);
  EXPECT_EQ(stored("out"), (Items{{2, "b"}}));
}

TEST_F(Database, AFunctionStandsInForSqlThatTheEngineLacks) {
  fill<Item>("in", {{1, "a"}});
  Pipeline pipeline("fallback");
  pipeline.implement<Rename>()
      .sql("select id, unnest(array[name]) || :suffix as name from items")
      .native(rename_natively);
  const auto renamed = pipeline.step("renamed", Rename{pipeline.extract<Item>("in", "in")});
  place("out");
  pipeline.load("out", "out", renamed.result);
  EXPECT_THAT(render(pipeline.plan(profile).summary()), HasSubstr("native"));
  pipeline.run(profile);
  EXPECT_EQ(stored("out"), (Items{{1, "a! in C++"}}));
}

struct Partition {
  Output<Item> even{};
  Input<Item> items;
  Output<Item> odd{};
};

TEST_F(Database, AFunctionWithTwoOutputsRunsOnce) {
  const Memory<Item> even;
  const Memory<Item> odd;
  profile.assets = {{"in", Memory<Item>({{1, "a"}, {2, "b"}})}, {"even", even}, {"odd", odd}};
  int calls = 0;
  Pipeline pipeline("partition");
  pipeline.implement<Partition>().native(
      [&](Writer<Item>& evens, Reader<Item>& items, Writer<Item>& odds) {
        ++calls;
        for (const auto& item : items) (item.id % 2 == 0 ? evens : odds).write(item);
      });
  const auto parts = pipeline.step("parts", Partition{.items = pipeline.extract<Item>("in", "in")});
  pipeline.load("even", "even", parts.even);
  pipeline.load("odd", "odd", parts.odd);
  pipeline.run(profile);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(even.rows(), (Items{{2, "b"}}));
  EXPECT_EQ(odd.rows(), (Items{{1, "a"}}));
}

/// DuckDB's own Arrow code, as the other side of a stream.
class Duck {
 public:
  Duck() {
    duckdb_open(nullptr, &database_);
    duckdb_connect(database_, &connection_);
  }
  Duck(const Duck&) = delete;
  Duck& operator=(const Duck&) = delete;
  ~Duck() {
    duckdb_destroy_arrow(&result_);
    duckdb_disconnect(&connection_);
    duckdb_close(&database_);
  }

  void add_table(const char* name, ArrowArrayStream* rows) {
    ASSERT_EQ(duckdb_arrow_scan(connection_, name, reinterpret_cast<duckdb_arrow_stream>(rows)),
              DuckDBSuccess);
  }

  void query(const char* text, ArrowArrayStream* out) {
    duckdb_destroy_arrow(&result_);
    if (duckdb_query_arrow(connection_, text, &result_) != DuckDBSuccess)
      throw std::runtime_error(duckdb_query_arrow_error(result_));
    *out = {.get_schema = get_schema,
            .get_next = get_next,
            .get_last_error = [](ArrowArrayStream*) { return "DuckDB failed"; },
            .release = [](ArrowArrayStream* stream) { stream->release = nullptr; },
            .private_data = result_};
  }

 private:
  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    return duckdb_query_arrow_schema(static_cast<duckdb_arrow>(stream->private_data),
                                     reinterpret_cast<duckdb_arrow_schema*>(&out));
  }
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    *out = {};
    return duckdb_query_arrow_array(static_cast<duckdb_arrow>(stream->private_data),
                                    reinterpret_cast<duckdb_arrow_array*>(&out));
  }

  duckdb_database database_ = nullptr;
  duckdb_connection connection_ = nullptr;
  duckdb_arrow result_ = nullptr;
};

struct Reading {
  std::int64_t id;
  std::optional<Decimal<20, 3>> amount;
  bool flag;
  Date day;
  Instant at;
  std::vector<std::string> tags;

  bool operator==(const Reading&) const = default;
};

struct Shift {
  Input<Reading> readings;
  Output<Reading> result{};
};

TEST_F(Database, ArrowStreamsCrossToAnotherLibraryAndBack) {
  using namespace std::chrono;
  const Instant noon = sys_days(2024y / 2 / 29) + 12h;
  const Memory<Reading> out;
  profile.assets = {{"in", Memory<Reading>({{1, "-0.001", true, 2024y / 2 / 29, noon, {"é", ""}},
                                            {2, {}, false, 1y / 1 / 1, noon, {}}})},
                    {"out", out}};
  Pipeline pipeline("arrow");
  pipeline.implement<Shift>().native([](Reader<Reading>& readings, Writer<Reading>& result) {
    Duck duck;
    ArrowArrayStream given{};
    ArrowArrayStream made{};
    readings.to_arrow(&given);
    duck.add_table("t", &given);
    duck.query(
        R"(select list_append(tags, 'x') as tags, id::tinyint as id, amount * 2 as amount, not flag as flag, "day" + 1 as "day", "at" + interval 1 hour as "at" from t order by id)",
        &made);
    result.write_arrow(&made);
    if (given.release != nullptr) given.release(&given);
  });
  pipeline.load("out", "out",
                pipeline.step("shifted", Shift{pipeline.extract<Reading>("in", "in")}).result);
  pipeline.run(profile);
  EXPECT_EQ(out.rows(),
            (std::vector<Reading>{{1, "-0.002", false, 2024y / 3 / 1, noon + 1h, {"é", "", "x"}},
                                  {2, {}, true, 1y / 1 / 2, noon + 1h, {"x"}}}));
}

TEST_F(Database, AnArrowSourceIsHeldToItsContract) {
  Duck duck;
  const auto fetch = [&](const char* query) {
    profile.assets["in"] = arrow_source([&](ArrowArrayStream* out) { duck.query(query, out); });
    Pipeline pipeline("arrow");
    return pipeline.fetch(profile, pipeline.extract<Item>("in", "in"));
  };
  EXPECT_EQ(fetch("select 'b'::enum('a', 'b') as name, 5::ubigint as id, 0 as more"),
            (Items{{5, "b"}}));
  EXPECT_EQ(fetch("select range + 1 as id, 'a' as name from range(5000)").size(), 5000);
  EXPECT_THAT(failure_of([&] { fetch("select 1.5 as id, 'a' as name"); }), HasSubstr("id.type"));
  EXPECT_THAT(failure_of([&] { fetch("select 1 as id, null::text as name"); }),
              HasSubstr("name.not_null"));
  EXPECT_THAT(failure_of([&] { fetch("select 1 as id, 2 as name"); }), HasSubstr("`name`"));
  EXPECT_THAT(failure_of([&] { fetch("select 1 as id"); }), HasSubstr("`name`"));
  EXPECT_THAT(failure_of([&] { fetch("select nothing"); }), HasSubstr("PMEXEC111"));
}

}  // namespace
}  // namespace pactline::tests

// DuckDB's `duckdb_arrow_scan` asks a stream for its schema, and never releases what it gets.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:duckdb_arrow_scan\nleak:arrow_array_stream_wrapper\n";
}
