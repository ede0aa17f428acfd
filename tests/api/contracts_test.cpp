#include <fstream>

#include "support.hpp"

namespace pactline::tests {
namespace {

using namespace std::chrono;
using Money = Decimal<18, 2>;

TEST(Decimals, AreExact) {
  EXPECT_EQ((Money("0.10") + Money("0.20")).to_string(), "0.30");
  EXPECT_EQ((Money("19.99") * Decimal<5, 4>("0.0825")).to_string(), "1.649175");
  EXPECT_EQ((Money("1") - Decimal<4, 3>("0.001")).to_string(), "0.999");
  EXPECT_EQ((3 * Money("-0.05")).to_string(), "-0.15");
  EXPECT_TRUE(Money("1.50") == (Decimal<2, 1>("1.5")));
  EXPECT_TRUE(Money("0.99") < 1);
  EXPECT_EQ(testing::PrintToString(Money("0.99") + 1), "1.99");
  static_assert(!std::is_constructible_v<Money, char> && !std::is_constructible_v<Money, bool>);
}

TEST(Decimals, RoundOnlyWhenAsked) {
  EXPECT_THROW(Money("1.005"), ValueError);
  EXPECT_THROW(Money(Decimal<9, 3>("1.005")), ValueError);
  EXPECT_EQ((Decimal<9, 3>("-1.005").rounded<18, 2>().to_string()), "-1.01");
  EXPECT_EQ((Money("2").divided_by<18, 2>(3).to_string()), "0.67");
}

TEST(Decimals, ThrowWhereThereIsNoAnswer) {
  Decimal<2, 0> most = 99;
  EXPECT_THROW(most += 1, ValueError);
  EXPECT_THROW((Decimal<2, 0>(100)), ValueError);
  EXPECT_THROW(Money("12 euros"), ValueError);
  EXPECT_THROW((std::ignore = Money("1").divided_by<18, 2>(0)), ValueError);
  const Decimal<38, 0> wide(std::string(38, '9'));
  EXPECT_THROW(wide + wide, ValueError);
}

struct Everything {
  std::int64_t id;
  std::int16_t small;
  bool flag;
  double real;
  Decimal<38, 9> wide;
  std::string text;
  OneOf<"a", "b"> word;
  Date day;
  sys_days same_day;
  Time time;
  Timestamp local;
  Instant instant;
  sys_seconds whole_seconds;
  minutes wait;
  Interval interval;
  Uuid uuid;
  Json json;
  Bytes bytes;
  std::vector<std::optional<std::int64_t>> list;
  std::optional<Money> maybe;

  [[nodiscard]] auto tied() const {
    return std::tuple(id, small, flag, real, wide, text, word, day, same_day, time.to_duration(),
                      local, instant, whole_seconds, wait, interval, uuid, json.text, bytes, list,
                      maybe);
  }
};

Everything specimen() {
  const auto day = 2024y / 2 / 29;
  return {1,
          -32768,
          true,
          0.1,
          "-99999999999999999999999999999.999999999",
          "it's 🦆",
          "b",
          day,
          day,
          Time(23h + 1us),
          local_days(day) + 2h + 1us,
          sys_days(1969y / 12 / 31) + 1us,
          sys_days(day) + 5s,
          -90min,
          {14, -3, 7},
          {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
          {R"({"a": [1, null]})"},
          {std::byte{0}, std::byte{255}},
          {1, std::nullopt},
          std::nullopt};
}

class Contracts : public EachEngine {};
INSTANTIATE_TEST_SUITE_P(On, Contracts, engines());

TEST_P(Contracts, KeepEachTypeOfMember) {
  fill<Everything>("all", {specimen()});
  EXPECT_TRUE(stored<Everything>("all").at(0).tied() == specimen().tied());
}

struct Small {
  std::int8_t id;
};

TEST_P(Contracts, HoldAValueToItsMembersRange) {
  fill<Item>("items", {{1, "a"}, {300, "b"}});
  EXPECT_THAT(failure_of([&] { std::ignore = stored<Small>("items"); }),
              HasSubstr("id.le (1 row)"));
}

struct Strict {
  std::int64_t id;
  std::string code;
  std::optional<Money> price;
  Date day;

  static void rules(Rules<Strict>& r) {
    r.key(&Strict::id).check("cheap", "price < 100");
    r[&Strict::id].values({1, 2, 3, 4, 5, 6, 7, 8});
    r[&Strict::code].pattern("^[A-Z]").min_length(2).max_length(3);
    r[&Strict::price].ge("0.01");
    r[&Strict::day].lt(2030y / 1 / 1);
  }
};

TEST_F(Database, EachRuleIsChecked) {
  const auto day = 2024y / 1 / 1;
  const std::vector<Strict> rows{{9, "AB", {}, day},
                                 {1, "ab", {}, day},
                                 {2, "A", {}, day},
                                 {3, "ABCD", {}, day},
                                 {4, "AB", 0, day},
                                 {5, "AB", 100, day},
                                 {6, "AB", {}, 2030y / 1 / 1},
                                 {7, "AB", {}, 2023y / 2 / 30},
                                 {8, "AB", 5, day}};
  const Memory<Strict> out;
  profile.assets = {{"in", Memory(rows)}, {"out", out}};
  Pipeline pipeline("strict");
  pipeline.load("out", "out",
                pipeline.extract<Strict>("in", "in", {.on_invalid = OnInvalid::reject}));
  std::map<std::int64_t, std::string> broken;
  pipeline.run(profile, {.on_invalid_row = [&](const InvalidRow& row) {
                 broken[row.line] = row.rules.at(0);
               }});
  EXPECT_EQ(broken, (decltype(broken){{1, "id.values"},
                                      {2, "code.pattern"},
                                      {3, "code.min_length"},
                                      {4, "code.max_length"},
                                      {5, "price.ge"},
                                      {6, "cheap"},
                                      {7, "day.lt"},
                                      {8, "day.type"}}));
  EXPECT_EQ(out.rows().size(), 1);
}

struct Fine {
  sys_time<nanoseconds> at;
};
struct Coarse {
  sys_seconds at;
};

TEST_F(Database, NoTimeIsRounded) {
  EXPECT_THAT(failure_of([&] { fill<Fine>("t", {{sys_time<nanoseconds>(1ns)}}); }),
              HasSubstr("at.type"));
  fill<Fine>("t", {{sys_time<nanoseconds>(1ms)}});
  EXPECT_THAT(failure_of([&] { std::ignore = stored<Coarse>("t"); }), HasSubstr("`at`"));
}

TEST_F(Database, TextThatNoEngineCanHoldBreaksTheContract) {
  for (const auto& name : {std::string("a\0b", 3), std::string("\xff")})
    EXPECT_THAT(failure_of([&] { fill<Item>("t", {{1, name}}); }), HasSubstr("name.type"));
}

struct Account {
  std::int64_t id;
  std::string name;

  static void rules(Rules<Account>& r) {
    r[&Account::id].gt(0);
    r.validator("palindrome", [](const Account& account) {
      if (account.name == "boom") throw std::out_of_range("no such bank");
      return std::equal(account.name.begin(), account.name.end(), account.name.rbegin());
    });
  }
};

TEST_P(Contracts, RunValidatorsOnTables) {
  fill<Item>("in", {{1, "otto"}, {2, "ada!"}});
  place("out");
  Pipeline pipeline("accounts");
  pipeline.load("out", "out",
                pipeline.extract<Account>("in", "in", {.on_invalid = OnInvalid::reject}));
  EXPECT_THAT(pipeline.plan(profile).summary().fallbacks.at(0).reason, HasSubstr("palindrome"));
  EXPECT_EQ(pipeline.run(profile).nodes.front().invalid, 1);
  EXPECT_EQ(stored("out"), (Items{{1, "otto"}}));

  profile.sql_pushdown = Pushdown::required;
  EXPECT_EQ(thrown_by([&] { pipeline.run(profile); }).diagnostics.front().code.failure,
            Failure::no_plan);
}

TEST_P(Contracts, RunValidatorsOnAStepsResult) {
  fill<Item>("in", {{1, "otto"}});
  fill<Item>("out", {{7, "old"}});
  Pipeline pipeline("accounts");
  pipeline.extract<Item>("given", "in");
  pipeline.load("out", "out",
                pipeline.sql<Account>("changed", "select id, name || '!' as name from given"));
  EXPECT_THAT(failure_of([&] { pipeline.run(profile); }), HasSubstr("must pass `palindrome`"));
  EXPECT_EQ(stored("out"), (Items{{7, "old"}}));
}

TEST_F(Database, AValidatorThatThrowsFailsTheRun) {
  std::ofstream(folder.path() / "in.csv") << "id,name\n1,boom\n";
  profile.assets["in"] = File{.path = "in.csv"};
  place("out");
  Pipeline pipeline("accounts");
  pipeline.load("out", "out",
                pipeline.extract<Account>("in", "in", {.on_invalid = OnInvalid::reject}));
  const auto failure = thrown_by([&] { pipeline.run(profile); }).diagnostics.front();
  EXPECT_EQ(failure.code.id, "PMEXEC111");
  EXPECT_THROW(std::rethrow_exception(failure.cause), std::out_of_range);
}

TEST_F(Database, ForeignKeysAttachThroughMembers) {
  const Memory<Small> out;
  profile.assets = {
      {"items", Memory<Item>({{1, "a"}})}, {"in", Memory<Small>({{1}, {2}})}, {"out", out}};
  Pipeline pipeline("children");
  const auto items = pipeline.extract<Item>("items", "items");
  pipeline.load("out", "out",
                pipeline.extract<Small>("in", "in",
                                        {.on_invalid = OnInvalid::reject,
                                         .references = {foreign_key(items, &Small::id)}}));
  pipeline.run(profile);
  ASSERT_EQ(out.rows().size(), 1);
  EXPECT_EQ(out.rows()[0].id, 1);
}

struct Repeats {
  std::string email;
  static void rules(Rules<Repeats>& r) { r[&Repeats::email].pattern("@").pattern("com$"); }
};
struct TooWide {
  std::uint8_t id;
  static void rules(Rules<TooWide>& r) { r[&TooWide::id].le(1000); }
};

TEST(Structs, LoseNoRule) {
  Pipeline pipeline("rules");
  pipeline.extract<Repeats>("a", "a");
  pipeline.extract<TooWide>("b", "b");
  EXPECT_THAT(core::map_to_vector(pipeline.validate().diagnostics, &Diagnostic::message),
              ElementsAre("Repeats gives `pattern` twice", "`id` cannot hold 1000"));
}

template <class T>
struct List {
  std::vector<T> values;
};

TEST_F(Database, NoElementOfAnArrayChanges) {
  EXPECT_THAT(failure_of([&] { fill<List<sys_days>>("t", {{{sys_days::max()}}}); }),
              HasSubstr("values.type"));
  EXPECT_THAT(failure_of([&] { fill<List<std::string>>("t", {{{"\xff"}}}); }),
              HasSubstr("values.type"));
  profile.assets["t"] = Memory(std::vector<List<std::int64_t>>{{{9007199254740993}}});
  EXPECT_THAT(failure_of([&] {
                Pipeline pipeline("floats");
                std::ignore = pipeline.fetch(profile, pipeline.extract<List<double>>("t", "t"));
              }),
              HasSubstr("more digits than a float keeps"));
}

namespace other {
struct Item {
  std::string id;
};
}  // namespace other

TEST(Structs, OfOneNameAreNotConfused) {
  Pipeline pipeline("twins");
  pipeline.extract<Item>("a", "a");
  pipeline.extract<other::Item>("b", "b");
  EXPECT_THAT(failure_of([&] { pipeline.validate().throw_if_invalid(); }), HasSubstr("`Item`"));
}

}  // namespace
}  // namespace pactline::tests
