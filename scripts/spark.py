"""A throwaway Spark on loopback, with Delta in its own catalog and Iceberg in one named `ice`.

It needs Java, and the tools of toolchain/warehouses.sh.
"""

import fcntl
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scripts.postgres import unused_port

LIBRARIES = [
    ("io.delta", "delta-spark_4.1_2.13", "4.2.0"),
    ("io.delta", "delta-storage", "4.2.0"),
    ("io.delta", "delta-kernel-api", "4.2.0"),
    ("io.delta", "delta-kernel-defaults", "4.2.0"),
    ("org.apache.iceberg", "iceberg-spark-runtime-4.1_2.13", "1.12.0"),
]
LOOPBACK = "127.0.0.1"


def package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise RuntimeError(f"{name} is not installed: use `./dev warehouses`")
    return Path(spec.origin).parent


def fetch_libraries(home: Path) -> None:
    """Into Spark's own folder, where its workers find them too."""
    (ivy,) = home.glob("jars/ivy-*.jar")
    for group, name, version in LIBRARIES:
        if (home / f"jars/{name}-{version}.jar").exists():
            continue
        wanted = ["-dependency", group, name, version, "-confs", "master", "-notransitive"]
        places = [
            "-cache",
            f"{sys.prefix}/ivy",
            "-retrieve",
            f"{home}/jars/[artifact]-[revision].[ext]",
        ]
        subprocess.run(
            ["java", "-jar", ivy, "-error", *wanted, *places], check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def serving(
    command: list[str], port: int, log: Path, environment: Mapping[str, str]
) -> Iterator[None]:
    """Runs a server, with all that it starts, for as long as the block."""
    command = ["setpriv", "--pdeathsig=KILL", *command]
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=log.parent,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 180
        while not is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{log.stem} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.2)
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


def base_settings(folder: Path, port: int) -> dict[str, str]:
    return {
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": str(port),
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.host": LOOPBACK,
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.log.level": "WARN",
        "spark.local.dir": str(folder / "scratch"),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": str(folder / "ice"),
        "spark.sql.warehouse.dir": str(folder / "delta"),
        "spark.sql.shuffle.partitions": "2",
        "spark.databricks.delta.snapshotPartitions": "1",
    }


@contextmanager
def standalone(folder: Path, workers: int, environment: Mapping[str, str]) -> Iterator[str]:
    """A master and its workers, each in a process of its own. Yields the master's URL."""
    with ExitStack() as stack:

        def start(role: str, name: str, *words: str) -> int:
            port = unused_port()
            command = [
                f"{environment['SPARK_HOME']}/bin/spark-class",
                f"org.apache.spark.deploy.{role.lower()}.{role}",
                *("--host", LOOPBACK, "--port", str(port), "--webui-port", str(unused_port())),
                *words,
            ]
            stack.enter_context(serving(command, port, folder / f"{name}.log", environment))
            return port

        master = f"spark://{LOOPBACK}:{start('Master', 'master')}"
        for number in range(workers):
            name = f"worker{number}"
            start("Worker", name, "--cores", "1", "--memory", "2g", "--work-dir", name, master)
        yield master


@contextmanager
def spark_server(folder: Path, settings: Mapping[str, str], workers: int = 0) -> Iterator[int]:
    """Yields the port of Spark Connect."""
    home = package_folder("pyspark")
    with (home / "fetch.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        fetch_libraries(home)
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    port = unused_port()
    with ExitStack() as stack:
        master = (
            stack.enter_context(standalone(folder, workers, environment)) if workers else "local[2]"
        )
        command = [f"{home}/bin/spark-submit", "--master", master]
        for key, value in (base_settings(folder, port) | dict(settings)).items():
            command += ["--conf", f"{key}={value}"]
        command += [
            "--class",
            "org.apache.spark.sql.connect.service.SparkConnectServer",
            "spark-internal",
        ]
        stack.enter_context(serving(command, port, folder / "spark.log", environment))
        yield port
