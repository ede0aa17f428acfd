/// Sums each customer's orders inside the database. No row enters this process.

#include "shop.hpp"

using namespace pactline;

struct CustomerOrderSummary {
  std::int64_t customer_id;
  std::string full_name;
  std::string email;
  std::int64_t paid_order_count;
  Money paid_order_total;

  static void rules(Rules<CustomerOrderSummary>& r) {
    r[&CustomerOrderSummary::paid_order_count].ge(0);
    r[&CustomerOrderSummary::paid_order_total].ge(0);
  }
};

struct BuildCustomerOrderSummary {
  Input<Customer> customers;
  Input<Order> orders;
  Parameter<OrderStatus> included_status = "paid";
  Output<CustomerOrderSummary> result{};
};

static sql::Query summarize(const sql::RelationRef<Customer>& customers,
                            const sql::RelationRef<Order>& orders,
                            const sql::Expr& included_status) {
  using namespace sql;
  const auto paid = select(orders["customer_id"], count().alias("order_count"),
                           sum(orders["order_total"]).alias("total"))
                        .from(orders)
                        .where(orders["status"] == included_status)
                        .group_by(orders["customer_id"])
                        .cte("paid");
  return select(customers.all(), coalesce(paid["order_count"], 0).alias("paid_order_count"),
                coalesce(paid["total"], 0).alias("paid_order_total"))
      .from(customers.left_join(paid, customers["customer_id"] == paid["customer_id"]));
}

int main() try {
  example::start_in("sql_to_sql");
  open_shop("sqlite:///shop.db");

  Pipeline pipeline("customer-orders");
  pipeline.implement<BuildCustomerOrderSummary>().sql(summarize);
  const auto customers = pipeline.extract<Customer>("customers", "customers");
  const auto orders = pipeline.extract<Order>("orders", "orders");
  const auto summary = pipeline.step("summary", BuildCustomerOrderSummary{customers, orders});
  pipeline.load<CustomerOrderSummary>("warehouse", "summary", summary.result);

  const Profile local{
      .resources = {{"shop", {.url = "sqlite:///shop.db"}}},
      .assets = {{"customers", Table{.resource = "shop", .table = "customers"}},
                 {"orders", Table{.resource = "shop", .table = "orders"}},
                 {"summary",
                  Table{.resource = "shop", .table = "summary", .write_mode = WriteMode::replace}}},
      .sql_pushdown = Pushdown::required};
  const auto plan = pipeline.plan(local);
  std::cout << render(plan.summary()) << render(plan.compile());
  const auto report = plan.run_async().get();

  const auto rows = example::read<CustomerOrderSummary>("sqlite:///shop.db", "summary");
  example::expect(report.rows_transferred == 0, "no row left the database");
  example::expect(rows.size() == 3 && rows[0].paid_order_total == Money("205.50") &&
                      rows[2].paid_order_count == 0,
                  "only paid orders count");
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
