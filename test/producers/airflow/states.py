"""python states.py AIRFLOW_DB: the DAG and its runs as Airflow recorded them, with no use of OpenLineage."""
import json
import sqlite3
import sys

database = sqlite3.connect(sys.argv[1])
database.row_factory = sqlite3.Row


def rows(query, *values):
    return [dict(row) for row in database.execute(query, values)]


def task_states(run_id):
    tasks = rows("SELECT task_id AS task, state, try_number AS tries FROM task_instance WHERE run_id = ? ORDER BY 1", run_id)
    return {task.pop("task"): task for task in tasks}


dag = json.loads(rows("SELECT data FROM serialized_dag ORDER BY created_at")[-1]["data"])["dag"]
tasks = [task["__var"] for task in dag["tasks"]]
runs = rows("SELECT run_id AS runId, logical_date AS logicalDate, state FROM dag_run ORDER BY id")
print(json.dumps({
    "dag": dag["dag_id"],
    "downstreamTasks": {task["task_id"]: sorted(task.get("downstream_task_ids", [])) for task in tasks},
    "runs": [{**run, "tasks": task_states(run["runId"])} for run in runs],
}, indent=2))
