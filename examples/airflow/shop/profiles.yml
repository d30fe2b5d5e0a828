shop_example:
  target: dev
  outputs:
    dev: { type: duckdb, path: lake.duckdb, schema: sales }
