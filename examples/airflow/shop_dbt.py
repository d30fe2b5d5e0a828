"""Builds a dbt project, publishes its artifacts to S3, and goes on only when the catalog shows them."""
import os
import subprocess
import tempfile
from pathlib import Path

import boto3
import requests
import yaml
from airflow.sdk import dag, task

PROJECT = Path(__file__).parent / "shop"
BUCKET = os.environ.get("DBT_ARTIFACTS_BUCKET", "lake")


def dbt(target: Path, *command: str) -> int:
    program = os.environ.get("DBT_BIN", "dbt")
    return subprocess.run([program, *command, "--target-path", target], cwd=PROJECT).returncode


def call(function: str, body: dict) -> dict:
    token = os.environ.get("LAKELINE_TOKEN")
    reply = requests.post(
        f"{os.environ['LAKELINE_URL'].rstrip('/')}/functions/{function}",
        json=body,
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=1800,
    )
    if not reply.ok:
        raise RuntimeError(f"{function} answered {reply.status_code}: {reply.text}")
    answer = reply.json()
    # 200 says that the function ran. Any part of it may still have failed.
    if answer["failures"]:
        raise RuntimeError("; ".join(f"{one['subject']}: {one['reason']}" for one in answer["failures"]))
    print(f"{function}: {len(answer['changes'])} changes")
    return answer


@dag(schedule="@daily", catchup=False)
def shop_dbt():
    @task
    def build_and_publish(run_id=None) -> dict:
        """One task, since the next may run on another worker."""
        folder = f"dbt/shop/{run_id}"
        with tempfile.TemporaryDirectory() as scratch:
            # Each has its own target, as `docs generate` would overwrite the results of the tests.
            build, docs = Path(scratch, "build"), Path(scratch, "docs")
            passed = dbt(build, "build") == 0
            if dbt(docs, "docs", "generate") != 0:
                raise RuntimeError("dbt docs generate failed")
            # Any order works. With the manifest last, the run is applied once.
            files = [PROJECT / "dbt_project.yml", build / "run_results.json", docs / "catalog.json", docs / "manifest.json"]
            s3 = boto3.client("s3")
            for file in files:
                s3.upload_file(str(file), BUCKET, f"{folder}/{file.name}")
        return {"location": f"s3://{BUCKET}/{folder}", "passed": passed}

    @task(retries=3)
    def catalog_dbt(run: dict):
        call("dbt", {"location": run["location"]})

    @task(retries=3)
    def catalog_governance():
        answer = call("govern", yaml.safe_load((PROJECT / "governance.yaml").read_text()))
        if answer["waiting"]:
            raise RuntimeError("; ".join(answer["waiting"]))

    @task
    def release(run: dict):
        """A failed build stops the DAG only here, so that the catalog shows which test failed."""
        if not run["passed"]:
            raise RuntimeError("dbt build failed")
        print("The tables are built, tested, catalogued and governed.")

    run = build_and_publish()
    catalog_dbt(run) >> catalog_governance() >> release(run)


shop_dbt()
