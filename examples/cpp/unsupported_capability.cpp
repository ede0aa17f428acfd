/// SQLite has no arrays. A profile that forbids fallbacks is refused before anything has changed.

#include "shop.hpp"

using namespace pactline;

struct NamePart {
  std::int64_t customer_id;
  std::optional<std::string> part;
};

int main() try {
  example::start_in("unsupported_capability");
  open_shop("sqlite:///shop.db");

  Pipeline pipeline("name-parts");
  pipeline.extract<Customer>("customers", "customers");
  const auto parts = pipeline.sql<NamePart>(
      "parts",
      "select customer_id, unnest(string_to_array(full_name, ' ')) as part from customers");
  pipeline.load("published", "parts", parts);

  Profile profile{
      .resources = {{"shop", {.url = "sqlite:///shop.db"}},
                    {"index", {.url = "sqlite:///index.db"}}},
      .assets = {{"customers", Table{.resource = "shop", .table = "customers"}},
                 {"parts",
                  Table{.resource = "index", .table = "parts", .write_mode = WriteMode::replace}}},
      .sql_pushdown = Pushdown::required};
  try {
    pipeline.run(profile);
    example::expect(false, "the run is refused");
  } catch (const Error& error) {
    std::cout << error.what();
    example::expect(error.diagnostics.front().code.failure == Failure::no_plan, "there is no plan");
    example::expect(!std::filesystem::exists("index.db"), "no database was opened");
  }

  profile.sql_pushdown = Pushdown::automatic;
  pipeline.run(profile);
  example::expect(example::read<NamePart>("sqlite:///index.db", "parts").size() == 6,
                  "the local engine takes the step where it may");
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
