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
      ordered: date
    key: [order_id]
  Report:
    columns:
      customer_id: {type: integer, gt: 0}
      segment: string
      net_total: decimal(18,2)
      best_day_total: {type: "decimal(18,2)", nullable: true}
      last_order: {type: date, nullable: true}
    key: [customer_id]
