"""`pactline COMMAND file.py:Class`, and the DAGs of `compile --target airflow`."""

import ast
import signal
import subprocess
import sys

import pytest
from projects import ITEM, sink, table

PIPELINE = """
from pactline import *

class Item(DataContractModel):
    id: int

class Keep(Transformation):
    items: Input[Item]
    least: Parameter[int] = 1
    result: Output[Item]

class Items(Pipeline):
    given: Extract[Item] = Extract(asset="in")
    kept = Keep.step(items=given)
    out = Load(input=kept.result, asset="out")
"""
IMPLEMENTATIONS = """
import subprocess, sys, time
from .pipeline import Keep

@Keep.implementation("local")
def keep(items, least):
    subprocess.run(["echo", "chatter"])
    sys.exit(0) if least < 0 else time.sleep(60 if least == 60 else 0)
    return [item for item in items if item.id / least >= 1]
"""
PROFILES = """
from pactline import Profile

files = Profile("on-files", assets={"in": {"path": "in.csv"}, "out": {"path": "out.csv", "write_mode": "replace"}})
secret = files.with_bindings({"out": {"url": "postgresql://u:hush@127.0.0.1:1/x", "table": "t", "write_mode": "append"}})
"""
TARGET = "src/shop/pipeline.py:Items"


@pytest.fixture
def shop(project):
    modules = {
        "__init__": "",
        "pipeline": PIPELINE,
        "implementations": IMPLEMENTATIONS,
        "profiles": PROFILES,
    }
    for name, text in modules.items():
        project.write(f"src/shop/{name}.py", text)
    project.write("in.csv", "id\n1\n2\n")
    return project


def test_it_runs_a_class_in_a_package(shop):
    out, errors = shop.human(
        "run", TARGET, "--profile", "files", "--param", "least=2", "--format=json"
    )
    assert (out[0], errors) == ("{", "chatter\n")
    assert (shop.folder / "out.csv").read_text() == "id\n2\n"


def test_help_works_through_pythons_entry_point(shop):
    options = {"cwd": shop.folder, "env": shop.environment, "text": True, "timeout": 60}
    for words in ["help"], ["help", "run"], ["help", "python"]:
        printed = shop.human(*words)[0]
        assert "file.py:Class" in printed
        assert shop.human(*words, TARGET)[0] == printed
        assert (
            subprocess.check_output([sys.executable, "-m", "pactline", *words], **options)
            == printed
        )


def test_other_commands_take_it_too(shop):
    shop.environment["PACTLINE_PROFILE"] = "src/shop/profiles.py:files"
    assert shop.call("plan", TARGET)["fallbacks"][0]["native"]
    assert "(2 rows)" in shop.human("show", TARGET, "kept")[0]
    assert shop.call(
        "-C",
        "src",
        "generate",
        "lineage",
        "shop/pipeline.py:Items",
        "-o",
        "l.mmd",
        "--profile=files",
    )["files"] == ["l.mmd"]
    assert (shop.folder / "src/l.mmd").exists()


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["nowhere.py:Items"], "there is no file nowhere.py"),
        (["src/shop/pipeline.py:Itmes"], "has no `Itmes`"),
        (["src/shop/pipeline.py:Keep"], "is not a Pipeline"),
        ([TARGET], "the variables are: files, secret"),
        ([TARGET, "--profile=files", "--param=least=some"], "the parameter `least` is wrong"),
    ],
)
def test_a_slip_is_a_diagnostic(shop, words, says):
    assert says in shop.call("run", *words, exits=10).messages()


def test_a_failure_prints_the_users_traceback(shop):
    errors = shop.human("run", TARGET, "--profile=files", "--param=least=0", exits=13)[1]
    assert "PMEXEC111" in errors
    assert 'implementations.py", line 9' in errors
    shop.human("run", TARGET, "--profile=files", "--param=least=-1", exits=13)
    shop.write("src/shop/pipeline.py", "Profile(url='postgresql://u:hush@localhost')")
    errors = shop.human("validate", TARGET, exits=10)[1]
    assert 'pipeline.py", line 1' in errors
    assert "hush" not in errors


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_function_and_the_run(shop, stop):
    with shop.start("run", TARGET, "--profile=files", "--param=least=60") as process:
        assert process.stderr.readline() == "chatter\n"
        process.send_signal(stop)
        assert "Nothing was published" in "".join(process.communicate(timeout=20))
    assert process.returncode == 128 + stop


def settings_of(dag):
    assignments = [node for node in ast.parse(dag).body if isinstance(node, ast.Assign)]
    return {node.targets[0].id: ast.literal_eval(node.value) for node in assignments}


def test_a_dag_names_the_class_and_holds_no_secret(shop):
    dag = shop.call("compile", TARGET, "--profile=secret", "--target=airflow")["dag"]
    assert settings_of(dag)["PROJECT"] == ["-C", str(shop.folder), TARGET, "--profile=secret"]
    assert "hush" not in dag
    assert (
        "holds no parameter"
        in shop.call("compile", TARGET, "--target=airflow", "--param=least=2", exits=2).messages()
    )


def test_a_plan_compiles_to_a_dag(shop):
    script = "from shop import implementations, pipeline, profiles\nprint(pipeline.Items.plan(profiles.files).compile('airflow', schedule='@daily'))"
    dag = subprocess.run(
        [sys.executable, "-c", script],
        cwd=shop.folder / "src",
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert settings_of(dag)["SCHEDULE"] == "@daily"
    shop.write("src/in.csv", "id\n7\n")
    shop.human("run", *settings_of(dag)["PROJECT"])
    assert (shop.folder / "src/out.csv").read_text() == "id\n7\n"


def test_parts_are_joined_by_rows_and_by_a_written_database(project, make_database):
    shared, own = make_database("sqlite"), make_database("sqlite")
    odd = 'x "y"+ {{ ds }}'
    sinks = {
        "a": sink("a"),
        "b": sink("b", "same"),
        "c": {"path": "c.csv", "write_mode": "replace"},
        odd: sink("d", "own"),
    }
    sources = {f"in {name}": table("t") if name == "c" else {"path": "in.csv"} for name in sinks}
    project.define(
        name="a b'\n",
        contracts={"Row": ITEM},
        pipeline={name: {"extract": name, "contract": "Row"} for name in sources}
        | {name: {"load": name, "from": f"in {name}"} for name in sinks},
        assets=sources | sinks,
        resources={"db": shared, "same": shared, "own": own},
    )
    found = settings_of(project.call("compile", "--target", "airflow")["dag"])
    assert (found["DAG_ID"], found["TASKS"]) == (
        "a_b_",
        {"a": "a", "x_y_ds_": odd},
    )
    project.write("in.csv", "id,name\n1,a\n")
    shared.run("create table t (id integer, name text)")
    assert list(project.call("run", f"--part={odd}", "--beside=b")["loads"]) == [odd]
    assert (
        "no task runs the part" in project.call("run", "--part=a", "--beside=b", exits=2).messages()
    )
    assert list(project.call("run", "--part=in c")["loads"]) == ["a", "b", "c"]
