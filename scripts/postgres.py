"""A throwaway PostgreSQL server on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unused_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def postgres_server(*settings: str) -> Iterator[int]:
    """Yields the port. Text sorts as in English, not by code point, as on most real servers."""
    is_root = os.geteuid() == 0
    as_owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if is_root else []
    port = unused_port()
    with tempfile.TemporaryDirectory(prefix="pactline-postgres-") as folder:
        if is_root:  # The server refuses to run as root.
            shutil.chown(folder, "nobody")

        def call(*words: str) -> None:
            command = [*as_owner, *words, "--pgdata=data"]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        locale = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        call("initdb", "--username=postgres", "--auth=trust", "--no-sync", *locale)
        own = [f"port = {port}", "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"]
        with Path(folder, "data/postgresql.conf").open("a") as configuration:
            print(*own, *settings, sep="\n", file=configuration)
        Path(folder, "data/pg_hba.conf").write_text(
            "host all with_password 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
        )
        call("pg_ctl", "start", "--wait", "--log=log")
        try:
            yield port
        finally:
            call("pg_ctl", "stop", "--mode=immediate")
