version: 2
models:
  - name: customer_revenue
    description: What each customer has spent.
    columns:
      - name: email
        data_tests: [unique, not_null]
