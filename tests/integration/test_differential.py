"""Random queries must give the same answer on every engine.

PACTLINE_SEED chooses the tables and the queries, and PACTLINE_QUERIES how many there are.
"""

import json
import math
import os
import re
from collections import Counter
from dataclasses import dataclass, field

from conftest import ENGINES
from projects import nullable, sink
from random_sql import COLUMNS, USUAL_ROWS, Generator

SEED = int(os.environ.get("PACTLINE_SEED", "1"))
QUERIES = int(os.environ.get("PACTLINE_QUERIES", "60"))
CONTRACT = nullable(**COLUMNS)
STATUSES = {0: "answered", 10: "refused", 13: "failed"}


@dataclass
class Outcome:
    status: str
    rows: list = field(default_factory=list)
    message: str = ""

    def agrees_with(self, other):
        return (
            self.status == other.status != "crashed"
            and len(self.rows) == len(other.rows)
            and all(map(same_row, self.rows, other.rows))
        )


def same_row(left, right):
    return all(same_cell(a, b) for a, b in zip(left, right, strict=True))


def same_cell(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))
    return a == b


def agree(outcomes):
    return all(outcomes[0].agrees_with(other) for other in outcomes[1:])


def as_csv(rows):
    def cell(value):
        return "" if value is None else '"' + value.replace('"', '""') + '"'

    return "".join(",".join(map(cell, row)) + "\n" for row in [COLUMNS, *rows])


class Engines:
    """The same tables in each engine."""

    def __init__(self, project, databases, tables):
        self.project = project
        self.databases = databases
        self.tables = tables
        pipeline, assets = {}, {}
        for name, rows in tables.items():
            project.write(f"{name}.csv", as_csv(rows))
            pipeline[name] = {"extract": f"{name}_csv", "contract": "Row"}
            pipeline[f"load_{name}"] = {"load": name, "from": name}
            assets |= {f"{name}_csv": {"path": f"{name}.csv"}, name: sink(name, decimals="text")}
        for db in databases:
            project.define(
                contracts={"Row": CONTRACT}, pipeline=pipeline, assets=assets, resources={"db": db}
            )
            project.run()

    def ask(self, sql):
        return [self.ask_one(db, sql) for db in self.databases]

    def ask_one(self, db, sql):
        contracts = {name: CONTRACT for name in self.tables if re.search(rf"from {name}\b", sql)}
        self.project.steps_over(db, contracts, {"answer": sql})
        out, errors = self.project.human("show", "answer", "--limit=0", "--format=json", exits=None)
        status = STATUSES.get(self.project.exit_code, "crashed")
        if status == "crashed":
            return Outcome(status, message=out + errors)
        answer = json.loads(out)
        if status != "answered":
            return Outcome(status, message=answer["diagnostics"][0]["message"])
        floats = [column["type"] == "float" for column in answer["columns"]]
        rows = [
            [float(c) if is_float and c else c for c, is_float in zip(row, floats, strict=True)]
            for row in answer["rows"]
        ]
        return Outcome(status, sorted(rows, key=repr))

    def narrowed(self, query):
        """The shortest expression of the query that still disagrees, or else the query."""
        for part in sorted(query.parts, key=len):
            for table in ("usual_t", "t"):
                sql = f"select id, {part} as x from {table}"
                if not agree(self.ask(sql)):
                    return sql
        return query.sql

    def describe(self, sql):
        outcomes = self.ask(sql)
        answers = [outcome.rows for outcome in outcomes if outcome.status == "answered"]
        lines = [sql]
        for engine, outcome in zip(ENGINES, outcomes, strict=True):
            own = [row for row in outcome.rows if not all(row in rows for rows in answers)]
            lines.append(f"  {engine} {outcome.status}: {outcome.message or own[:4]}")
        return "\n".join(lines)


def test_engines_agree_on_random_queries(project, make_database):
    generator = Generator(SEED)
    tables = {"t": generator.table(), "u": generator.table()}
    tables |= {f"usual_{name}": rows[:USUAL_ROWS] for name, rows in tables.items()}
    engines = Engines(project, [make_database(engine) for engine in ENGINES], tables)
    statuses, disagreements = Counter(), []
    for _ in range(QUERIES):
        query = generator.query()
        outcomes = engines.ask(query.sql)
        statuses[outcomes[0].status] += 1
        if not agree(outcomes):
            disagreements.append(engines.describe(engines.narrowed(query)))
    print(dict(statuses))
    assert not disagreements, f"seed {SEED}\n" + "\n".join(disagreements)
    assert statuses["answered"] > QUERIES * 0.6, statuses
