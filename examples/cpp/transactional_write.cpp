/// Two loads share one transaction. When one of them is wrong, neither table changes.

#include "shop.hpp"

using namespace pactline;

int main() try {
  example::start_in("transactional_write");
  const std::string url = "sqlite:///shop.db";
  open_shop(url);

  Pipeline pipeline("intake");
  pipeline.load("customers", "customers",
                pipeline.extract<Customer>("new_customers", "new_customers"));
  pipeline.load("orders", "orders", pipeline.extract<Order>("new_orders", "new_orders"));

  // The order is sound in itself, but the table has its key already.
  Profile profile{
      .resources = {{"shop", {.url = url}}},
      .assets = {
          {"new_customers", Memory<Customer>({{4, "Edsger Dijkstra", "edsger@example.com"}})},
          {"new_orders", Memory<Order>({{1004, 4, "19.99", "paid"}})},
          {"customers",
           Table{.resource = "shop", .table = "customers", .write_mode = WriteMode::append}},
          {"orders",
           Table{.resource = "shop", .table = "orders", .write_mode = WriteMode::append}}}};
  try {
    pipeline.run(profile);
    example::expect(false, "a repeated key fails the run");
  } catch (const RunError& error) {
    std::cout << error.what();
    example::expect(example::read<Customer>(url, "customers").size() == 3,
                    "the new customer was rolled back too");
  }

  // Under one id a run lands once, however often it is started.
  profile.assets["new_orders"] = Memory<Order>({{1005, 4, "19.99", "paid"}});
  pipeline.run(profile, {.run_id = "intake-1"});
  pipeline.run(profile, {.run_id = "intake-1"});
  example::expect(example::read<Customer>(url, "customers").size() == 4 &&
                      example::read<Order>(url, "orders").size() == 5,
                  "both tables got their row, once");
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
