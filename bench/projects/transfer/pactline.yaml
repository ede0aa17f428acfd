name: transfer-orders

contracts:
  Order:
    columns:
      order_id: {type: integer, gt: 0}
      customer_id: {type: integer, gt: 0}
      order_total: {type: "decimal(12,2)", ge: 0}
      status: {type: string, values: [paid, cancelled, refunded]}
    key: [order_id]

pipeline:
  orders: {extract: shop_orders, contract: Order}
  copied: {load: warehouse_orders, from: orders, contract: Order}

profiles:
  postgresql:
    resources:
      shop: {url: "${SHOP_URL}", dialect: postgresql}
      warehouse: {url: "${WAREHOUSE_URL}", dialect: postgresql}
    assets:
      shop_orders: {resource: shop, table: orders}
      warehouse_orders: {resource: warehouse, table: orders, write_mode: append}
