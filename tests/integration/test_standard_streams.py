"""What surrounds the process: closed or full standard streams, a hang-up, and scratch folders."""

import fcntl
import os
import signal
import subprocess
import sys

import pytest
from file_sinks import OLD, define, file_sink, wait_until


def shell(project, line):
    return subprocess.run(
        ["bash", "-c", line],
        cwd=project.folder,
        env=project.environment,
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.parametrize(
    ("closed", "exits"), [("<&- >&- 2>&-", 16), (">&- 2>&-", 16), ("2>&-", 0), ("<&-", 0)]
)
def test_no_log_is_written_over_a_database(project, duckdb, closed, exits):
    project.csv_to_table(duckdb)
    project.write("in.csv", OLD)
    assert shell(project, f"pactline run -v {closed}").returncode == exits
    assert duckdb.dump("target") == "1:a 2:b"


def test_python_with_closed_streams_spoils_no_database(project, duckdb):
    project.csv_to_table(duckdb)
    project.write("in.csv", OLD)
    assert shell(project, f"'{sys.executable}' -m pactline run -v <&- >&- 2>&-").returncode == 16
    assert duckdb.dump("target") == "1:a 2:b"


@pytest.mark.parametrize(
    "words",
    ["--version", "--help", "compile", "show raw", "infer in.csv", "plan --format json", "run"],
)
def test_a_full_standard_output_is_a_failure(project, sqlite, words):
    project.csv_to_table(sqlite)
    project.write("in.csv", OLD)
    done = shell(project, f"pactline {words} >/dev/full")
    assert (done.returncode, "PMEXEC206" in done.stderr) == (16, True)


def test_a_full_standard_output_does_not_hide_an_earlier_failure(project, sqlite):
    project.csv_to_table(sqlite)
    project.write("in.csv", OLD + "0,x\n")
    assert shell(project, "pactline run --format json >/dev/full").returncode == 17


@pytest.fixture
def scratch(project, tmp_path):
    folder = tmp_path / "scratch"
    folder.mkdir()
    project.environment["TMPDIR"] = str(folder)
    return folder


@pytest.fixture
def start_endless(project, scratch):
    """Starts a run that would take hours, and waits until it has a scratch folder."""
    started = []

    def start(on_hang_up):
        sql = "select count(*) as n from raw a, raw b, raw c where (a.id + b.id + c.id) % 7 = 0"
        define(project, {"out": file_sink("out.csv")}, sql=sql)
        project.write("in.csv", "id,name\n" + "".join(f"{n},a\n" for n in range(1, 20000)))
        before = signal.signal(signal.SIGHUP, on_hang_up)  # The run inherits it.
        started.append(project.start("run"))
        signal.signal(signal.SIGHUP, before)
        wait_until(lambda: list(scratch.iterdir()))
        return started[-1]

    yield start
    for run in started:
        run.kill()
        run.communicate()


def test_a_hang_up_cancels_a_run_tidily(project, scratch, start_endless):
    run = start_endless(signal.SIG_DFL)
    run.send_signal(signal.SIGHUP)
    assert run.wait(30) == 128 + signal.SIGHUP
    assert list(scratch.iterdir()) == []
    assert sorted(os.listdir(project.folder)) == ["in.csv", "pactline.yaml"]


def test_a_hang_up_is_ignored_under_nohup(start_endless):
    run = start_endless(signal.SIG_IGN)
    run.send_signal(signal.SIGHUP)
    run.terminate()
    assert run.wait(30) == 128 + signal.SIGTERM


def test_the_next_run_sweeps_only_abandoned_scratch_folders(project, scratch, start_endless):
    run = start_endless(signal.SIG_DFL)
    run.kill()
    run.wait()
    kept = [scratch / "pactline-scratch-in-use", scratch / "other"]
    for folder in kept:
        folder.mkdir()
    kept.append(scratch / "pactline-scratch-link")
    kept[-1].symlink_to(project.folder)
    in_use = os.open(kept[0], os.O_RDONLY)
    fcntl.flock(in_use, fcntl.LOCK_EX)
    define(project, {"out": file_sink("out.csv")}, sql="select count(*) as n from raw")
    project.run(OLD)
    os.close(in_use)
    assert set(scratch.iterdir()) == set(kept)
