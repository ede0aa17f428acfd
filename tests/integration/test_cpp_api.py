"""Runs the programs of tests/api, and the conformance suite on each built-in engine."""

import os
import subprocess

import pytest


def run(*command, exits=0, **variables):
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_api(postgres, with_password):
    with_password("right-hush")
    run("api-tests", "--gtest_brief=1", PACTLINE_TEST_POSTGRES=postgres.url)


def test_each_engine_conforms_in_every_category(db):
    categories = run("pactline-conformance", "--help").split("Categories:")[1].replace(",", " ")
    loose = "TEXT COLLATE NOCASE"
    if db.engine == "postgresql":
        db.run(
            "create collation nocase (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    output = run("pactline-conformance", "--loose-text", loose, PACTLINE_CONFORMANCE_URL=db.url)
    passed = {line.split()[1].rstrip(":") for line in output.splitlines() if line.startswith("ok")}
    assert passed == set(categories.split())
    assert db.tables() == []


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ([], "url is required"),
        (["--only", "join", "sqlite:///x.db"], "did you mean `joins`?"),
        (["oracle://localhost/x"], "there is no engine `oracle`"),
        (["--library", "absent.so", "sqlite:///x.db"], "PMEXEC205"),
    ],
)
def test_a_suite_that_cannot_start_says_why(words, says):
    assert says in run("pactline-conformance", *words, exits=2)
