#!/usr/bin/env python3
"""Write one Delta checkpoint in many Parquet layouts, and its true totals, beside this script. Needs pyarrow.

The totals are worked out from the rows of each imaginary data file, not from the statistics.
"""
import datetime
import decimal
import json
import pathlib
import random

import pyarrow as pa
import pyarrow.parquet as pq

HERE = pathlib.Path(__file__).parent
FILES = 90
TEXT, LONG, TEXT_MAP = pa.string(), pa.int64(), pa.map_(pa.string(), pa.string())
DATA = {"id": ("long", LONG), "price": ("decimal(9,2)", pa.decimal128(9, 2)), "ratio": ("float", pa.float32()),
        "label": ("string", TEXT), "born": ("date", pa.date32())}
PARTITIONS = {"region": "string", "shard": "integer"}
TYPES = {**{name: kind for name, (kind, _) in DATA.items()}, **PARTITIONS}
BOUNDS = pa.struct({name: kind for name, (_, kind) in DATA.items()})
SCHEMA = pa.schema({
    "add": pa.struct({
        "path": TEXT, "partitionValues": TEXT_MAP, "size": LONG, "stats": TEXT,
        "deletionVector": pa.struct({"storageType": TEXT, "pathOrInlineDv": TEXT, "offset": pa.int32(),
                                     "cardinality": LONG}),
        "stats_parsed": pa.struct({"numRecords": LONG, "minValues": BOUNDS, "maxValues": BOUNDS,
                                   "nullCount": pa.struct({name: LONG for name in DATA}), "tightBounds": pa.bool_()})}),
    "remove": pa.struct({"path": TEXT}),
    "metaData": pa.struct({"id": TEXT, "schemaString": TEXT, "partitionColumns": pa.list_(TEXT),
                           "configuration": TEXT_MAP}),
    "protocol": pa.struct({"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32(),
                           "readerFeatures": pa.list_(TEXT), "writerFeatures": pa.list_(TEXT)}),
})
METADATA = {
    "id": "layouts", "partitionColumns": list(PARTITIONS), "configuration": {"a": "1", "unset": None, "b": "2"},
    "schemaString": json.dumps({"type": "struct", "fields": [
        {"name": name, "type": kind, "nullable": True, "metadata": {}} for name, kind in TYPES.items()]}),
}
PROTOCOL = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["deletionVectors"],
            "writerFeatures": ["deletionVectors", "appendOnly"]}
SMALL_PAGES = {"data_page_size": 64, "write_batch_size": 7}
TEXTS = ["add.path", "add.stats", "metaData.schemaString", "add.partitionValues.key_value.value"]
INTEGERS = ["add.size", "add.deletionVector.offset", "add.stats_parsed.numRecords", "add.stats_parsed.maxValues.id"]
PRICES = ["add.stats_parsed.minValues.price", "add.stats_parsed.maxValues.price"]


def encoded(*pairs):
    return {"use_dictionary": False, "column_encoding": {name: how for names, how in pairs for name in names}}


# The form of the statistics, and the writer's options.
LAYOUTS = {
    "uncompressed": ("text", {"compression": "none", "use_dictionary": False}),
    **{codec: ("text", {"compression": codec}) for codec in ["gzip", "zstd", "lz4", "brotli"]},
    "small-pages": ("text", {**SMALL_PAGES, "write_statistics": False}),
    "dictionary-overflow": ("text", {"dictionary_pagesize_limit": 200, "write_batch_size": 7}),
    "row-groups": ("text", {"row_group_size": 40}),
    "format-1.0": ("text", {"version": "1.0", "use_compliant_nested_type": False}),
    "page-v2": ("mixed", {"data_page_version": "2.0", "compression": "zstd", "max_rows_per_page": 32}),
    "delta-encodings": ("mixed", {"data_page_version": "2.0", **encoded(
        (TEXTS + PRICES, "DELTA_BYTE_ARRAY"), (INTEGERS, "DELTA_BINARY_PACKED"))}),
    "delta-lengths-and-split": ("mixed", encoded(
        (TEXTS, "DELTA_LENGTH_BYTE_ARRAY"), (INTEGERS + PRICES, "BYTE_STREAM_SPLIT"))),
    "struct-stats": ("struct", {"store_decimal_as_integer": True}),
}


def make_row(dice, partition):
    row = {"id": dice.randrange(-2**62, 2**62), "price": decimal.Decimal(dice.randrange(-10**6, 10**6)) / 100,
           "ratio": dice.randrange(-999, 999) / 10, "label": dice.choice("aZé表\ufffd😀") + str(dice.randrange(99)),
           "born": datetime.date(1960, 1, 1) + datetime.timedelta(days=dice.randrange(30_000))}
    return {**{name: None if dice.random() < 0.3 else value for name, value in row.items()}, **partition}


def make_file(dice, index):
    partition = {"region": dice.choice(["eu", "us east", None]), "shard": dice.randrange(8, 12)}
    rows = [make_row(dice, partition) for _ in range(dice.randrange(1, 6))]
    deleted = dice.randrange(1, 4) if index % 10 == 0 else 0
    present = {name: [row[name] for row in rows if row[name] is not None] for name in DATA}
    stats = {"numRecords": len(rows) + deleted,
             "minValues": {name: min(values) for name, values in present.items() if values},
             "maxValues": {name: max(values) for name, values in present.items() if values},
             "nullCount": {name: len(rows) - len(values) for name, values in present.items()}, "tightBounds": True}
    add = {"path": f"part%20{index}.parquet", "size": 2**33 + index,
           "partitionValues": {name: None if value is None else str(value) for name, value in partition.items()}}
    if deleted:
        add["deletionVector"] = {"storageType": "u", "pathOrInlineDv": f"v{index}", "offset": 1, "cardinality": deleted}
    return add, stats, rows


def as_json(value):
    return float(value) if isinstance(value, decimal.Decimal) else str(value)


def with_stats(add, stats, as_text):
    if as_text:
        return {**add, "stats": json.dumps(stats, separators=(",", ":"), default=as_json)}
    return {**add, "stats_parsed": stats}


def totals(files):
    rows = [row for _, _, file_rows in files for row in file_rows]
    columns = []
    for name in TYPES:
        values = [row[name] for row in rows if row[name] is not None]
        low, high = [str(value) if name == "id" else value for value in (min(values), max(values))]
        columns.append({"name": name, "nullCount": len(rows) - len(values), "min": low, "max": high})
    return {"numFiles": len(files), "sizeInBytes": sum(add["size"] for add, _, _ in files), "numRecords": len(rows),
            "columnStats": columns}


def main():
    dice = random.Random(1)
    files = [make_file(dice, index) for index in range(FILES)]
    for name, (form, options) in LAYOUTS.items():
        actions = [{"add": with_stats(add, stats, form == "text" or (form == "mixed" and index % 2 == 0))}
                   for index, (add, stats, _) in enumerate(files)]
        actions[50:50] = [{"remove": {"path": "gone.parquet"}}, {"metaData": METADATA}]
        actions.append({"protocol": PROTOCOL})
        pq.write_table(pa.Table.from_pylist(actions, SCHEMA), HERE / f"{name}.parquet", store_schema=False, **options)
    expected = {"whole": totals(files), "withoutFirstTwoFiles": totals(files[2:])}
    (HERE / "expected.json").write_text(json.dumps(expected, indent=2, default=as_json) + "\n")


if __name__ == "__main__":
    main()
