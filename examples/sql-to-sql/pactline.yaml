name: customer-order-pipeline
default_profile: sqlite

contracts:
  Customer:
    columns:
      customer_id: {type: integer, gt: 0}
      full_name: string
      email: string
    key: [customer_id]
  Order:
    columns:
      order_id: {type: integer, gt: 0}
      customer_id: {type: integer, gt: 0}
      order_total: {type: "decimal(12,2)", ge: 0}
      status: {type: string, values: [paid, cancelled, refunded]}
    key: [order_id]
  CustomerOrderSummary:
    columns:
      customer_id: {type: integer, gt: 0}
      full_name: string
      email: string
      paid_order_count: {type: integer, ge: 0}
      paid_order_total: {type: "decimal(18,2)", ge: 0}
    key: [customer_id]

transformations:
  BuildCustomerOrderSummary:
    inputs: {customers: Customer, orders: Order}
    parameters:
      included_status: {type: string, values: [paid, cancelled, refunded], default: paid}
    outputs: {result: CustomerOrderSummary}
    sql_file: sql/summary.sql

pipeline:
  customers: {extract: customers_source, contract: Customer}
  orders: {extract: orders_source, contract: Order}
  summary: {step: BuildCustomerOrderSummary}
  warehouse: {load: customer_order_summary_sink, from: summary.result}

profiles:
  # The summary is computed in source.db, and only its three rows move to warehouse.db.
  sqlite:
    sql_pushdown: required
    resources:
      source_database: {url: "sqlite:///database/source.db"}
      warehouse_database: {url: "sqlite:///database/warehouse.db"}
    assets:
      customers_source: {resource: source_database, table: customers}
      orders_source: {resource: source_database, table: orders}
      customer_order_summary_sink:
        resource: warehouse_database
        table: customer_order_summary
        write_mode: replace
  # In these two, both resources name one database, so no row leaves it.
  duckdb:
    extends: sqlite
    resources:
      source_database: {url: "duckdb:///database/shop.duckdb"}
      warehouse_database: {url: "duckdb:///database/shop.duckdb"}
  postgresql:
    extends: sqlite
    resources:
      source_database: {url: "${WAREHOUSE_URL}", dialect: postgresql}
      warehouse_database: {url: "${WAREHOUSE_URL}", dialect: postgresql}
