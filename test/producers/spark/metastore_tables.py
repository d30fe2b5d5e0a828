"""One table of each kind that a metastore holds: the source of test/fixtures/metastore."""
from session import ROOT, session

STATEMENTS = f"""
CREATE DATABASE kinds
CREATE TABLE kinds.Managed_Delta (id INT) USING delta
CREATE TABLE kinds.external_delta (id INT) USING delta LOCATION '{ROOT}/external/orders_v2/'
CREATE TABLE kinds.second_name USING delta LOCATION '{ROOT}/external/orders_v2'
CREATE TABLE kinds.delta_space (id INT) USING delta LOCATION '{ROOT}/external/with space'
CREATE TABLE kinds.delta_percent (id INT) USING delta LOCATION '{ROOT}/external/100%'
CREATE TABLE kinds.delta_escape (id INT) USING delta LOCATION '{ROOT}/external/a%20b'
CREATE TABLE kinds.delta_symbols (id INT) USING delta LOCATION '{ROOT}/external/café a+b=c#d'
CREATE TABLE kinds.delta_option (id INT) USING delta OPTIONS (path '{ROOT}/external/by option')
CREATE TABLE kinds.delta_local (id INT) USING delta LOCATION 'file:///tmp/lakeline-metastore/local table'
CREATE TABLE kinds.delta_before (id INT) USING delta
ALTER TABLE kinds.delta_before RENAME TO kinds.delta_renamed
CREATE TABLE kinds.managed_parquet (id INT, day STRING) USING parquet PARTITIONED BY (day)
ALTER TABLE kinds.managed_parquet ADD PARTITION (day = 'monday')
CREATE TABLE kinds.parquet_escape (id INT) USING parquet LOCATION '{ROOT}/external/parquet c%20d'
CREATE TABLE kinds.parquet_before (id INT) USING parquet
ALTER TABLE kinds.parquet_before RENAME TO kinds.parquet_renamed
CREATE TABLE kinds.parquet_moved (id INT) USING parquet LOCATION '{ROOT}/external/moved_from'
ALTER TABLE kinds.parquet_moved SET LOCATION '{ROOT}/external/moved_to'
CREATE TABLE kinds.managed_hive (id INT) STORED AS ORC
CREATE EXTERNAL TABLE kinds.hive_escape (id INT) STORED AS TEXTFILE LOCATION '{ROOT}/external/hive e%20f/'
CREATE TABLE kinds.hive_path_property (id INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES ('path' = '{ROOT}/external/not_its_location') STORED AS TEXTFILE
CREATE VIEW kinds.a_view AS SELECT id FROM kinds.managed_delta
"""

with session("metastore_tables") as spark:
    for statement in STATEMENTS.strip().splitlines():
        spark.sql(statement)
