"""Makes the CSV files, and keeps them for later runs."""

import zlib
from pathlib import Path
from typing import Literal

from bench.paths import BENCH, BUILD
from bench.processes import call

GENERATORS = BENCH / "sql/generators.sql"


def csv_file(generator: Literal["raw_customers", "customers", "orders"], rows: int) -> Path:
    recipe = zlib.crc32(GENERATORS.read_bytes())
    path = BUILD / f"bench-data/{generator}-{rows}-{recipe:08x}.csv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        copy = f"copy (from {generator}({rows})) to {literal(partial)} (format csv, header)"
        call(["duckdb", "-bail", "-c", GENERATORS.read_text(), "-c", copy])
        partial.rename(path)
    return path


def literal(path: Path) -> str:
    """The path as an SQL string."""
    return "'" + str(path).replace("'", "''") + "'"
