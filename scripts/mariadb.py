"""A throwaway MariaDB server on loopback, for the tests of examples/mariadb."""

import getpass
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scripts.postgres import unused_port
from scripts.toolsets import toolset


def home() -> Path:
    return toolset("mariadb") / "debian"


@cache
def environment() -> dict[str, str]:
    libraries = os.pathsep.join(str(folder) for folder in home().glob("**/lib/*-linux-gnu"))
    return os.environ | {"LD_LIBRARY_PATH": libraries}


@dataclass(frozen=True)
class Server:
    port: int

    def run(self, sql: str, database: str = "mysql") -> list[list[str]]:
        """As root. Gives the rows, with `NULL` for null."""
        address = ["--host=127.0.0.1", f"--port={self.port}", "--user=root", database]
        output = ["--batch", "--skip-column-names", "--default-character-set=utf8mb4"]
        text = subprocess.run(
            [home() / "usr/bin/mariadb", "--no-defaults", *output, *address],
            input=sql,
            env=environment(),
            capture_output=True,
            text=True,
            check=True,
        ).stdout
        return [line.split("\t") for line in text.splitlines()]

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 60
        while True:
            try:
                self.run("select 1")
                return
            except subprocess.CalledProcessError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)


@contextmanager
def mariadb_server() -> Iterator[Server]:
    """Its defaults are lax, so that a test fails if the engine leans on one."""
    with tempfile.TemporaryDirectory(prefix="pactline-mariadb-") as folder:
        server = Server(unused_port())
        places = ["--no-defaults", f"--basedir={home()}/usr", f"--datadir={folder}/data"]
        login = ["--auth-root-authentication-method=normal", "--skip-name-resolve"]
        subprocess.run(
            [home() / "usr/bin/mariadb-install-db", *places, *login, "--skip-test-db"],
            env=environment(),
            check=True,
            capture_output=True,
        )
        address = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={folder}/socket"]
        lax = ["--sql-mode=", "--default-storage-engine=MyISAM", "--default-time-zone=+05:45"]
        other = [f"--user={getpass.getuser()}", f"--log-error={folder}/log", f"--tmpdir={folder}"]
        quick = ["--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"]
        process = subprocess.Popen(
            [home() / "usr/sbin/mariadbd", *places, *address, *lax, *other, *quick],
            env=environment(),
        )
        try:
            server.wait_until_ready()
            yield server
        finally:
            process.kill()
            process.wait()
