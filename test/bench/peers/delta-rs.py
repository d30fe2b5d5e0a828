"""Print the totals of a Delta table as delta-rs reads them: delta-rs.py TABLE"""
import json
import sys

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

table = DeltaTable(sys.argv[1])
files = pa.table(table.get_add_actions(flatten=True))
print(json.dumps({
    "version": table.version(),
    "numFiles": files.num_rows,
    "sizeInBytes": pc.sum(files["size_bytes"]).as_py(),
    "numRecords": pc.sum(files["num_records"]).as_py(),
    "columnStats": [{"name": name.removeprefix("null_count."), "nullCount": pc.sum(files[name]).as_py()}
                    for name in files.column_names if name.startswith("null_count.")],
}))
