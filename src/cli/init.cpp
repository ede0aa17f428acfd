#include "cli/init.hpp"

#include <array>
#include <fstream>

#include "base/diagnostic.hpp"
#include "base/format.hpp"
#include "project/load.hpp"

namespace pactline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view project = R"(name: customer-warehouse

# What the data must look like. A row that breaks a rule stops the run.
contracts:
  RawCustomer:
    columns:
      customer_id: {type: integer, gt: 0}
      first_name: string
      last_name: string
      email: {type: string, pattern: "@"}
    key: [customer_id]

# What happens to it. The SQL is PostgreSQL's, and gives the same answer on every engine.
pipeline:
  raw: {extract: customers_csv, contract: RawCustomer}
  normalized:
    sql: |
      select customer_id,
             trim(first_name) || ' ' || trim(last_name) as full_name,
             lower(trim(email)) as email
      from raw
  curated: {load: customers_table, from: normalized}

# Where it lives. Try `duckdb:///database/customers.duckdb`, or `postgresql://user@host/database`.
profiles:
  local:
    resources:
      warehouse: {url: "sqlite:///database/customers.db"}
    assets:
      customers_csv: {path: data/customers.csv}
      customers_table: {resource: warehouse, table: customers, write_mode: replace}
)";

constexpr std::string_view customers = R"(customer_id,first_name,last_name,email
1,Ada,Lovelace,ADA@EXAMPLE.COM
2,Grace,Hopper, grace@example.com
3,Alan,Turing,alan@example.com
)";

struct StarterFile {
  std::string_view name;
  std::string_view text;
};

}  // namespace

Names write_starter_project(const fs::path& folder) {
  constexpr std::array files{StarterFile{project_file_name, project},
                             StarterFile{"data/customers.csv", customers}};
  std::error_code error;
  for (const auto& file : files) {
    if (!fs::exists(folder / file.name, error)) continue;
    fail(code::wrong_usage, {},
         fmt("{} exists already", (folder / file.name).lexically_normal().string()),
         "name a new folder: `pactline init DIR`");
  }
  for (const auto& file : files) {
    const auto path = folder / file.name;
    fs::create_directories(path.parent_path(), error);
    if (!(std::ofstream(path, std::ios::noreplace) << file.text << std::flush)) {
      fail(code::missing_file, {}, "cannot write " + path.lexically_normal().string(),
           "choose a folder that you can write to");
    }
  }
  return names_of(files);
}

}  // namespace pactline::cli
