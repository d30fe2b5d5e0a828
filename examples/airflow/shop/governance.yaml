name: shop_example
tables:
  - table: warehouse.lake.sales.customer_revenue
    tier: 2
    columns:
      email: { pii: true }
  - table: warehouse.lake.sales.orders
    columns:
      email: { pii: true }
