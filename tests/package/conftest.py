import shutil
import subprocess
import tarfile

import pytest
from building import ROOT, WARNINGS, build_project

from scripts.mariadb import mariadb_server
from scripts.toolsets import toolset


@pytest.fixture(scope="session")
def dist():
    """The paths of the archive and the wheel."""
    written = subprocess.run(
        [ROOT / "dev", "package"], check=True, stdout=subprocess.PIPE, text=True
    )
    return written.stdout.splitlines()


@pytest.fixture(scope="session")
def package(dist, tmp_path_factory):
    """The top folder of the archive, unpacked far from where it was made."""
    folder = tmp_path_factory.mktemp("un packed")
    with tarfile.open(dist[0]) as archive:
        archive.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    assert dist[0] == f"{ROOT}/dist/{top.name}.tar.gz"
    return top


@pytest.fixture(scope="session")
def mariadb_library(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mariadb")
    source = shutil.copytree(ROOT / "examples/mariadb", folder / "source")
    flags = " ".join([*WARNINGS, "-Wno-missing-field-initializers"])
    build_project(
        source,
        folder / "build",
        f"-DCMAKE_PREFIX_PATH={package};{toolset('mariadb')}",
        f"-DCMAKE_CXX_FLAGS={flags}",
    )
    return folder / "build/libpactline_mariadb.so"


@pytest.fixture(scope="session")
def mariadb():
    with mariadb_server() as server:
        yield server
