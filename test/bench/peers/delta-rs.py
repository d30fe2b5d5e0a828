"""Print the totals of a Delta table as delta-rs reads them, and what the imports took: delta-rs.py TABLE"""
import json
import os
import sys
import time

began = time.monotonic()
import pyarrow as pa  # noqa: E402
import pyarrow.compute as pc  # noqa: E402
from deltalake import DeltaTable  # noqa: E402

start_up = {"seconds": time.monotonic() - began, "cpuSeconds": time.process_time()}
table = DeltaTable(sys.argv[1])
files = pa.table(table.get_add_actions(flatten=True))
print(json.dumps({
    "startUp": start_up,
    "version": table.version(),
    "numFiles": files.num_rows,
    "sizeInBytes": pc.sum(files["size_bytes"]).as_py(),
    "numRecords": pc.sum(files["num_records"]).as_py(),
    "columnStats": [{"name": name.removeprefix("null_count."), "nullCount": pc.sum(files[name]).as_py()}
                    for name in files.column_names if name.startswith("null_count.")],
}), flush=True)
# delta-rs can abort while its threads are torn down.
os._exit(0)
