"""Writes projects and drives the command line."""

import json
import os
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
ITEM = {"columns": {"id": {"type": "integer", "gt": 0}, "name": "string"}, "key": ["id"]}
UNKEYED = {"columns": ITEM["columns"]}


class Answer(dict):
    """The JSON that a command printed."""

    def messages(self):
        return "\n".join(f"{d['code']} {d['message']} ({d['hint']})" for d in self["diagnostics"])

    def broken_rules(self):
        return {r["rule"]: r["rows"] for d in self["diagnostics"] for r in d.get("rules", [])}

    def samples(self):
        return [d for d in self["diagnostics"] if d["code"] == "PMDATA102"]


def table(name, resource="db", **options):
    return {"resource": resource, "table": name, **options}


def sink(name, resource="db", mode="replace", **options):
    return table(name, resource, write_mode=mode, **options)


def nullable(**types):
    return {"columns": {name: {"type": t, "nullable": True} for name, t in types.items()}}


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {k: v for k, v in os.environ.items() if k != "PACTLINE_PROFILE"}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def define(self, *, assets, resources=None, settings=None, **model):
        urls = {
            name: r if isinstance(r, dict) else {"url": r.url}
            for name, r in (resources or {}).items()
        }
        profile = {"resources": urls, "assets": assets, **(settings or {})}
        document = {"name": "test", **model, "profiles": {"main": profile}}
        self.write(
            "pactline.yaml",
            yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True),
        )

    def csv_to_table(self, db, contract=ITEM, source=None, **options):
        """in.csv, as the node `raw`, into the table `target`."""
        self.define(
            contracts={"Row": contract},
            pipeline={
                "raw": {"extract": "in", "contract": "Row"},
                "out": {"load": "out", "from": "raw"},
            },
            assets={"in": {"path": "in.csv", **(source or {})}, "out": sink("target", **options)},
            resources={"db": db},
        )

    def steps_over(self, db, contracts, steps, load=None, **more):
        """A node for each table in `contracts`. `load` names the step for the table `target`."""
        pipeline = {name: {"extract": name, "contract": name} for name in contracts}
        pipeline |= {name: {"sql": s} if isinstance(s, str) else s for name, s in steps.items()}
        assets = {name: table(name) for name in contracts}
        if load:
            pipeline["out"] = {"load": "out", "from": load}
            assets["out"] = sink("target")
        contracts = contracts | more.pop("results", {})
        self.define(
            contracts=contracts, pipeline=pipeline, assets=assets, resources={"db": db}, **more
        )

    def start(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            ["pactline", *words], cwd=self.folder, env=self.environment, **pipes
        )

    def human(self, *words, exits=0):
        """Standard output and standard error."""
        process = self.start(*words)
        out, errors = process.communicate(timeout=120)
        assert exits is None or process.returncode == exits, out + errors
        self.exit_code = process.returncode
        return out, errors

    def call(self, *words, exits=0):
        out, errors = self.human(*words, "--format", "json", exits=exits)
        assert errors == ""
        return Answer(json.loads(out))

    def run(self, csv=None, exits=0):
        if csv is not None:
            self.write("in.csv", csv)
        return self.call("run", exits=exits)

    def show(self, node, *words):
        return [tuple(row) for row in self.call("show", node, "--limit=0", *words)["rows"]]
