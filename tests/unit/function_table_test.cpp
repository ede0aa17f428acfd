// docs/functions.md is made here. PACTLINE_WRITE_DOCS=1 rewrites it.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include "base/format.hpp"
#include "engines/builtin.hpp"
#include "ir/build.hpp"
#include "ir/catalog.hpp"
#include "sql/support.hpp"

namespace pactline {
namespace {

constexpr std::string_view introduction = R"(# Functions by engine

This page is generated from the dialects by `PACTLINE_WRITE_DOCS=1 ./dev test`.

"yes" runs inside the engine. Anything else runs in the local engine, with the same answer, and
`plan` says why. A cell that names types runs in the engine unless the first argument has one of
them. A literal argument, such as a pattern or a time zone, can also send a call to the local engine.
A profile can list any name on this page under `requires`.
)";

/// Columns of each kind, and literals that the functions with a unit, a format or a zone accept.
ir::Exprs sample_arguments() {
  ir::Exprs samples;
  for (const Kind kind : scalar_kinds()) {
    const Type type = kind == Kind::decimal ? Type::decimal(9, 2) : kind;
    samples.push_back(ir::ref(ir::new_column("c", type, true)));
  }
  samples.push_back(ir::ref(ir::new_column("c", Type::array_of(Kind::integer), true)));
  samples.push_back(ir::integer(1));
  for (const auto* text : {"day", "YYYY", "UTC"}) samples.push_back(ir::text(text));
  return samples;
}

/// The calls of up to three sample arguments that the function's type rule accepts.
ir::Exprs sample_calls(ir::Fn function) {
  const auto samples = sample_arguments();
  ir::Exprs calls;
  const auto keep = [&](const ir::Exprs& args) {
    Diagnostics().attempt([&] { calls.push_back(ir::call(function, args)); });
  };
  for (const auto& first : samples) {
    keep({first});
    for (const auto& second : samples) {
      keep({first, second});
      for (const auto& third : samples) keep({first, second, third});
    }
  }
  return calls;
}

std::string support_of(ir::Fn function, const ir::Exprs& calls, const sql::Dialect& dialect) {
  if (!dialect.spellings().claims(function)) return "no";
  std::set<std::string> refused;
  std::set<std::string> kept;
  for (const auto& expr : calls) {
    const auto* call = std::get_if<ir::Call>(&expr->node);
    if (call == nullptr || call->args.empty()) continue;
    auto& kinds = sql::find_unsupported(expr, dialect) ? refused : kept;
    kinds.insert(std::string(to_string(call->args.front()->type.kind)));
  }
  Names never;
  std::ranges::set_difference(refused, kept, std::back_inserter(never));
  return never.empty() ? "yes" : "not " + join(never, ", ");
}

template <class Cell>
std::string row(const std::string& title, Cell cell) {
  const auto cells = map_to_vector(builtin_engines().named,
                                   [&](const Engine* engine) { return cell(engine->dialect()); });
  return fmt("| {} | {} |\n", title, join(cells, " | "));
}

std::string header(const std::string& title) {
  return "\n" + row(title, [](const sql::Dialect& dialect) { return dialect.name(); }) +
         row("---", [](const sql::Dialect&) { return std::string("---"); });
}

std::string function_page() {
  std::string capabilities = header("Capability");
  std::string functions = header("Function");
  const auto names = sql::named_capabilities(builtin_engines().local->dialect());
  for (const auto& entry : names) {
    const auto& name = entry.first;
    const auto title = fmt("`{}`", replace_all(name, "|", "\\|"));
    if (const auto* function = ir::catalog().find(name)) {
      const auto calls = sample_calls(function->id);
      functions += row(title, [&](const sql::Dialect& dialect) {
        return support_of(function->id, calls, dialect);
      });
    } else {
      capabilities += row(title, [&](const sql::Dialect& dialect) {
        return std::string(sql::named_capabilities(dialect).at(name) ? "yes" : "no");
      });
    }
  }
  return std::string(introduction) + capabilities + functions;
}

TEST(Docs, TheFunctionTableMatchesTheDialects) {
  const auto path = std::filesystem::path(PACTLINE_ROOT) / "docs/functions.md";
  const auto page = function_page();
  if (std::getenv("PACTLINE_WRITE_DOCS") != nullptr) std::ofstream(path) << page;
  EXPECT_EQ(read_source(path, "functions.md")->text, page);
}

}  // namespace
}  // namespace pactline
