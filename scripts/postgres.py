"""A throwaway PostgreSQL server on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

IS_ROOT = os.geteuid() == 0  # The server refuses to run as root.


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Server:
    folder: Path
    port: int

    def call(self, *words: str) -> None:
        as_owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        command = [*(as_owner if IS_ROOT else []), *words, "--pgdata=data"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.call("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, mode: str = "immediate") -> None:
        """After `immediate` the next start recovers as from a crash. `fast` is a clean stop."""
        if (self.folder / "data/postmaster.pid").exists():
            self.call("pg_ctl", "stop", f"--mode={mode}")


@contextmanager
def restartable_server(*settings: str) -> Iterator[Server]:
    """Text sorts as in English, not by code point, as on most real servers."""
    with tempfile.TemporaryDirectory(prefix="pactline-postgres-") as folder:
        if IS_ROOT:
            shutil.chown(folder, "nobody")
        server = Server(Path(folder), unused_port())
        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        server.call("initdb", "--username=postgres", "--auth=trust", "--no-sync", *locale)
        address = [f"port = {server.port}", "listen_addresses = '127.0.0.1'"]
        with Path(folder, "data/postgresql.conf").open("a") as configuration:
            print(*address, "unix_socket_directories = ''", *settings, sep="\n", file=configuration)
        Path(folder, "data/pg_hba.conf").write_text(
            "host all with_password 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        )
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def postgres_server(*settings: str) -> Iterator[int]:
    """Yields the port."""
    with restartable_server(*settings) as server:
        yield server.port
