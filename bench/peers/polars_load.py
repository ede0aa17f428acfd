"""examples/csv-to-sql in Polars. Usage: polars_load.py ENGINE CSV"""

import os
import sys

import polars as pl

SCHEMA = {
    "customer_id": pl.Int64,
    "first_name": pl.String,
    "last_name": pl.String,
    "email": pl.String,
}
# The table enforces the key. A null in any raw column reaches one of these.
TABLE = "create table customers (customer_id {key}, full_name text not null, email text not null)"


def read_customers(csv: str) -> pl.DataFrame:
    first, last, email = (pl.col(name).str.strip_chars(" ") for name in list(SCHEMA)[1:])
    customers = (
        pl.scan_csv(csv, schema=SCHEMA)
        .select("customer_id", full_name=first + " " + last, email=email.str.to_lowercase())
        .collect()
    )
    if any(customers.null_count().row(0)) or not (customers["customer_id"] > 0).all():
        sys.exit("invalid customers")
    return customers


def write_postgresql(customers: pl.DataFrame) -> None:
    from adbc_driver_postgresql.dbapi import connect

    with connect(os.environ["WAREHOUSE_URL"]) as connection, connection.cursor() as cursor:
        cursor.execute(TABLE.format(key="bigint not null"))
        cursor.adbc_ingest("customers", customers, mode="append")
        cursor.execute("alter table customers add primary key (customer_id)")
        connection.commit()


def write_sqlite(customers: pl.DataFrame) -> None:
    from adbc_driver_sqlite.dbapi import connect

    with connect(os.environ["WAREHOUSE_FILE"]) as connection, connection.cursor() as cursor:
        cursor.execute(TABLE.format(key="integer not null primary key"))
        cursor.adbc_ingest("customers", customers, mode="append")
        connection.commit()


def write_duckdb(customers: pl.DataFrame) -> None:
    from duckdb import connect

    offline = {"autoinstall_known_extensions": False}
    with connect(os.environ["WAREHOUSE_FILE"], config=offline) as connection:
        connection.register("frame", customers)
        connection.begin()
        connection.execute(TABLE.format(key="bigint not null primary key"))
        connection.execute("insert into customers select * from frame")
        connection.commit()


if __name__ == "__main__":
    engine, csv = sys.argv[1:]
    writers = {"postgresql": write_postgresql, "sqlite": write_sqlite, "duckdb": write_duckdb}
    writers[engine](read_customers(csv))
