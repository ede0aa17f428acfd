"""A throwaway S3 server on loopback: SeaweedFS, with keys, so that it checks signatures."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from scripts.toolsets import toolset

PARTS = ["s3", "master", "volume", "filer"]
PORT_OPTIONS = [f"{part}.port{kind}" for part in PARTS for kind in ["", ".grpc"]]


@dataclass(frozen=True)
class Keys:
    id: str
    secret: str


ADMIN = Keys("ADMINKEYID", "admin/Secret+0123456789")
READER = Keys("READERKEYID", "reader/Secret+0123456789")
PUBLIC_BUCKET = "public"  # Once it is created, it can be read with no keys.


def identities() -> str:
    signed = [
        {
            "name": keys.id.lower(),
            "credentials": [{"accessKey": keys.id, "secretKey": keys.secret}],
            "actions": actions,
        }
        for keys, actions in [(ADMIN, ["Admin"]), (READER, ["Read", "List"])]
    ]
    anonymous = {"name": "anonymous", "actions": [f"Read:{PUBLIC_BUCKET}"]}
    return json.dumps({"identities": [*signed, anonymous]})


def unused_ports(count: int) -> list[int]:
    with ExitStack() as held:
        listeners = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def answers(port: int, path: str) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


@contextmanager
def s3_server() -> Iterator[int]:
    """Yields the port."""
    with tempfile.TemporaryDirectory(prefix="pactline-s3-") as folder:
        ports = dict(zip(PORT_OPTIONS, unused_ports(len(PORT_OPTIONS)), strict=True))
        Path(folder, "identities.json").write_text(identities())
        options = ports | {
            "dir": folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 100,
            "volume.minFreeSpace": "1MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "identities.json",
            "s3.iam": "false",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [
            str(toolset("s3") / "bin/weed"),
            "server",
            *(f"-{name}={value}" for name, value in options.items()),
        ]
        # It would take keys and proxies from the variables, and settings from the home folder.
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder}
        environment["AWS_EC2_METADATA_DISABLED"] = "true"
        log = Path(folder, "log")
        with log.open("w") as out:
            server = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=out)
        try:
            deadline = time.monotonic() + 60
            while not answers(ports["s3.port"], "/healthz"):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-4000:]}")
                time.sleep(0.05)
            yield ports["s3.port"]
        finally:
            server.kill()
            server.wait()
            for part in PARTS:  # No option moves these.
                left = Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock")
                left.unlink(missing_ok=True)
