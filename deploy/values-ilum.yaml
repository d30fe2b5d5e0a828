# An example for an Ilum install, in Ilum's namespace. Create the Secret lakeline-ledger first.
ledger:
  secret: lakeline-ledger

openmetadata:
  url: http://ilum-openmetadata:8585
  admin: { secret: ilum-openmetadata-admin, userKey: username, passwordKey: password }
  tokenSecret: ilum-om-bot-tokens

bootstrap:
  statusConfigMap: ilum-om-bootstrap-status
  governance:
    domain: ilum
  hive:
    hostPort: ilum-sql-thrift-binary:10009
  superset:
    url: http://ilum-superset:8088

# Check the addresses and the Secret below, and Superset's above, against your release.
s3:
  endpoint: http://ilum-minio:9000
  buckets: [ilum-data]
  credentials: { secret: ilum-minio, accessKeyIdKey: root-user, secretAccessKeyKey: root-password }

kafka:
  # Knative's Kafka pods run in another namespace, so the name must include Ilum's.
  brokers: [ilum-kafka.ilum.svc:9092]

marquez:
  url: http://ilum-marquez:9555
