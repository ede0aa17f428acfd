sources:
  - name: $region
    schema: $region
    tables:
      - name: customers
        columns:
          - {name: customer_id, data_tests: [not_null, unique, positive]}
          - {name: full_name, data_tests: [not_null]}
          - {name: email, data_tests: [not_null]}
      - name: orders
        columns:
          - {name: order_id, data_tests: [not_null, unique, positive]}
          - {name: customer_id, data_tests: [not_null, positive]}
          - {name: order_total, data_tests: [not_null, not_negative]}
          - name: status
            data_tests:
              - not_null
              - accepted_values: {arguments: {values: [paid, cancelled, refunded]}}
          - {name: ordered, data_tests: [not_null]}
