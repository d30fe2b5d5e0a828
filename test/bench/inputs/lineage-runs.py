"""Write many OpenLineage runs, shaped like Spark's.

    lineage-runs.py OUT_DIR --runs 2000 --jobs 50

Each job always reads the same one to three tables and writes a table of its own. The runs go round the jobs, each a START
and a COMPLETE. OUT_DIR gets runs.ndjson, next-runs.ndjson with one more run of each job, and the truth in expected.json.
The same arguments give the same files.
"""
import argparse
import datetime
import json
import pathlib
import random
import uuid

PRODUCER = "https://github.com/OpenLineage/OpenLineage/tree/1.53.0/integration/spark"
START = datetime.datetime(2026, 1, 15)
BUCKET, METASTORE = "s3://lake", "hive://hive-metastore:9083"
DATABASES = ("bronze", "silver", "gold")
TYPES = ("long", "string", "double", "date", "timestamp")


def facet(kind, version, /, **fields):
    return {"_producer": PRODUCER, "_schemaURL": f"https://openlineage.io/spec/facets/{version}/{kind}.json#/$defs/{kind}", **fields}


def path(table):
    return "warehouse/" + table.replace(".", ".db/")


def dataset(table, columns, version, **more):
    return {"namespace": BUCKET, "name": path(table), "facets": {
        "dataSource": facet("DatasourceDatasetFacet", "1-0-1", name=BUCKET, uri=BUCKET),
        "version": facet("DatasetVersionDatasetFacet", "1-0-1", datasetVersion=str(version)),
        "schema": facet("SchemaDatasetFacet", "1-2-0",
                        fields=[{"name": name, "type": TYPES[i % len(TYPES)]} for i, name in enumerate(columns)]),
        "catalog": facet("CatalogDatasetFacet", "1-1-0", framework="hive", type="hive", name="default",
                         metadataUri=METASTORE, warehouseUri=f"{BUCKET}/warehouse", source="spark"),
        "symlinks": facet("SymlinksDatasetFacet", "1-0-1", identifiers=[{"namespace": METASTORE, "name": table, "type": "TABLE"}]),
        **more}}


def make_job(rng, tables, position, columns, kind):
    mixed = rng.sample(tables[:position], min(rng.randint(1, 3), position, len(columns)))
    inputs = {"mixed": mixed, "shared": tables[:1], "own": [tables[position - len(tables) // 2]]}[kind]
    origin = {name: inputs[i % len(inputs)] for i, name in enumerate(columns)}
    select = ", ".join(f"t{inputs.index(table)}.{name}" for name, table in origin.items())
    joins = "".join(f" JOIN {table} t{i} ON t{i}.id = t0.id" for i, table in enumerate(inputs) if i)
    return {"app": f"load_{position:05}", "inputs": inputs, "output": tables[position], "origin": origin,
            "sql": f"INSERT INTO {tables[position]} SELECT {select} FROM {inputs[0]} t0{joins}"}


def run_events(rng, job, number, version):
    def source(table, name, kind, subtype):
        return {"namespace": BUCKET, "name": path(table), "field": name,
                "transformations": [{"type": kind, "subtype": subtype, "description": "", "masking": False}]}

    app_run, run = (str(uuid.UUID(int=rng.getrandbits(128), version=4)) for _ in range(2))
    app = {"run": {"runId": app_run}, "job": {"namespace": "lakehouse", "name": job["app"]}}
    columns, joined = list(job["origin"]), job["inputs"] if len(job["inputs"]) > 1 else []
    lineage = facet("ColumnLineageDatasetFacet", "1-2-0",
                    fields={name: {"inputFields": [source(table, name, "DIRECT", "IDENTITY")]} for name, table in job["origin"].items()},
                    dataset=[source(table, "id", "INDIRECT", "JOIN") for table in joined])
    output = dataset(job["output"], columns, version, columnLineage=lineage,
                     storage=facet("StorageDatasetFacet", "1-0-1", storageLayer="delta", fileFormat="parquet"))
    for event_type, second, outputs in (("START", 0, []), ("COMPLETE", 5, [output | {"outputFacets": {}}])):
        yield {
            "eventTime": (START + datetime.timedelta(seconds=10 * number + second)).isoformat(timespec="milliseconds") + "Z",
            "producer": PRODUCER, "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "eventType": event_type,
            "run": {"runId": run, "facets": {
                "parent": facet("ParentRunFacet", "1-2-0", **app, root=app),
                "processing_engine": facet("ProcessingEngineRunFacet", "1-1-1", version="4.0.1", name="spark",
                                           openlineageAdapterVersion="1.53.0")}},
            "job": {"namespace": "lakehouse", "name": f"{job['app']}.append_data.{job['output'].replace('.', '_')}", "facets": {
                "jobType": facet("JobTypeJobFacet", "2-0-4", processingType="BATCH", integration="SPARK", jobType="SQL_JOB"),
                "sql": facet("SQLJobFacet", "1-1-0", query=job["sql"], dialect="spark")}},
            "inputs": [dataset(table, columns, version) | {"inputFacets": {}} for table in job["inputs"]],
            "outputs": outputs}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=pathlib.Path)
    for name, default in (("runs", 2000), ("jobs", 50), ("columns", 20)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--inputs", choices=("mixed", "shared", "own"), default="mixed",
                        help="shared: all jobs read one table. own: each reads one that no other does")
    args = parser.parse_args()
    if not (0 < args.jobs <= args.runs and args.columns > 0):
        parser.error("needs 0 < jobs <= runs, and at least one column")

    rng, count = random.Random(1), 2 * args.jobs
    tables = [f"{DATABASES[i * len(DATABASES) // count]}.table_{i:05}" for i in range(count)]
    columns = ["id", *(f"col_{i:03}" for i in range(1, args.columns))]
    jobs = [make_job(rng, tables, position, columns, args.inputs) for position in range(args.jobs, count)]
    for name, numbers in (("runs", range(args.runs)), ("next-runs", range(args.runs, args.runs + args.jobs))):
        with open(args.out / f"{name}.ndjson", "w") as file:
            for number in numbers:
                for event in run_events(rng, jobs[number % args.jobs], number, number // args.jobs):
                    print(json.dumps(event, separators=(",", ":")), file=file)
    edges = [{"from": f"default.{table}", "to": f"default.{job['output']}",
              "columns": [name for name, origin in job["origin"].items() if origin == table]}
             for job in jobs for table in job["inputs"]]
    used = sorted({table for job in jobs for table in (*job["inputs"], job["output"])})
    (args.out / "expected.json").write_text(json.dumps({
        "columns": columns, "edges": edges, "jobs": [job["app"] for job in jobs],
        "tables": [{"name": f"default.{table}", "locationPath": f"{BUCKET}/{path(table)}"} for table in used]}))


if __name__ == "__main__":
    main()
