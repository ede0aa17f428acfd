"""Times checked loads beside each engine's bare loader. Run it with `./dev bench`."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripts.postgres import postgres_server

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "build/bench-data"
BARE_TABLE = (
    "create table customers (customer_id bigint not null primary key, first_name text not null,"
    " last_name text not null, email text not null)"
)
DIGEST = "select count(*), sum(customer_id), sum(length({name})), min({email}) from {table}"


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Engine:
    name: str
    client: list[str]  # Takes one statement as its last argument.
    bare_load: list[str]
    reset: Callable[[], None]
    table: str = "customers"


def measure(command: list[str], folder: Path) -> Measurement:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {command}")
    return Measurement(seconds, usage.ru_maxrss * 1024 / 1e6)


def output_of(command: list[str], folder: Path) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


def make_data() -> Path:
    if not (DATA / "complete").exists():
        DATA.mkdir(parents=True, exist_ok=True)
        subprocess.run(["duckdb", "-bail", "-f", ROOT / "bench/data.sql"], cwd=DATA, check=True)
        (DATA / "complete").touch()
    return DATA / "customers.csv"


def engines(project: Path, url: str) -> list[Engine]:
    def clear_files() -> None:
        shutil.rmtree(project / "database", ignore_errors=True)
        (project / "database").mkdir()

    sqlite = ["sqlite3", "database/customers.db"]
    duckdb = ["duckdb", "-list", "-noheader", "database/customers.duckdb"]
    psql = ["psql", "-XqAt", url, "-c"]

    def clear_server() -> None:
        drop = "set client_min_messages = error; drop table if exists customers, curated.customers"
        output_of([*psql, drop, "-c", "checkpoint"], project)

    # INTEGER makes the key SQLite's row id, as it is in the table that Pactline creates.
    sqlite_load = [
        BARE_TABLE.replace("bigint", "integer"),
        ".import --csv --skip 1 data/customers.csv customers",
    ]
    duckdb_load = f"{BARE_TABLE}; copy customers from 'data/customers.csv' (header)"
    psql_load = [BARE_TABLE, "-c", r"\copy customers from 'data/customers.csv' csv header"]
    return [
        Engine("sqlite", sqlite, [*sqlite, *sqlite_load], clear_files),
        Engine("duckdb", duckdb, [*duckdb, duckdb_load], clear_files),
        Engine("postgresql", psql, [*psql, *psql_load], clear_server, "curated.customers"),
    ]


def compare(engine: Engine, project: Path, repeats: int) -> str:
    """Runs the two loaders by turns, and makes sure that they load the same customers."""
    bare_digest = DIGEST.format(
        name="trim(first_name) || ' ' || trim(last_name)",
        email="lower(trim(email))",
        table="customers",
    )
    own_digest = DIGEST.format(name="full_name", email="email", table=engine.table)
    contenders = [
        (engine.bare_load, bare_digest),
        (["pactline", "run", "--profile", engine.name], own_digest),
    ]
    runs: list[list[Measurement]] = [[], []]
    digests = set()
    for _ in range(repeats):
        for (command, digest), measurements in zip(contenders, runs, strict=True):
            engine.reset()
            measurements.append(measure(command, project))
            digests.add(output_of([*engine.client, digest], project))
    if len(digests) != 1:
        sys.exit(f"{engine.name}: the results differ: {digests}")
    bare, own = (statistics.median(run.seconds for run in each) for each in runs)
    peak = max(run.megabytes for run in runs[1])
    return f"| {engine.name} | {bare:.2f} s | {own:.2f} s | {own / bare:.2f}× | {peak:.0f} MB |"


def time_example(engine: Engine, project: Path) -> str:
    def once() -> float:
        engine.reset()
        return measure(["pactline", "run", "--profile", engine.name], project).seconds

    return f"| {engine.name} | {statistics.median(once() for _ in range(21)) * 1000:.0f} ms |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    large_file = make_data()
    with postgres_server() as port, tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(ROOT / "examples/csv-to-sql", Path(folder, "project")))
        url = os.environ["WAREHOUSE_URL"] = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        print("The three-row example, median of 21 (target: under 150 ms)\n")
        print("| Engine | Pactline |\n|---|---|")
        for engine in engines(project, url):
            print(time_example(engine, project), flush=True)

        shutil.copy(large_file, project / "data/customers.csv")
        print(f"\n2,000,000 CSV rows, median of {repeats} (targets: 2×, 400 MB)\n")
        print("| Engine | Bare loader | Pactline | Ratio | Peak memory |\n|---|---|---|---|---|")
        for engine in engines(project, url):
            print(compare(engine, project, repeats), flush=True)


if __name__ == "__main__":
    main()
