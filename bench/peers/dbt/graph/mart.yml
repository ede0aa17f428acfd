models:
  - name: $report
    columns:
      - {name: customer_id, data_tests: [not_null, unique, positive]}
      - {name: segment, data_tests: [not_null]}
      - {name: net_total, data_tests: [not_null]}
