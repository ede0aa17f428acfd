#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>

#include "pactline/conformance.hpp"
#include "pactline/core/text.hpp"

namespace {

namespace conformance = pactline::conformance;
namespace core = pactline::core;

constexpr int wrong_usage = 2;

void print(const conformance::Result& result) {
  std::cout << (result.failure.empty() ? "ok      " : "FAILED  ") << result.category << ": "
            << result.name << (result.note.empty() ? "" : " (" + result.note + ")") << '\n';
  if (!result.failure.empty())
    std::cout << "    " << core::replace_all(core::strip(result.failure), "\n", "\n    ") << '\n';
  std::cout.flush();
}

void add_options(CLI::App& app, conformance::Options& options) {
  app.add_option("url", options.database.url, "A scratch database")
      ->envname("PACTLINE_CONFORMANCE_URL")
      ->required();
  app.add_option("--library", options.database.library, "A shared library with the engine");
  app.add_option("--loose-text", options.loose_text, "A column type under which `a` equals `A`");
  app.add_option("--only", options.categories, "A category to run, in place of all")
      ->allow_extra_args(false);
  app.footer("Categories: " + core::join(conformance::categories(), ", "));
}

}  // namespace

int main(int argc, char** argv) try {
  conformance::Options options{.on_result = print};
  CLI::App app("Checks that an engine does all that it claims, and refuses the rest.");
  add_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_usage;
  }
  const auto results = conformance::run(options);
  const auto passed = std::ranges::count(results, "", &conformance::Result::failure);
  std::cout << passed << " passed, " << std::ssize(results) - passed << " failed.\n";
  return passed == std::ssize(results) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what();
  return wrong_usage;
}
