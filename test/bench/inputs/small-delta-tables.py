"""Write, with delta-rs, the patterns that small tables are copied from: small-delta-tables.py OUT_DIR

Each has 20 columns and 5 commits, and its own number of rows. OUT_DIR/expected.json holds the truth.
"""
import json
import os
import pathlib
import sys

import pyarrow as pa
from deltalake import write_deltalake

PATTERNS, COMMITS = 7, 5
COLUMNS = ["id", *(f"col_{i:03}" for i in range(1, 20))]
TYPES = (pa.int64(), pa.string(), pa.float64(), pa.int32())

out, expected = pathlib.Path(sys.argv[1]), []
for pattern in range(PATTERNS):
    folder, rows = out / str(pattern), 10 + pattern
    data = pa.table({name: pa.array(range(rows)).cast(TYPES[i % len(TYPES)]) for i, name in enumerate(COLUMNS)})
    for _ in range(COMMITS):
        write_deltalake(folder, data, mode="append")
    expected.append({"columns": COLUMNS, "deltaVersion": COMMITS - 1, "deltaFileCount": COMMITS, "deltaRowCount": rows * COMMITS,
                     "deltaSizeBytes": sum(file.stat().st_size for file in folder.glob("*.parquet"))})
(out / "expected.json").write_text(json.dumps(expected))
# delta-rs can abort while its threads are torn down.
os._exit(0)
