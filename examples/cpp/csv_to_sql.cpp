/// Reads customers from a CSV file, normalizes them, and publishes them to SQLite.

#include <fstream>

#include "example.hpp"

using namespace pactline;

struct RawCustomer {
  std::int64_t customer_id;
  std::string first_name;
  std::string last_name;
  std::string email;

  static void rules(Rules<RawCustomer>& r) { r[&RawCustomer::customer_id].gt(0); }
};

struct Customer {
  std::int64_t customer_id;
  std::string full_name;
  std::string email;

  static void rules(Rules<Customer>& r) { r[&Customer::customer_id].gt(0); }
  bool operator==(const Customer&) const = default;
};

struct NormalizeCustomers {
  Input<RawCustomer> customers;
  Parameter<bool> lowercase_email = true;
  Output<Customer> result{};
};

int main() try {
  example::start_in("csv_to_sql");
  std::ofstream("customers.csv") << "customer_id,first_name,last_name,email\n"
                                    "1,Ada,Lovelace,ADA@EXAMPLE.COM\n"
                                    "2,Grace,Hopper, grace@example.com\n";

  Pipeline pipeline("customer-warehouse");
  pipeline.implement<NormalizeCustomers>().sql(R"(
      select customer_id, trim(first_name) || ' ' || trim(last_name) as full_name,
             case when :lowercase_email then lower(trim(email)) else trim(email) end as email
      from customers)");
  const auto raw = pipeline.extract<RawCustomer>("raw", "customers_csv");
  const auto normalized = pipeline.step("normalized", NormalizeCustomers{.customers = raw});
  pipeline.load<Customer>("curated", "customers_table", normalized.result);

  const Profile local{.name = "local",
                      .resources = {{"warehouse", {.url = "sqlite:///customers.db"}}},
                      .assets = {{"customers_csv", File{.path = "customers.csv"}},
                                 {"customers_table", Table{.resource = "warehouse",
                                                           .table = "customers",
                                                           .write_mode = WriteMode::replace}}}};
  std::cout << render(pipeline.run(local));
  pipeline.write_contracts("contracts");
  pipeline.write_lineage("docs/lineage.mmd");

  const std::vector<Customer> wanted{{1, "Ada Lovelace", "ada@example.com"},
                                     {2, "Grace Hopper", "grace@example.com"}};
  example::expect(example::read<Customer>("sqlite:///customers.db", "customers") == wanted,
                  "the customers are normalized");
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
