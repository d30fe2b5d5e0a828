"""Write the artifacts of a large `dbt build`, to the pattern of the captured shop project.

    dbt-project.py OUT_DIR --models 1000

There is one source for five models. A model is documented, selects from one to three earlier relations through CTEs, and
has a `unique` and a `not_null` test, of which one in twenty warns. OUT_DIR gets manifest.json, catalog.json,
run_results.json, and the truth in expected.json. The same arguments give the same files.
"""
import argparse
import hashlib
import json
import pathlib
import random

SHOP = pathlib.Path(__file__).resolve().parents[2] / "fixtures/dbt/shop"
TYPES = ("INTEGER", "VARCHAR", "DOUBLE", "DATE", "TIMESTAMP")
TEST_SQL = {
    "unique": "select id as unique_field, count(*) as n_records\nfrom {}\nwhere id is not null\ngroup by id\nhaving count(*) > 1",
    "not_null": "select id\nfrom {}\nwhere id is null",
}


def first(entries, prefix):
    return next(entry for entry in entries if entry["unique_id"].startswith(prefix))


def renamed(pattern, **replacements):
    """A copy of a captured entry, with its names replaced wherever they occur."""
    text = json.dumps(pattern)
    for old, new in replacements.items():
        text = text.replace(old, new)
    return json.loads(text)


class Project:
    def __init__(self, columns, rng):
        self.manifest, self.catalog, self.run = (
            json.loads((SHOP / f"{name}.json").read_text()) for name in ("manifest", "catalog", "run_results"))
        self.patterns = [*self.manifest["nodes"].values(), *self.manifest["sources"].values()]
        self.result_patterns, self.stats = self.run["results"], next(iter(self.catalog["nodes"].values()))["stats"]
        self.manifest.update({part: {} for part in ("nodes", "sources", "exposures", "groups", "group_map", "parent_map", "child_map")})
        self.catalog.update(nodes={}, sources={})
        self.run["results"] = []
        self.columns, self.rng, self.relations, self.edges, self.tests = columns, rng, [], [], []

    def add(self, part, node, parents):
        self.manifest[part][node["unique_id"]] = node
        self.manifest["parent_map"][node["unique_id"]] = [parent["unique_id"] for parent in parents]
        self.manifest["child_map"][node["unique_id"]] = []
        for parent in parents:
            self.manifest["child_map"][parent["unique_id"]].append(node["unique_id"])

    def add_relation(self, part, node, parents, kind):
        documented = next(iter(node["columns"].values()))
        node["description"] = f"What {node['name']} holds."
        node["columns"] = {name: documented | {"name": name, "description": f"The {name} of {node['name']}."} for name in self.columns}
        self.add(part, node, parents)
        self.relations.append(node)
        self.catalog[part][node["unique_id"]] = {
            "metadata": {"type": kind, "schema": node["schema"], "name": node["name"], "database": "lake", "comment": None, "owner": None},
            "columns": {name: {"type": TYPES[i % len(TYPES)], "index": i + 1, "name": name, "comment": None}
                        for i, name in enumerate(self.columns)},
            "stats": self.stats, "unique_id": node["unique_id"]}

    def add_result(self, node, pattern, **outcome):
        shared = {field: node[field] for field in ("unique_id", "compiled_code", "relation_name")}
        self.run["results"].append(first(self.result_patterns, pattern) | shared | outcome)

    def add_source(self, name):
        node = renamed(first(self.patterns, "source.shop.webshop.orders"), orders_v2=name, orders=name)
        for holder in (node, node["config"]):
            holder.update(loaded_at_field=None, freshness=None)
        self.add_relation("sources", node | {"unrendered_config": {}}, [], "BASE TABLE")

    def add_model(self, name):
        parents = self.rng.sample(self.relations, min(self.rng.randint(1, 3), len(self.relations), len(self.columns)))
        origin = {column: i % len(parents) for i, column in enumerate(self.columns)}

        def sql(relation):
            ctes = ",\n".join(f"t{i} as (select {', '.join(c for c in origin if c == 'id' or origin[c] == i)} from {relation(parent)})"
                              for i, parent in enumerate(parents))
            joins = "".join(f"\njoin t{i} on t{i}.id = t0.id" for i in range(1, len(parents)))
            return f"with {ctes}\nselect {', '.join(f't{i}.{column}' for column, i in origin.items())}\nfrom t0{joins}"

        node = renamed(first(self.patterns, "model.shop.stg_orders"), stg_orders=name)
        node["config"]["materialized"] = node["unrendered_config"]["materialized"] = self.rng.choice(("table", "view"))
        raw = sql(lambda p: f"{{{{ source('webshop', '{p['name']}') }}}}" if "source_name" in p else f"{{{{ ref('{p['name']}') }}}}")
        node.update(raw_code=raw, compiled_code=sql(lambda parent: parent["relation_name"]), primary_key=["id"],
                    checksum={"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
                    refs=[{"name": p["name"], "package": None, "version": None} for p in parents if "source_name" not in p],
                    sources=[["webshop", p["name"]] for p in parents if "source_name" in p],
                    depends_on={"macros": [], "nodes": [parent["unique_id"] for parent in parents]})
        self.add_relation("nodes", node, parents, "VIEW" if node["config"]["materialized"] == "view" else "BASE TABLE")
        self.add_result(node, "model.shop.stg_orders")
        self.edges += [{"from": f"lake.{parent['schema']}.{parent['name']}", "to": f"lake.{node['schema']}.{name}",
                        "columns": [column for column in origin if origin[column] == i]} for i, parent in enumerate(parents)]
        for kind, query in TEST_SQL.items():
            test = renamed(first(self.patterns, f"test.shop.{kind}_stg_orders_order_id"), stg_orders=name, order_id="id")
            test["compiled_code"] = query.format(node["relation_name"])
            self.add("nodes", test, [node])
            outcome = {}
            if self.rng.random() < 0.05:  # a warning, so that no later model would have been skipped
                test["config"]["severity"] = "WARN"
                outcome = {"status": "warn", "failures": 1, "message": "Got 1 result, configured to warn if != 0"}
            self.add_result(test, "test.shop.not_null_stg_orders_order_id", **outcome)
            self.tests.append({"name": f"lake.{node['schema']}.{name}.id.{test['name']}", "passed": not outcome})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=pathlib.Path)
    for name, default in (("models", 1000), ("columns", 20)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    if args.models < 1 or args.columns < 1:
        parser.error("needs at least one model and one column")

    project = Project(["id", *(f"col_{i:03}" for i in range(1, args.columns))], random.Random(1))
    for i in range(max(1, args.models // 5)):
        project.add_source(f"source_{i:05}")
    for i in range(args.models):
        project.add_model(f"model_{i:05}")
    tables = [{"name": f"lake.{node['schema']}.{node['name']}", "isView": node["config"].get("materialized") == "view"}
              for node in project.relations]
    expected = {"columns": project.columns, "tables": tables, "edges": project.edges, "tests": project.tests}
    files = {"manifest": project.manifest, "catalog": project.catalog, "run_results": project.run, "expected": expected}
    for name, content in files.items():
        (args.out / f"{name}.json").write_text(json.dumps(content))


if __name__ == "__main__":
    main()
