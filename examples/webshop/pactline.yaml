# yaml-language-server: $schema=../../schema/pactline.schema.json
name: webshop
description: >-
  Fills the warehouse of a small shop for tea and teaware. Orders and shipments are merged as they
  change, customers keep their history, and the reports on products are rebuilt by every run.
default_profile: sqlite
include: [contracts.yaml, tests.yaml]

transformations:
  LowStock:
    description: The products of which fewer than a given number are in stock.
    inputs: {products: ProductOverview}
    parameters:
      below: {type: integer, gt: 0, default: 10, description: The least stock that is enough.}
    outputs: {result: Shortage}
    sql: select sku, name, in_stock from products where in_stock < :below

pipeline:
  # Customers are read whole, since `history` closes every key that it is not given. For the same
  # reason no row is dropped: an invalid customer would look like one who has left.
  customers:
    description: Every account that the shop has now.
    extract: customers_source
    contract: RawCustomer
  tidy_customers:
    description: One spelling for names, emails and countries, so that only real changes count.
    sql_file: sql/tidy_customers.sql
    contract: Customer
  countries:
    description: How many customers live in each country.
    sql: select country, count(*) as customers from tidy_customers group by country
  load_customers: {load: dim_customers, from: tidy_customers}
  load_countries: {load: report_countries, from: countries}

  # Orders and shipments are incremental, so their steps work on one row at a time. They filter
  # nothing either: an order that is cancelled later must reach the warehouse to be updated there.
  orders:
    description: The orders that have changed since the last run.
    extract: orders_source
    contract: RawOrder
    references:
      - {columns: [customer_id], to: customers}
    on_invalid: quarantine
    quarantine: rejected_orders
    max_invalid: 5
  order_totals:
    description: What each order costs, after its discount.
    sql_file: sql/order_totals.sql
    contract: Order
  load_orders: {load: fact_orders, from: order_totals}

  shipments:
    description: The parcels that have been sent or delivered since the last run.
    extract: shipments_source
    contract: RawShipment
  deliveries:
    description: How long each parcel took.
    sql: |
      select shipment_id, order_id, shipped_on, delivered_on,
             delivered_on - shipped_on as days_in_transit
      from shipments
    contract: Delivery
  load_deliveries: {load: fact_deliveries, from: deliveries}

  # Products, stock and reviews are read whole, so they may be grouped and joined.
  products:
    description: The price list, as the buyers keep it in a spreadsheet.
    extract: products_file
    contract: Product
  stock:
    description: What each depot holds.
    extract: stock_source
    contract: Stock
    references:
      - {columns: [sku], to: products}
  reviews:
    description: Ratings from the shop's pages. An invalid one is left out.
    extract: reviews_source
    contract: Review
    references:
      - {columns: [sku], to: products}
    on_invalid: reject
    max_invalid: "25%"
  catalog:
    description: The products that are still on sale.
    sql: select sku, trim(name) as name, category, price from products where not discontinued
  stock_levels:
    description: The stock of each product, over all depots.
    sql: select sku, sum(on_hand - reserved) as in_stock from stock group by sku
  ratings:
    description: The number of reviews of each product, and their mean.
    sql: select sku, count(*) as reviews, round(avg(stars), 1) as rating from reviews group by sku
  overview:
    description: Each product on sale, with its stock and its rating.
    sql_file: sql/overview.sql
    contract: ProductOverview
  reorder:
    description: What the buyers should order.
    step: LowStock
    inputs: {products: overview}
  sold_out:
    description: What the shop's pages should stop offering.
    step: LowStock
    inputs: {products: overview}
    parameters: {below: 1}
  load_products: {load: dim_products, from: overview}
  load_reorder: {load: report_reorder, from: reorder}
  load_sold_out: {load: report_sold_out, from: sold_out}

profiles:
  sqlite:
    resources:
      shop: {url: "sqlite:///database/shop.db"}
      warehouse: {url: "sqlite:///database/warehouse.db"}
    assets:
      products_file: {path: data/products.csv}
      customers_source: {resource: shop, table: customers}
      stock_source: {resource: shop, table: stock}
      reviews_source: {resource: shop, table: reviews}
      orders_source: {resource: shop, table: orders, cursor: updated_at, lookback: 1 hour}
      shipments_source: {resource: shop, table: shipments, cursor: updated_at, lookback: 1 hour}

      dim_customers: {resource: warehouse, table: dim_customers, write_mode: history}
      dim_products: {resource: warehouse, table: dim_products, write_mode: replace}
      fact_orders: {resource: warehouse, table: fact_orders, write_mode: merge}
      fact_deliveries: {resource: warehouse, table: fact_deliveries, write_mode: merge}
      report_countries: {resource: warehouse, table: report_countries, write_mode: replace}
      report_reorder: {resource: warehouse, table: report_reorder, write_mode: replace}
      report_sold_out: {resource: warehouse, table: report_sold_out, write_mode: replace}
      rejected_orders: {resource: warehouse, table: rejected_orders}
  duckdb:
    extends: sqlite
    resources:
      shop: {url: "duckdb:///database/shop.duckdb"}
      warehouse: {url: "duckdb:///database/warehouse.duckdb"}
  # Here both resources name one database.
  postgresql:
    extends: sqlite
    resources:
      shop: {url: "${WAREHOUSE_URL}", dialect: postgresql}
      warehouse: {url: "${WAREHOUSE_URL}", dialect: postgresql}
