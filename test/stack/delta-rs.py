"""Writes Delta tables with delta-rs. Each line of input is one command in JSON, and gets one line of output."""
import json
import os
import sys

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake


def append(location, rows, extra=None):
    columns = {"id": pa.array(range(rows), pa.int64()), "name": [f"n{row}" for row in range(rows)]}
    if extra:
        columns[extra] = [1.5] * rows
    write_deltalake(location, pa.table(columns), mode="append", schema_mode="merge" if extra else None)


def clean_log(location):
    table = DeltaTable(location)
    table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
    table.create_checkpoint()
    table.cleanup_metadata()


def facts(location):
    table = DeltaTable(location)
    files = pa.table(table.get_add_actions(flatten=True))
    return {
        "columns": [field.name for field in table.schema().fields],
        "deltaVersion": table.version(),
        "deltaFileCount": files.num_rows,
        "deltaSizeBytes": sum(files["size_bytes"].to_pylist()),
        "deltaRowCount": sum(files["num_records"].to_pylist()),
    }


COMMANDS = {"append": append, "cleanLog": clean_log, "facts": facts}

for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(COMMANDS[name](*arguments)), flush=True)
# delta-rs can abort while its threads are torn down.
os._exit(0)
