"""The programs of ETLantic's two example pages, which this repository does not carry.

PACTLINE_REFERENCE names the folder with csv-to-sql.txt and sql-to-sql.txt.
"""

import asyncio
import importlib
import os
import re
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest


def code_from(text):
    """As many of its first paragraphs as are Python, with their one slip corrected."""
    code = ""
    for paragraph in re.split(r"\n\n+(?=\S)", text):
        if re.match(r"[A-Z][\w-]*[ :\n]", paragraph + "\n") or not re.search(
            r"[(=#:]|import", paragraph
        ):
            break
        code += paragraph + "\n\n"
    return code.replace("etlantic", "pactline").replace("Sink, Source", "Extract, Load")


class Page:
    def __init__(self, name, folder):
        self.text = Path(os.environ["PACTLINE_REFERENCE"], name + ".txt").read_text()
        self.package = name.replace("-", "_")
        (folder / self.package).mkdir()
        (folder / self.package / "__init__.py").touch()
        for found in re.finditer(r"^# src/(\S+\.py)$", self.text, re.M):
            (folder / found[1]).write_text(code_from(self.text[found.start() :]))
        self.names = {}
        for module in ["contracts", "transformations", "pipeline", "profiles"]:
            self.names |= vars(importlib.import_module(f"{self.package}.{module}"))

    def run(self, *starts):
        for start in starts:
            exec(code_from(self.text[self.text.index("\n" + start) + 1 :]) or start, self.names)


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda name: Page(name, tmp_path)
    for name in [name for name in sys.modules if "_to_sql" in name]:
        del sys.modules[name]


def write_customers(page):
    Path("data").mkdir()
    Path("data/customers.csv").write_text(
        re.search(r"customer_id,first.*?\n\n", page.text, re.S)[0]
    )


def test_csv_to_sql_as_it_is_written(page, tmp_path):
    csv = page("csv-to-sql")
    write_customers(csv)
    csv.run(
        "from csv_to_sql.pipeline import CustomerWarehousePipeline\n\n\nreport",
        "plan = ",
        "result = CustomerWarehousePipeline.run",
    )
    csv.run(
        "CustomerWarehousePipeline.run(",
        "CustomerWarehousePipeline.write_contracts",
        "plan.write_mermaid",
        "production = ",
        "from pathlib",
    )
    assert sorted(path.name for path in Path("contracts").rglob("*.yaml")) == sorted(
        re.findall(r"[\w-]+\.\w+\.yaml", csv.text)
    )
    (tmp_path / "test").mkdir()
    csv.names["test_pipeline_is_valid"]()
    csv.names["test_csv_to_sql_pipeline"](tmp_path / "test")
    resources = {"customer_warehouse": {"url": "postgresql://127.0.0.1:1/none"}}
    found = csv.names["CustomerWarehousePipeline"].validate_profile(
        csv.names["production"].with_resources(resources)
    )
    assert [
        d.message for d in found.diagnostics if "key" not in d.message
    ] == []  # It merges, and has none.


def test_sql_to_sql_as_it_is_written(page, tmp_path):
    orders = page("sql-to-sql")
    orders.run(
        "from pathlib import Path\nimport sqlite3",
        "report = ",
        "profile_report = ",
        "plan = ",
        "compiled = ",
    )
    orders.run(
        "result = CustomerOrderPipeline.run",
        "CustomerOrderPipeline.write_contracts",
        "plan.write_html",
        "plan.write_mermaid",
    )
    assert sorted(path.name for path in Path("contracts").rglob("*.yaml")) == sorted(
        re.findall(r"[\w-]+\.\w+\.yaml", orders.text)
    )
    orders.run("from decimal import Decimal\nfrom pathlib", "production_sql = ", "warehouse_sql = ")
    (tmp_path / "test").mkdir()
    orders.names["test_sql_to_sql_pipeline"](tmp_path / "test")


def test_csv_to_sql_gives_the_same_through_sql_and_polars(page, db):
    csv = page("csv-to-sql")
    write_customers(csv)
    pipeline = csv.names["CustomerWarehousePipeline"]
    sink = {"url": db.url, "table": "customers", "write_mode": "replace"}
    profile = csv.names["local"].with_bindings({"customers_table": sink})
    in_polars = pipeline.run(profile=profile).outputs["curated"]

    csv.names["NormalizeCustomers"].implementation("sql")("""
        select customer_id, trim(first_name) || ' ' || trim(last_name) as full_name,
               case when :lowercase_email then lower(trim(email)) else trim(email) end as email
        from customers""")
    db.run("drop table customers")
    assert not any(fallback["native"] for fallback in pipeline.plan(profile).fallbacks)
    assert asyncio.run(pipeline.arun(profile=profile)).outputs["curated"] == in_polars
    assert (2, "Grace Hopper", "grace@example.com") in in_polars.to_tuples()


def test_sql_to_sql_gives_the_same_through_sql_and_polars(page, db, make_database):
    orders = page("sql-to-sql")
    tables = re.findall(
        r"^CREATE TABLE (\w+) (\(.*?\));.*?rows:\n\n(.*?)\n\n", orders.text, re.M | re.S
    )
    for name, columns, lines in tables:
        rows = [
            ", ".join(f"'{cell.strip()}'" for cell in line.split("|"))
            for line in lines.splitlines()
        ]
        db.run(f"create table {name} {columns}; insert into {name} values ({'), ('.join(rows)})")

    def profile(sink, **settings):
        resources = {"source_database": {"url": db.url}, "warehouse_database": {"url": sink.url}}
        return replace(orders.names["local_sql"].with_resources(resources), **settings)

    orders.run("from sql_to_sql.pipeline import CustomerOrderPipeline\n\n\ndef test_sql_and_polars")
    in_polars = profile(
        make_database(db.engine), sql_pushdown="disabled", dataframe_engine="polars"
    )
    orders.names["test_sql_and_polars_are_equivalent"](
        profile(db, sql_pushdown="required"), in_polars
    )
    totals = db.query(
        "select paid_order_count, paid_order_total from customer_order_summary order by customer_id"
    )
    assert [(count, Decimal(total)) for count, total in totals] == [
        ("2", Decimal("205.5")),
        ("1", 300),
        ("0", 0),
    ]

    if db.engine == "postgresql":
        orders.run("from etlantic.sql import RawSqlQuery")
        raw = orders.names["CustomerOrderPipeline"].plan(
            profile(make_database("sqlite"), allow_raw_sql=True)
        )
        assert "LEFT JOIN orders AS o" in raw.compile().render()
        assert raw.run().outputs == orders.names["CustomerOrderPipeline"].run(in_polars).outputs
