# Lakeline's config file in compose.yaml, which has neither a HiveServer2 nor a Superset to ingest from.
buckets: [lakehouse]
schedule:
  sweep: { roots: [s3://lakehouse] }
bootstrap:
  hive: { schedule: "", profilerEnabled: false }
  superset: { enabled: false }
