"""Random queries must give the same answer on every engine, and it must be plain PostgreSQL's.

PACTLINE_SEED chooses the tables and the queries, and PACTLINE_QUERIES how many there are.
"""

import json
import math
import os
import re
import subprocess
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest
from conftest import ENGINES
from oracle import Oracle
from projects import Project, sink
from random_sql import COLUMNS, NOT_NULL, USUAL_ROWS, Generator

SEED = int(os.environ.get("PACTLINE_SEED", "1"))
QUERIES = int(os.environ.get("PACTLINE_QUERIES", "2000"))
QUERIES_PER_TABLE = 500
CONTRACT = {"columns": {c: {"type": t, "nullable": c not in NOT_NULL} for c, t in COLUMNS.items()}}


@dataclass
class Outcome:
    status: str
    rows: list = field(default_factory=list)
    message: str = ""
    types: list = field(default_factory=list)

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


def start_answerer(folder, db, tables):
    """Loads the tables, and starts the process that answers queries about them."""
    project = Project(folder)
    pipeline, assets = {}, {}
    for name, rows in tables.items():
        project.write(f"{name}.csv", as_csv(rows))
        pipeline[name] = {"extract": f"{name}_csv", "contract": "Row"}
        pipeline[f"load_{name}"] = {"load": name, "from": name}
        assets |= {f"{name}_csv": {"path": f"{name}.csv"}, name: sink(name, decimals="text")}
    project.define(
        contracts={"Row": CONTRACT}, pipeline=pipeline, assets=assets, resources={"db": db}
    )
    project.run()
    project.steps_over(db, dict.fromkeys(tables, CONTRACT), {})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(["answer-queries", folder], **pipes)


def read_outcome(line):
    answer = json.loads(line)
    if answer["status"] != "answered":
        return Outcome(answer["status"], message=answer["message"])
    rows = [
        [float(c) if c and t == "float" else c for c, t in zip(row, answer["types"], strict=True)]
        for row in answer["rows"]
    ]
    return Outcome("answered", sorted(rows, key=repr), types=answer["types"])


class Engines:
    """The same tables in each engine."""

    def __init__(self, answerers):
        self.answerers = answerers

    def ask(self, sql):
        for answerer in self.answerers:
            print(json.dumps(sql), file=answerer.stdin, flush=True)
        lines = [answerer.stdout.readline() for answerer in self.answerers]
        assert all(lines), f"a crash in {sql}"
        return [read_outcome(line) for line in lines]

    def ask_one(self, sql):
        return self.ask(sql)[0]

    def find_disagreement(self, query):
        """The shortest part of a query on which the engines wrongly differ, if there is one.

        An engine may skip a value that the answer does not need, and so miss its error. That
        excuses a failure only if the value fails on every engine, and no CASE guards it.
        """
        probes = [(part, sql, self.ask(sql)) for part, sql in query.probes]
        failing = [
            part for part, _, outcomes in probes if all(o.status == "failed" for o in outcomes)
        ]
        skipped = []
        for part, sql, outcomes in sorted(probes, key=lambda probe: len(probe[1])):
            if agree(outcomes):
                continue
            # PostgreSQL computes a constant even in a branch that no row takes.
            unguarded = [*skipped, *filter(is_constant, failing)]
            if not is_excused(sql, outcomes, unguarded if part.startswith("case") else failing):
                return sql
            skipped.append(part)
        outcomes = self.ask(query.sql)
        return None if is_excused(query.sql, outcomes, failing) else query.sql

    def describe(self, sql):
        outcomes = self.ask(sql)
        answers = [outcome.rows for outcome in outcomes if outcome.status == "answered"]
        lines = [sql]
        for engine, outcome in zip(ENGINES, outcomes, strict=True):
            own = [row for row in outcome.rows if not all(row in rows for rows in answers)]
            lines.append(f"  {engine} {outcome.status}: {outcome.message or own[:3]}")
        return "\n".join(lines)


def is_constant(sql):
    return not re.search(rf"\b({'|'.join(COLUMNS)})\b", sql)


def is_excused(sql, outcomes, failing):
    answered = [outcome for outcome in outcomes if outcome.status != "failed"]
    causes = [part for part in failing if part in sql]
    return bool(causes) and agree(answered) and answered[0].status == "answered"


def test_engines_agree_on_random_queries(tmp_path, make_database, server):
    generator = Generator(SEED)
    statuses, disagreements = Counter(), []
    for first in range(0, QUERIES, QUERIES_PER_TABLE):
        tables = {"t": generator.table(), "u": generator.table()}
        tables |= {f"usual_{name}": rows[:USUAL_ROWS] for name, rows in tables.items()}
        with ExitStack() as running:
            answerers = [
                start_answerer(tmp_path / name, make_database(name), tables) for name in ENGINES
            ]
            engines = Engines([running.enter_context(answerer) for answerer in answerers])
            oracle = running.enter_context(Oracle(server, f"oracle_{SEED}_{first}", tables))
            for _ in range(min(QUERIES_PER_TABLE, QUERIES - first)):
                query = generator.query()
                outcomes = engines.ask(query.sql)
                if agree(outcomes):
                    statuses[outcomes[0].status] += 1
                    verdict = oracle.judge(query, outcomes[0], engines.ask_one)
                    statuses[verdict.name] += 1
                    if verdict.fault:
                        disagreements.append(verdict.fault)
                elif sql := engines.find_disagreement(query):
                    disagreements.append(engines.describe(sql))
                else:
                    statuses["skipped an error"] += 1
    print(dict(statuses))
    if disagreements:
        pytest.fail(f"seed {SEED}\n" + "\n".join(disagreements), pytrace=False)
    assert statuses["answered"] > QUERIES * 0.7, statuses
    assert statuses["confirmed"] > QUERIES * 0.6, statuses
    assert statuses["skipped an error"] < QUERIES * 0.02, statuses
