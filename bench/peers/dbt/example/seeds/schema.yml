# raw_customers.csv is copied here from examples/csv-to-sql.
seeds:
  - name: raw_customers
    config:
      column_types: {customer_id: bigint, first_name: text, last_name: text, email: text}
    columns:
      - {name: customer_id, data_tests: [not_null, unique, positive]}
      - {name: first_name, data_tests: [not_null]}
      - {name: last_name, data_tests: [not_null]}
      - {name: email, data_tests: [not_null]}
