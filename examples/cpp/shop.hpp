#pragma once

#include "example.hpp"

/// The contracts of a small shop, and a database with its rows.

using Money = pactline::Decimal<18, 2>;
using OrderStatus = pactline::OneOf<"paid", "cancelled", "refunded">;

struct Customer {
  std::int64_t customer_id;
  std::string full_name;
  std::string email;

  static void rules(pactline::Rules<Customer>& r) {
    r.key(&Customer::customer_id)[&Customer::customer_id].gt(0);
  }
};

struct Order {
  std::int64_t order_id;
  std::int64_t customer_id;
  Money order_total;
  OrderStatus status;

  static void rules(pactline::Rules<Order>& r) {
    r.key(&Order::order_id);
    r[&Order::order_id].gt(0);
    r[&Order::customer_id].gt(0);
    r[&Order::order_total].ge(0);
  }
};

inline void open_shop(const std::string& url) {
  example::fill<Customer>(url, "customers",
                          {{1, "Ada Lovelace", "ada@example.com"},
                           {2, "Grace Hopper", "grace@example.com"},
                           {3, "Alan Turing", "alan@example.com"}});
  example::fill<Order>(url, "orders",
                       {{1001, 1, "125.50", "paid"},
                        {1002, 1, "80.00", "paid"},
                        {1003, 2, "300.00", "paid"},
                        {1004, 3, "50.00", "cancelled"}});
}
