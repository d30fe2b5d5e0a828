"""A local Spark session on object storage, configured from the environment."""
import contextlib
import os
import pathlib
from urllib.parse import unquote, urlsplit

from pyspark.sql import SparkSession

env = os.environ
ROOT = "s3a://" + env.get("S3_BUCKET", "lake")

SETTINGS = {
    "spark.driver.memory": "1g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraClassPath": env["JARS"] + "/*",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.warehouse.dir": ROOT + "/warehouse",
    "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
    "spark.hadoop.fs.s3a.endpoint": env["AWS_ENDPOINT_URL"],
    "spark.hadoop.fs.s3a.endpoint.region": env.get("AWS_REGION", "us-east-1"),
    "spark.hadoop.fs.s3a.path.style.access": "true",
    "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "spark.hadoop.fs.s3a.access.key": env["AWS_ACCESS_KEY_ID"],
    "spark.hadoop.fs.s3a.secret.key": env["AWS_SECRET_ACCESS_KEY"],
    "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
    "spark.openlineage.namespace": env.get("OPENLINEAGE_NAMESPACE", "lakehouse"),
    "spark.openlineage.transport.type": "http",
    "spark.openlineage.transport.url": env["OPENLINEAGE_URL"],
}
if env.get("OPENLINEAGE_API_KEY"):
    SETTINGS["spark.openlineage.transport.auth.type"] = "api_key"
    SETTINGS["spark.openlineage.transport.auth.apiKey"] = env["OPENLINEAGE_API_KEY"]

JDBC = None
if env.get("METASTORE_DATABASE_URL"):
    url = urlsplit(env["METASTORE_DATABASE_URL"])
    # Hive takes an empty password for a missing one.
    JDBC = (f"jdbc:postgresql://{url.hostname}:{url.port or 5432}{url.path}", unquote(url.username), unquote(url.password or "none"))
    for option, value in zip(("URL", "UserName", "Password", "DriverName"), (*JDBC, "org.postgresql.Driver")):
        SETTINGS["spark.hadoop.javax.jdo.option.Connection" + option] = value
    SETTINGS["spark.hadoop.datanucleus.schema.autoCreateAll"] = "false"


def install_metastore_schema(spark):
    connection = spark._jvm.java.sql.DriverManager.getConnection(*JDBC)
    if not connection.getMetaData().getTables(None, None, "TBLS", None).next():
        connection.createStatement().execute(pathlib.Path(env["METASTORE_SCHEMA"]).read_text())
    connection.close()


def put(spark, path, text):
    target = spark._jvm.org.apache.hadoop.fs.Path(path)
    stream = target.getFileSystem(spark._jsc.hadoopConfiguration()).create(target)
    stream.write(bytearray(text.encode()))
    stream.close()


@contextlib.contextmanager
def session(name):
    spark = SparkSession.builder.master("local[1]").appName(name).config(map=SETTINGS).enableHiveSupport().getOrCreate()
    try:
        if JDBC:
            install_metastore_schema(spark)
        yield spark
        # The listener lags behind the job, and cannot describe a table once the session has stopped.
        spark._jsc.sc().listenerBus().waitUntilEmpty(180_000)
    finally:
        spark.stop()
