"""Compiled DAGs, under a real Airflow."""

import shutil

import pytest
from building import ROOT
from databases import Sqlite
from environments import Environment
from manual import Reader
from projects import ITEM, Project, sink


@pytest.fixture(scope="module")
def airflow(dist, tmp_path_factory):
    made = Environment(tmp_path_factory.mktemp("airflow"), dist[1], "apache-airflow==3.4.1")
    home = made.folder / "home"
    (home / "dags").mkdir(parents=True)
    made.variables |= {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "false",
        "SCARF_ANALYTICS": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    made.run("airflow", "db", "migrate")
    return made


def add_dag(airflow, folder, *words):
    dag = airflow.run("pactline", "compile", "--target", "airflow", *words, cwd=folder)
    dag = dag.replace("timedelta(minutes=1)", "timedelta(0)")
    (airflow.folder / f"home/dags/{folder.name}.py").write_text(dag)


def test_a_retry_completes_a_partial_run_and_publishes_nothing_twice(airflow, tmp_path):
    first, second = Sqlite(tmp_path / "first.db"), Sqlite(tmp_path / "second.db")
    project = Project(tmp_path)
    project.define(
        name="two parts",
        parameters={"least": {"type": "integer", "default": 1}},
        contracts={"Row": {"columns": ITEM["columns"]}},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "kept": {"sql": "select * from raw where id >= :least"},
            "a": {"load": "a", "from": "kept"},
            "again": {"extract": "in", "contract": "Row"},
            "b": {"load": "b", "from": "again"},
        },
        assets={
            "in": {"path": "in.csv"},
            "a": sink("t", mode="append"),
            "b": sink("t", "other", "append"),
        },
        resources={"db": first, "other": second},
    )
    project.write("in.csv", "id,name\n1,a\n2,b\n")
    add_dag(airflow, tmp_path, "--schedule", "@daily")

    # Its first call publishes, and then fails as a lost worker would.
    flaky = tmp_path / "bin/pactline"
    project.write(
        flaky,
        f'#!/bin/sh\necho "$@" >>"$0.log"\n"{airflow.folder}/bin/pactline" "$@" && ! mkdir "$0.failed" 2>/dev/null\n',
    )
    flaky.chmod(0o755)
    airflow.run(
        "env",
        f"PATH={flaky.parent}:{airflow.variables['PATH']}",
        "airflow",
        "dags",
        "test",
        "two_parts",
        "--conf",
        '{"least": 2}',
    )

    assert (first.dump("t"), second.dump("t")) == ("2:b", "1:a 2:b")
    assert len(flaky.with_suffix(".log").read_text().splitlines()) == 3
    assert first.column("select run_id from _pactline_runs")[0].startswith("manual__")


def test_a_python_pipeline_runs_and_a_broken_contract_is_not_retried(airflow, tmp_path):
    folder = shutil.copytree(
        ROOT / "examples/python", tmp_path / "in_python", ignore=shutil.ignore_patterns("database")
    )
    add_dag(airflow, folder, "customers.py:CustomerWarehouse")
    airflow.run("airflow", "dags", "test", "customer-warehouse")
    assert Sqlite(folder / "database/customers.db").column("select count(*) from customers") == [
        "3"
    ]

    (folder / "customers.csv").write_text("customer_id,first_name,last_name,email\n0,A,B,c\n")
    assert (
        airflow.run("airflow", "dags", "test", "customer-warehouse", exits=1).count(
            "customer_id.gt"
        )
        == 1
    )


def test_the_guide_to_scheduling_runs_its_dag(airflow, tmp_path):
    reader = Reader(tmp_path, airflow.variables, tools={"airflow"})
    reader.follow(ROOT / "docs/guides/schedule.md")
    run_ids = Sqlite(tmp_path / "sales/warehouse.db").column("select run_id from _pactline_runs")
    assert sum(run_id.startswith("manual__") for run_id in run_ids) == 1
