import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest
from systems import BigQuerySchema, DatabricksSchema, SnowflakeSchema, SparkSchema

from scripts.postgres import unused_port
from scripts.spark import package_folder, serving, spark_server

STAND_INS = Path(shutil.which("pactline")).parents[1] / "lib"
numbers = itertools.count()

os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "GCE_METADATA_HOST": "127.0.0.1:9",
    "PACTLINE_SPARK_DRIVER": str(package_folder("adbc_driver_spark") / "libadbc_driver_spark.so"),
    "PACTLINE_BIGQUERY_DRIVER": str(STAND_INS / "libbigquery_stand_in.so"),
    "PACTLINE_DATABRICKS_DRIVER": str(STAND_INS / "libdatabricks_stand_in.so"),
}

# Thousands of tiny queries are quicker uncompiled. The cluster of test_cluster.py compiles them.
QUICK_JVM = [
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=512m",
    "-XX:+UseSerialGC",
    "-XX:+UseTransparentHugePages",
    "-Xms2g",
    "-Xmn1g",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-Djdk.lang.Process.launchMechanism=vfork",  # Hadoop runs chmod for each file that it writes.
]
QUICK = {
    "spark.driver.extraJavaOptions": " ".join(QUICK_JVM),
    "spark.buffer.pageSize": "1m",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.artifact.isolation.enabled": "false",
}
# Settings that Pactline must not depend on are made unusual.
UNUSUAL = {"spark.sql.session.timeZone": "Asia/Kathmandu", "spark.sql.ansi.enabled": "false"}


@pytest.fixture(scope="session")
def spark_port(tmp_path_factory):
    with spark_server(tmp_path_factory.mktemp("spark"), QUICK | UNUSUAL) as port:
        yield port


@pytest.fixture(scope="session")
def snowflake_port(tmp_path_factory):
    port = unused_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "fakesnow.server:app",
        "--host=127.0.0.1",
        f"--port={port}",
    ]
    with serving(command, port, tmp_path_factory.mktemp("snowflake") / "log", os.environ):
        yield port


@pytest.fixture(scope="session")
def bigquery_port(tmp_path_factory):
    port = unused_port()
    command = [
        sys.executable,
        str(Path(__file__).with_name("start_bigquery.py")),
        "start",
        f"--rest-port={port}",
        "--grpc-port=0",
    ]
    with serving(command, port, tmp_path_factory.mktemp("bigquery") / "log", os.environ):
        os.environ["BIGQUERY_EMULATOR"] = f"http://127.0.0.1:{port}"
        yield port


@pytest.fixture
def make_schema(request, project):
    def make(system):
        name = f"test{next(numbers)}"
        if system == "snowflake":
            return SnowflakeSchema(request.getfixturevalue("snowflake_port"), name)
        if system == "bigquery":
            schema = BigQuerySchema(request.getfixturevalue("bigquery_port"), name)
            project.environment["BIGQUERY_EMULATOR"] = os.environ["BIGQUERY_EMULATOR"]
            return schema
        port = request.getfixturevalue("spark_port")
        return (
            DatabricksSchema(port, name)
            if system == "databricks"
            else SparkSchema(port, name, system)
        )

    return make


@pytest.fixture
def there(request, make_schema):
    """Tests name the system with `on`."""
    return make_schema(request.param)
