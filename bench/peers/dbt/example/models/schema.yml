models:
  - name: customers
    columns:
      - {name: customer_id, data_tests: [positive]}  # The primary key does the rest.
      - {name: full_name, data_tests: [not_null]}
      - {name: email, data_tests: [not_null]}
