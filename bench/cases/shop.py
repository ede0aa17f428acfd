"""The source tables of examples/sql-to-sql, which several cases start from."""

import re
from typing import Literal

from bench.data import csv_file
from bench.databases import Database
from bench.paths import EXAMPLES

type Table = Literal["customers", "orders"]

CUSTOMER_COLUMNS = ["customer_id", "full_name", "email"]
ORDER_COLUMNS = ["order_id", "customer_id", "order_total", "status"]


def create(database: Database, table: Table, rows: int = 0) -> None:
    """Makes the table with the example's own constraints, and fills it."""
    script = (EXAMPLES / "sql-to-sql/sql/source-data.sql").read_text()
    (definition,) = re.findall(rf"create table {table} \([^;]*", script)
    database.execute(definition)
    if rows:
        database.execute(database.bare_load(table, csv_file(table, rows)))
