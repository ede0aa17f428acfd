"""Plain PostgreSQL, as the judge of what a query means."""

import csv
import json
import math
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from databases import NULL, Postgres
from random_sql import COLUMNS, NOT_NULL, SQL_TYPES, literal

END = "(end)"
SETTINGS = {
    "timezone": "UTC",
    "datestyle": "ISO",
    "intervalstyle": "postgres",
    "extra_float_digits": "1",
    "standard_conforming_strings": "on",
    "jit": "off",
}

# What docs/reference/sql.md says is different, and nothing else, is excused.
ASCII_CLASSES = {"d": "[0-9]", "s": r"[ \t\n\r\f\v]", "w": "[0-9A-Z_a-z]", "W": "[^0-9A-Z_a-z]"}
ONLY_IN_PACTLINE = re.compile(
    r"^integer out of range|(bigint|m(in|ax)\(boolean).* does not exist|does not exist: .*bigint"
)
PAST_PACTLINES_LIMITS = re.compile(
    r"outside the years 1 to 9999|more than 38 digits|Overflow in HUGEINT|DECIMAL\(38"
)


@dataclass(frozen=True)
class Verdict:
    name: str
    fault: str = ""


def value_of(text, kind):
    """What a cell stands for, whether Pactline or psql wrote it."""
    if text is None:
        return None
    if kind.startswith("array<"):
        elements = json.loads(text, parse_int=str, parse_float=str)
        return [value_of(None if it is None else str(it), kind[6:-1]) for it in elements]
    readers = {
        "boolean": lambda text: text[0].lower(),
        "decimal": Decimal,
        "float": float,
        "integer": Decimal,
        "json": lambda text: json.loads(text, parse_float=Decimal),
        "timestamp": datetime.fromisoformat,
    }
    return readers.get(kind.partition("(")[0], str)(text)


def is_close(a, b, is_cut_off):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(is_close(*it, is_cut_off) for it in zip(a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))
    if isinstance(a, Decimal) and isinstance(b, Decimal) and is_cut_off:
        return abs(a - b) <= max(Decimal("1e-12"), abs(a) * Decimal("1e-15"))
    return a == b


def unmatched_row(ours, theirs, is_cut_off):
    """A row of either that the other lacks."""
    left = list(theirs)
    for row in ours:
        twins = [other for other in left if is_close(row, other, is_cut_off)]
        if not twins:
            alike = [other for other in left if other[0] == row[0]] or left
            return f"{row}, and PostgreSQL has {alike[:1]}"
        left.remove(twins[0])
    return f"no {left[0]}" if left else None


def create_table(name, rows):
    columns = ", ".join(
        f"{column} {SQL_TYPES[kind]}" + " not null" * (column in NOT_NULL)
        for column, kind in COLUMNS.items()
    )
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"create table {name} ({columns}); insert into {name} values {values}"


def with_arrays_as_json(sql, kinds):
    if not any(kind.startswith("array<") for kind in kinds):
        return sql
    names = [f"c{n}" for n in range(len(kinds))]
    cells = [
        f"to_jsonb({name}::text[])" if kind.startswith("array<") else name
        for name, kind in zip(names, kinds, strict=True)
    ]
    return f"select {', '.join(cells)} from ({sql}) as answer ({', '.join(names)})"


class Oracle:
    """One psql process, on tables that Pactline has never touched. Text is in code point order."""

    def __init__(self, server, name, tables):
        locale = "locale_provider builtin builtin_locale 'C.UTF-8'"
        server.run(f"create database {name} template template0 {locale}")
        words = [*Postgres(server.port, name).psql, "-v", "ON_ERROR_STOP=0"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.psql = subprocess.Popen(words, text=True, **pipes)
        for sql in [
            *(f"set {name} = '{value}'" for name, value in SETTINGS.items()),
            *(create_table(*table) for table in tables.items()),
        ]:
            assert self.ask(sql) == []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.psql.communicate()

    def ask(self, sql):
        """The rows as text, or the message of an error."""
        sql = re.sub(r"'\\([dswW])", lambda found: "'" + ASCII_CLASSES[found[1]], sql)
        print(f"{sql};\n\\echo {END} :ERROR :LAST_ERROR_MESSAGE", file=self.psql.stdin, flush=True)
        lines = []
        while not (line := self.psql.stdout.readline()).startswith(END):
            assert line, f"psql ended in {sql}"
            lines.append(line)
        _, failed, message = line.split(" ", 2)
        if failed == "true":
            return message.strip()
        return [[None if c == NULL else c for c in row or [""]] for row in csv.reader(lines)]

    def compare(self, sql, outcome):
        answer = self.ask(with_arrays_as_json(sql, outcome.types))
        if isinstance(answer, str):
            if outcome.status != "answered":
                return Verdict("confirmed")
            if ONLY_IN_PACTLINE.search(answer):
                return Verdict("past PostgreSQL's limits")
            return Verdict("answered alone", f"{sql}\n  PostgreSQL failed: {answer}")
        if outcome.status != "answered":
            # Given the least integer, PostgreSQL's `right` overflows and returns the whole text.
            is_overflow = "right(" in sql and outcome.message.endswith("integer out of range")
            if is_overflow or PAST_PACTLINES_LIMITS.search(outcome.message):
                return Verdict("past Pactline's limits")
            return Verdict("failed alone", f"{sql}\n  only Pactline failed: {outcome.message}")
        ours, theirs = (
            [[value_of(*cell) for cell in zip(row, outcome.types, strict=True)] for row in rows]
            for rows in (outcome.rows, answer)
        )
        is_cut_off = bool(re.search(r" / |\b(sqrt|ln|log|power|avg|stddev|var_pop)\(", sql))
        wrong = unmatched_row(ours, theirs, is_cut_off)
        return Verdict("wrong", f"{sql}\n  Pactline has {wrong}") if wrong else Verdict("confirmed")

    def fails_too(self, sql, outcome):
        return outcome.status == "failed" and isinstance(self.ask(sql), str)

    def has_negative_zero(self, sql):
        return any("-0" in row for row in self.ask(sql))

    def judge(self, query, outcome, ask):
        """A fault names the shortest part of the query that shows it. `ask` gets Pactline's answer."""
        if query.is_approximate:
            return Verdict("approximate")
        verdict = self.compare(query.sql, outcome)
        if not verdict.fault:
            return verdict
        probes = sorted((sql for _, sql in query.probes), key=len)
        if any(map(self.has_negative_zero, probes)):
            return Verdict("past Pactline's limits")
        # Either may skip a value that the answer does not need, and so miss its error.
        if verdict.name != "wrong" and any(self.fails_too(sql, ask(sql)) for sql in probes):
            return Verdict("skipped an error")
        for sql in probes:
            if (smaller := self.compare(sql, ask(sql))).fault:
                return smaller
        return verdict
