"""The summary of examples/sql-to-sql on Spark, beside the same statement with no checks."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import adbc_driver_spark.dbapi

from scripts.spark import spark_server

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/sql-to-sql"
CATALOGS = {"delta": "spark_catalog", "iceberg": "ice"}
WARM_UPS = 2
SUMMARY = "customer_order_summary"
CUSTOMERS = """select id as customer_id, 'Customer ' || id as full_name, 'c' || id || '@example.com' as email
from range(1, {orders} div 10 + 1)"""
ORDERS = """select id as order_id, 1 + pmod(xxhash64(id, 1), {orders} * 98 div 1000) as customer_id,
  cast(pmod(xxhash64(id, 2), 50000) * 0.01 as decimal(12,2)) as order_total,
  case pmod(xxhash64(id, 3), 10) when 0 then 'cancelled' when 1 then 'refunded' else 'paid' end as status
from range(1, {orders} + 1)"""


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(port: int, project: Path, table_format: str, orders: int, repeats: int) -> str:
    """Each contender has a new session for each run, and replaces the table of its last."""
    schema = f"{CATALOGS[table_format]}.shop"

    def sql(*statements: str) -> list[tuple[object, ...]]:
        with (
            adbc_driver_spark.dbapi.connect(f"sc://127.0.0.1:{port}", autocommit=True) as session,
            session.cursor() as cursor,
        ):
            for statement in statements:
                cursor.execute(statement)
                rows: list[tuple[object, ...]] = cursor.fetchall()
        return rows

    def run_pactline() -> None:
        url = f"spark://127.0.0.1:{port}/{schema.replace('.', '/')}"
        command = ["pactline", "run", "-C", str(project), "--profile=spark", "--format=json"]
        report = json.loads(
            subprocess.check_output(command, env=os.environ | {"WAREHOUSE_URL": url})
        )
        if report["rows_transferred"] != 0:
            raise SystemExit("bench: the run fetched rows")

    sql(f"create schema {schema}")
    for name, rows in ("customers", CUSTOMERS), ("orders", ORDERS):
        sql(f"create table {schema}.{name} using {table_format} as {rows.format(orders=orders)}")
    query = (project / "sql/summary.sql").read_text().replace(":included_status", "'paid'")
    unchecked = (
        f"use {schema}",
        f"create or replace table unchecked using {table_format} as {query}",
    )
    times = [
        (timed(lambda: sql(*unchecked)), timed(run_pactline)) for _ in range(WARM_UPS + repeats)
    ]
    digest = "select count(*), sum(paid_order_count), sum(paid_order_total * customer_id) from "
    if sql(f"{digest}{schema}.unchecked") != sql(f"{digest}{schema}.{SUMMARY}"):
        raise SystemExit("bench: the results differ")
    theirs, ours = map(statistics.median, zip(*times[WARM_UPS:], strict=True))
    return f"| {table_format} | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.2f}× |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench spark", description=__doc__)
    parser.add_argument("--orders", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="pactline-bench-") as scratch,
        spark_server(Path(scratch), {}) as port,
    ):
        project = Path(shutil.copytree(EXAMPLE, f"{scratch}/project"))
        print("| Tables | Unchecked | Pactline | Ratio |\n|---|---|---|---|")
        for table_format in CATALOGS:
            print(compare(port, project, table_format, options.orders, options.repeats), flush=True)


if __name__ == "__main__":
    main()
