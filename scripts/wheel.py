"""Builds the wheel, and has auditwheel check that it is a manylinux wheel and tag it as one."""

import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.package import DIST

PLATFORM = "manylinux_2_28_x86_64"


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True, stdout=sys.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-build-isolation"]
        run_module("pip", "wheel", *options, "--wheel-dir", scratch, DIST.parent)
        (built,) = Path(scratch).iterdir()
        run_module("auditwheel", "repair", "--plat", PLATFORM, "--only-plat", "-w", DIST, built)
        print(DIST / built.name.replace("linux_x86_64", PLATFORM))
