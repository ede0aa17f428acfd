// docs/reference/functions.md is made here. PACTLINE_WRITE_DOCS=1 rewrites it.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "engines/builtin.hpp"
#include "pactline/core/format.hpp"
#include "plan/capabilities.hpp"
#include "sql/support.hpp"

namespace pactline::core {
namespace {

constexpr std::string_view introduction = R"(# Functions by engine

This page is generated from the dialects by `PACTLINE_WRITE_DOCS=1 ./dev test`.

"yes" runs inside the engine. Anything else runs in the local engine, with the same answer, and
`plan` says why. A cell that names types runs in the engine unless the first argument has one of
them. A literal argument, such as a pattern or a time zone, can also send a call to the local engine.
A profile can list any name on this page under `requires`.
)";

std::string describe_support(const std::string& name, const sql::Dialect& dialect) {
  std::map<Kind, bool> runs;  // By the kind of the first argument.
  each_sample_call(name, [&](const ir::ExprPtr& call, Kind first) {
    runs[first] |= !sql::find_unsupported(call, dialect);
    return true;
  });
  Names never;
  for (const auto& [kind, does] : runs) {
    if (!does) never.push_back(to_string(kind));
  }
  return never.size() == runs.size() ? "no" : never.empty() ? "yes" : "not " + join(never, ", ");
}

template <class Cell>
std::string row(const std::string& title, Cell cell) {
  const auto cells = map_to_vector(
      builtin_engines().named, [&](const EnginePtr& engine) { return cell(engine->dialect()); });
  return fmt("| {} | {} |\n", title, join(cells, " | "));
}

std::string header(const std::string& title) {
  return "\n" + row(title, [](const sql::Dialect& dialect) { return dialect.name(); }) +
         row("---", [](const sql::Dialect&) { return std::string("---"); });
}

std::string function_page() {
  auto page = std::string(introduction) + header("Capability");
  for (const auto& feature : sql::named_features(builtin_engines().local->dialect())) {
    page += row(fmt("`{}`", feature.first), [&](const sql::Dialect& dialect) {
      return std::string(has_capability(feature.first, dialect) == true ? "yes" : "no");
    });
  }
  page += header("Function");
  for (const auto& name : function_names()) {
    page += row(fmt("`{}`", replace_all(name, "|", "\\|")),
                [&](const sql::Dialect& dialect) { return describe_support(name, dialect); });
  }
  return page;
}

TEST(Docs, TheFunctionTableMatchesTheDialects) {
  const auto path = std::filesystem::path(PACTLINE_ROOT) / "docs/reference/functions.md";
  const auto page = function_page();
  if (std::getenv("PACTLINE_WRITE_DOCS") != nullptr) std::ofstream(path) << page;
  EXPECT_EQ(read_source(path, "functions.md")->text, page);
}

}  // namespace
}  // namespace pactline::core
