#include "support.hpp"

namespace pactline::tests {
namespace {

using namespace sql;

/// The table `t` has 1:a, 2:a and 3:b.
class Builder : public EachEngine {
 protected:
  Builder() { fill<Item>("t", {{1, "a"}, {2, "a"}, {3, "b"}}); }

  /// As in `1:a 2:b`.
  [[nodiscard]] std::string answer(const Query& query) const {
    Pipeline pipeline("builder");
    pipeline.extract<Item>("t", "t");
    std::string text;
    for (const auto& row : pipeline.fetch(profile, pipeline.sql<Pair>("answer", query)))
      text += (text.empty() ? "" : " ") + (row.id ? std::to_string(*row.id) : "null") + ":" +
              row.name.value_or("null");
    return text;
  }

  struct Pair {
    std::optional<std::int64_t> id;
    std::optional<std::string> name;
  };

  const RelationRef<Item> t{table("t")};
  const Expr id = t[&Item::id];
  const Expr name = t["name"];
};
INSTANTIATE_TEST_SUITE_P(On, Builder, engines());

TEST_P(Builder, FiltersSortsAndLimits) {
  EXPECT_EQ(
      answer(
          select(t.all()).from(t).where(id > 1).where(name == "a" || id == 3).order_by(id.desc())),
      "3:b 2:a");
  EXPECT_EQ(answer(select(id, name).from(t).order_by(id).limit(1).offset(1)), "2:a");
  EXPECT_EQ(answer(select(id, name).from(t).where(id.in({1, 3}) && !name.like("a%"))), "3:b");
  EXPECT_EQ(answer(select(id, name).from(t).where(id.in(std::vector<Expr>()))), "");
}

TEST_P(Builder, KeepsTheBracketsOfCpp) {
  EXPECT_EQ(
      answer(select(((id + 1) * (id - -1) - (id - 1)).alias("id"), name).from(t).where(id == 3)),
      "14:b");
}

TEST_P(Builder, GroupsRows) {
  const auto joined = string_agg(id.cast<std::string>(), "+", id.desc());
  EXPECT_EQ(answer(select(count().filter(id > 1).alias("id"), joined.alias("name"))
                       .from(t)
                       .group_by(name)
                       .having(sum(id) == 3 && count() > 1)),
            "1:2+1");
}

TEST_P(Builder, Joins) {
  const auto next = t.alias("next");
  EXPECT_EQ(
      answer(select(id, next["name"]).from(t.left_join(next, next["id"] == id + 1)).order_by(id)),
      "1:a 2:b 3:null");
}

TEST_P(Builder, HasWindows) {
  const auto running =
      sum(id).over(Window().partition_by(name).order_by(id).rows_between(unbounded, current_row));
  const auto before = lag(name).over(Window().order_by(id));
  EXPECT_EQ(
      answer(select(running.cast<int>().alias("id"), before.alias("name")).from(t).order_by(id)),
      "1:null 3:a 3:a");
}

TEST_P(Builder, WritesEachCteOnceAndInOrder) {
  const auto low = select(t.all()).from(t).where(id < 3).cte("low");
  const auto lowest = select(min(low["id"]).alias("id")).from(low).cte("lowest");
  EXPECT_EQ(answer(select(low.all()).from(low.join(lowest, low["id"] == lowest["id"]))), "1:a");
}

TEST_P(Builder, RecursesAndCombines) {
  const auto before = table("steps");
  const auto steps = select(id, name).from(t).where(id == 3).recursive_cte(
      "steps", select(before["id"] + 1, before["name"]).from(before).where(before["id"] < 5));
  EXPECT_EQ(
      answer(
          select(steps.all()).from(steps).except(select(t.all()).from(t)).order_by(column("id"))),
      "4:b 5:b");
}

TEST_P(Builder, HasSubqueriesAndCases) {
  const auto other = t.alias("other");
  const auto has_twin =
      exists(select(1).from(other).where(other["name"] == name && other["id"] != id));
  EXPECT_EQ(answer(select(id, when(has_twin, "twin").otherwise(null()).alias("name"))
                       .from(t)
                       .where(id > select(min(other["id"])).from(other))
                       .order_by(id)),
            "2:twin 3:null");
}

TEST_P(Builder, KeepsTextAsText) {
  const std::string text = R"(x'); drop table t; -- \ :p $1 ")";
  const auto odd = select(id, Expr(text).alias(text)).from(t).where(id == 1).alias(text);
  EXPECT_EQ(answer(select(odd["id"], odd[text].alias("name")).from(odd)), "1:" + text);
  EXPECT_THROW(std::ignore = id.op("= 1; --", id), Error);
  EXPECT_THROW(std::ignore = answer(select(id, call("lower(name) as name from t --")).from(t)),
               Error);
}

TEST_P(Builder, TakesTheParametersOfItsTransformation) {
  Pipeline pipeline("builder");
  pipeline.implement<Rename>().sql([](const RelationRef<Item>& items, const Expr& suffix) {
    return select(items["id"], items["name"].append(suffix).alias("name"))
        .from(items)
        .where(items["id"] == 3);
  });
  const auto renamed = pipeline.step("renamed", Rename{pipeline.extract<Item>("t", "t"), "'?"});
  EXPECT_EQ(pipeline.fetch(profile, renamed.result), (Items{{3, "b'?"}}));
}

TEST_P(Builder, TakesAColumnWithItsAliasAsAKey) {
  const auto shout = upper(name).alias("name");
  EXPECT_EQ(answer(select(count().alias("id"), shout)
                       .from(t)
                       .group_by(shout)
                       .order_by(shout.nulls_last().desc())),
            "1:B 2:A");
  EXPECT_EQ(answer(select(count().in(std::vector<Expr>()).cast<int>().alias("id"),
                          Expr("x").alias("name"))
                       .from(t)),
            "0:x");
}

TEST(Builders, RefuseWhatCouldOnlyBeASlip) {
  const auto t = table("t");
  const auto hiding = select(t.all()).from(t).where(t["id"] > 2).cte("T");
  const std::map<std::string, std::function<void()>> slips{
      {"would hide",
       [&] {
         std::ignore = select(count()).from(t).where(exists(select(1).from(hiding))).to_sql();
       }},
      {"`partition_by` is a value", [] { std::ignore = Window().partition_by("name"); }},
      {"`group_by` is a value", [&] { std::ignore = select(count()).from(t).group_by(1); }},
      {"`count_distinct` is a value", [] { count_distinct("name"); }},
      {"`max` is a value", [] { max("name"); }},
      {"`filter` cannot follow", [&] { std::ignore = (count() + sum(t["id"])).filter(true); }},
      {"`over` cannot follow", [&] { std::ignore = (t["id"] + lag(t["id"])).over({}); }},
      {"has a sort direction", [&] { t["id"].desc() + 1; }}};
  for (const auto& [says, slip] : slips) EXPECT_THAT(failure_of(slip), HasSubstr(says));
}

TEST(Builders, AreTypeCheckedOffline) {
  Pipeline pipeline("builder");
  pipeline.extract<Item>("t", "t");
  const auto t = table("t");
  pipeline.sql<Item>("mistyped", select(t["id"], (t["name"] + t["id"]).alias("name")).from(t));
  pipeline.sql<Item>("misspelt", select(t["id"], t["nmae"]).from(t));
  const auto found = pipeline.validate().diagnostics;
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(render(found[0]), HasSubstr("builder_test.cpp"));
  EXPECT_EQ(found[1].hint, "did you mean `name`?");
}

}  // namespace
}  // namespace pactline::tests
