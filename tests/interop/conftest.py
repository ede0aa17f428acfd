"""Checks against other people's tools: the standards' validators, a browser and shells."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import ROOT, Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def public():
    """The standards' own schemas and examples, which this repository does not carry."""
    folder = Path(os.environ.get("PACTLINE_STANDARDS", ROOT.parent / "shared/public"))
    assert (folder / "odcs").is_dir(), "set PACTLINE_STANDARDS: see docs/contributing.md"
    return folder


@pytest.fixture(scope="session")
def webshop(tmp_path_factory):
    """The tutorial's project after one run, with that run's report and events."""
    shop = Project(tmp_path_factory.mktemp("webshop"))
    ignore = shutil.ignore_patterns("database")
    shutil.copytree(ROOT / "examples/webshop", shop.folder, dirs_exist_ok=True, ignore=ignore)
    with (shop.folder / "pactline.yaml").open("a") as file:
        file.write("  observed: {extends: sqlite, openlineage: {file: events.jsonl}}\n")
    (shop.folder / "database").mkdir()
    seed = (shop.folder / "seed/day1.sql").read_text()
    subprocess.run(["sqlite3", shop.folder / "database/shop.db"], input=seed, text=True, check=True)
    shop.write("run.json", json.dumps(shop.call("run", "--profile", "observed")))
    return shop
