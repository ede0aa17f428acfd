/// Filters in the database, computes in C++, and loads the result. Contracts are checked on both
/// sides of the function.

#include "shop.hpp"

using namespace pactline;

struct Instalment {
  std::int64_t order_id;
  int number;
  Money amount;

  static void rules(Rules<Instalment>& r) {
    r.key(&Instalment::order_id, &Instalment::number);
    r[&Instalment::amount].gt(0);
  }
};

struct SplitIntoInstalments {
  Input<Order> orders;
  Parameter<int> parts = 3;
  Output<Instalment> result{};
};

/// The last part takes what rounding leaves over.
static void split(Reader<Order>& orders, int parts, Writer<Instalment>& result) {
  for (const auto& order : orders) {
    const auto share = order.order_total.divided_by<18, 2>(parts);
    for (int number = 1; number < parts; ++number) result.write({order.order_id, number, share});
    result.write({order.order_id, parts, Money(order.order_total - share * (parts - 1))});
  }
}

int main() try {
  example::start_in("sql_native_sql");
  open_shop("duckdb:///shop.duckdb");

  Pipeline pipeline("instalments");
  pipeline.implement<SplitIntoInstalments>().native(split);
  pipeline.extract<Order>("orders", "orders");
  const auto large = pipeline.sql<Order>("large", "select * from orders where order_total > 100");
  const auto instalments = pipeline.step("instalments", SplitIntoInstalments{large});
  pipeline.load("published", "instalments", instalments.result);

  const auto plan = pipeline.plan(
      {.resources = {{"shop", {.url = "duckdb:///shop.duckdb"}}},
       .assets = {
           {"orders", Table{.resource = "shop", .table = "orders"}},
           {"instalments",
            Table{.resource = "shop", .table = "instalments", .write_mode = WriteMode::replace}}}});
  std::cout << render(plan.summary());
  const auto report = plan.run();

  Money total;
  for (const auto& row : example::read<Instalment>("duckdb:///shop.duckdb", "instalments"))
    total += row.amount;
  example::expect(plan.summary().fallbacks.at(0).is_native, "the plan shows the function");
  example::expect(report.rows_transferred == 2, "only the large orders were fetched");
  example::expect(total == Money("425.50"), "no cent is lost");
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
