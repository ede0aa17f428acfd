"""Where the tools of the folder toolchain are."""

import subprocess
from functools import cache
from pathlib import Path

DEV = Path(__file__).resolve().parents[1] / "dev"


@cache
def toolset(name: str) -> Path:
    """The folder of a toolset, which is installed if it is missing."""
    done = subprocess.run([DEV, "install", name], check=True, stdout=subprocess.PIPE, text=True)
    return Path(done.stdout.strip())
