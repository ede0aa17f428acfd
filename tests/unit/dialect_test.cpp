#include <gtest/gtest.h>

#include "engines/builtin.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "sql/statements.hpp"
#include "sql/support.hpp"

namespace pactline {
namespace {

using ir::Fn;

/// Functions that only lowerings make, and never with arguments of any type.
bool is_internal(Fn id) {
  return id == Fn::grouping || id == Fn::only_value || id == Fn::root_of_ratio;
}

/// Each call that the type rules accept, over columns of one kind with integers or strings after.
ir::Exprs every_call() {
  ir::Exprs calls;
  const auto keep = [&](const auto& build) {
    Diagnostics().attempt([&] { calls.push_back(build()); });
  };
  const auto type_of = [](Kind kind) { return kind == Kind::decimal ? Type::decimal(9, 2) : kind; };
  for (const Kind kind : scalar_kinds()) {
    const auto column = ir::ref(ir::new_column("c", type_of(kind), true));
    for (const Kind to : scalar_kinds()) keep([&] { return ir::cast(column, type_of(to)); });
    const ir::Exprs others{column, ir::integer(1), ir::text("a")};
    for (const auto& [id, function] : ir::catalog().all()) {
      if (id == Fn::cast || is_internal(id)) continue;
      keep([&] { return ir::call(id, {column}); });
      for (const auto& second : others) {
        keep([&] { return ir::call(id, {column, second}); });
        for (const auto& third : others)
          keep([&] { return ir::call(id, {column, second, third}); });
      }
    }
  }
  return calls;
}

TEST(Dialects, TheLocalEngineCoversTheLanguage) {
  const auto calls = every_call();
  EXPECT_GT(calls.size(), 400);
  for (const auto& call : calls)
    EXPECT_EQ(sql::find_unsupported(call, builtin_engines().local->dialect()), std::nullopt);
}

TEST(Dialects, MapEveryTypeAndExplainEachLoss) {
  for (const auto* engine : builtin_engines().named) {
    for (const Kind kind : scalar_kinds()) {
      const auto mapping =
          engine->dialect().map_type(*parse_type(to_string(kind)), DecimalStorage::numeric);
      EXPECT_NE(mapping.fidelity, sql::Fidelity::unsupported);
      EXPECT_EQ(mapping.note.empty(), mapping.fidelity == sql::Fidelity::exact);
    }
  }
}

TEST(Printer, IndentsAroundLiteralsAndNotInThem) {
  const auto& dialect = builtin_engines().local->dialect();
  const sql::Catalog catalog;
  const auto inner =
      ir::project(ir::make_rel(ir::OneRow{}, {}), {{"a\"b", ir::text("it's\nhere")}});
  EXPECT_EQ(sql::Statements(dialect, catalog).select(ir::named("step", "s", inner)).text,
            "WITH \"step\" AS (\n  SELECT 'it''s\nhere' AS \"a\"\"b\"\n)\nSELECT "
            "\"s\".\"a\"\"b\"\nFROM \"step\" AS \"s\"");
}

}  // namespace
}  // namespace pactline
