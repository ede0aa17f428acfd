name: replace-customers

contracts:
  Customer:
    columns:
      customer_id: {type: integer, gt: 0}
      full_name: string
      email: string
    key: [customer_id]

pipeline:
  incoming: {extract: incoming_table, contract: Customer}
  replaced: {load: customers_table, from: incoming, contract: Customer}

profiles:
  postgresql:
    resources:
      warehouse: {url: "${WAREHOUSE_URL}", dialect: postgresql}
    assets:
      incoming_table: {resource: warehouse, table: incoming}
      customers_table: {resource: warehouse, table: customers, write_mode: replace}
