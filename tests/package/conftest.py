import subprocess
import tarfile

import pytest
from building import ROOT


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The top folder of the archive, unpacked far from where it was made."""
    written = subprocess.run(
        [ROOT / "dev", "package"], check=True, stdout=subprocess.PIPE, text=True
    )
    folder = tmp_path_factory.mktemp("un packed")
    with tarfile.open(written.stdout.splitlines()[0]) as archive:
        archive.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    assert written.stdout.splitlines()[0] == f"{ROOT}/dist/{top.name}.tar.gz"
    return top
