"""The cases, by name. Each module prepares its trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bench.cases import csv_load, graph, replace, summary, transfer
from bench.databases import ENGINES
from bench.trial import Trial
from bench.workspace import Workspace


@dataclass(frozen=True)
class Case:
    about: str
    prepare: Callable[[Workspace], Trial]
    engines: Sequence[str] = tuple(ENGINES)


CASES = {
    "csv": Case("2M CSV rows, normalized, into a new keyed table", csv_load.large),
    "summary": Case("a customer summary of 5M orders, in the database", summary.prepare),
    "transfer": Case("5M rows between two databases", transfer.prepare, ["postgresql"]),
    "replace-few": Case(
        "2M keyed rows replaced, 1% of them changed",
        partial(replace.prepare, percent_changed=1),
        ["postgresql"],
    ),
    "replace-all": Case(
        "the same, all of them changed",
        partial(replace.prepare, percent_changed=100),
        ["postgresql"],
    ),
    "example": Case("the three-row example", csv_load.example),
    "validate": Case("`validate` on 1,000 steps", graph.prepare, ["duckdb"]),
    "tenfold": Case("the CSV load at ten times the rows", csv_load.tenfold),
}
