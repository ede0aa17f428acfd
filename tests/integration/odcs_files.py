"""Writes ODCS contracts, and finds out which rows they refuse."""

import csv
import io
import json

import yaml
from projects import sink, table

PROPERTY_KEYS = {
    *("id", "physicalName", "description", "customProperties", "properties", "items"),
    *("unique", "primaryKey", "primaryKeyPosition", "quality", "relationships"),
}
REJECT = {"on_invalid": "reject"}


def typed(logical=None, physical=None, **rules):
    """A property without a name. Each rule goes where the standard has it."""
    spec = {"logicalType": logical, "physicalType": physical}
    for key, value in rules.items():
        is_own = key in PROPERTY_KEYS or (key == "required" and isinstance(value, bool))
        (spec if is_own else spec.setdefault("logicalTypeOptions", {}))[key] = value
    return {key: value for key, value in spec.items() if value is not None}


def properties(columns):
    return [{"name": name, **spec} for name, spec in columns.items()]


def schema(name, columns, **more):
    return {"name": name, "properties": properties(columns), **more}


def metric(kind, arguments=None, **more):
    return {"metric": kind, **({"arguments": arguments} if arguments else {}), **more}


def sql(query, **more):
    return {"type": "sql", "query": query, **more}


def document(*tables, **more):
    head = {"apiVersion": "v3.1.0", "kind": "DataContract", "id": "test", "version": "1.0.0"}
    whole = head | {"status": "active", "schema": list(tables)} | more
    return yaml.safe_dump(whole, sort_keys=False)


def as_csv(names, rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NOTNULL).writerows([names, *rows])
    return text.getvalue()


def define(project, db, contract, source=None, policy=None, **more):
    """`contract` is the text of an ODCS file, for the node `raw` and the table `target`."""
    project.write("row.odcs.yaml", contract)
    define_flow(project, db, "row.odcs.yaml", source, policy, **more)


def define_flow(project, db, contract, source=None, policy=None, **more):
    # As JSON, since PyYAML would break lines at the Unicode separators in a value.
    project.write("row.yaml", json.dumps({"contracts": {"Row": contract}}, ensure_ascii=False))
    project.define(
        include=["row.yaml"],
        pipeline={
            "raw": {"extract": "in", "contract": "Row", **(policy or {})},
            "out": {"load": "out", "from": "raw"},
        },
        assets={
            "in": source or {"path": "in.csv"},
            "out": sink("target", decimals="text"),
            "bad": table("bad"),
        },
        resources={"db": db},
        **more,
    )


def store(project, db, types, rows):
    """Makes the table `source`, so that the database is the one to check its rows."""
    columns = {name: {"type": kind, "nullable": True} for name, kind in types.items()}
    project.write("in.csv", as_csv(types, rows))
    project.define(
        contracts={"Any": {"columns": columns}},
        pipeline={
            "raw": {"extract": "in", "contract": "Any"},
            "out": {"load": "out", "from": "raw"},
        },
        assets={"in": {"path": "in.csv"}, "out": sink("source", decimals="text")},
        resources={"db": db},
    )
    project.run()
    return table("source")


def refusals(project, db, contract, source=None):
    """For each refused row, by its integer `id`, the rules that it breaks."""
    define_flow(project, db, contract, source, {"on_invalid": "quarantine", "quarantine": "bad"})
    run_id = project.run()["run_id"]
    rows = db.query(f"select id, _rule from bad where _run_id = '{run_id}'")
    return {int(key): set(rules.split(", ")) for key, rules in rows}


def checks(project):
    """How the plan checks each rule, by its node and its name."""
    return {(c["node"], c["rule"]): c["how"] for c in project.call("plan")["checks"]}
