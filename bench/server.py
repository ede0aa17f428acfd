"""The benchmark's PostgreSQL server, on default settings."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.databases import Postgres
from scripts.postgres import IS_ROOT, restartable_server


@contextmanager
def postgres(keep: Path | None) -> Iterator[Postgres]:
    """With `keep`, the stopped server's files end up there, beside a script that controls it."""
    with restartable_server() as server:
        try:
            yield Postgres(server.port)
        finally:
            if keep:
                server.stop("fast")
                keep_cluster(server.folder / "data", keep)


def keep_cluster(data: Path, folder: Path) -> None:
    kept = Path(shutil.move(data, folder / "postgres"))
    command = ["pg_ctl", f"--pgdata={kept}", f"--log={kept / 'log'}"]
    if IS_ROOT:
        for path in [kept, *kept.rglob("*")]:  # A move between file systems loses the owner.
            shutil.chown(path, "nobody")
        command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
    script = folder / "postgres.sh"
    script.write_text(f'#!/bin/sh -e\ncd /\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    print(f"bench: `{script} start` starts the kept server, and `stop` stops it.", file=sys.stderr)
