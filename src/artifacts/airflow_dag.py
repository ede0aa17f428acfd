"""An Airflow 3 DAG, written by `pactline compile --target airflow`.

A task runs one connected part of the pipeline under Airflow's run id, so a retry publishes nothing
twice. The `conf` of a run sets parameters. Credentials come from the worker, as the profile says.
"""

import json
import os
import shutil
import subprocess
import sysconfig
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, BaseOperator

try:
    from airflow.sdk.exceptions import AirflowFailException
except ImportError:  # Early releases of Airflow 3.
    from airflow.exceptions import AirflowFailException

DAG_ID = "pipeline"
SCHEDULE: str | None = None
PROJECT: list[str] = []
TASKS: dict[str, str | None] = {}

# Wrong usage, an invalid project, no plan, and a broken contract.
HOPELESS = {2, 10, 12, 17}


def find_program() -> str:
    folders = [os.environ.get("PATH", ""), sysconfig.get_path("scripts")]
    program = shutil.which("pactline", path=os.pathsep.join(folders))
    if program is None:
        raise AirflowFailException("this worker has no `pactline` on its PATH")
    return program


class PactlineRun(BaseOperator):
    def __init__(self, *, node: str | None, **options: Any) -> None:
        super().__init__(**options)
        others = [f"--beside={other}" for other in TASKS.values() if other != node]
        self.part = [f"--part={node}", *others] if node else []
        self.process: subprocess.Popen[str] | None = None

    def execute(self, context: Any) -> None:
        command = [find_program(), "run", *PROJECT, *self.part, f"--run-id={context['run_id']}"]
        for name, value in (context["dag_run"].conf or {}).items():
            if value is None:
                raise AirflowFailException(
                    f"`{name}` is null, which cannot be passed with `--param`"
                )
            command.append(
                f"--param={name}={value if isinstance(value, str) else json.dumps(value)}"
            )
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        ) as self.process:
            try:
                for line in self.process.stdout or []:
                    self.log.info("%s", line.rstrip())
            except BaseException:
                self.on_kill()
                raise
        if code := self.process.returncode:
            failure = AirflowFailException if code in HOPELESS else RuntimeError
            raise failure(f"pactline exited with {code}")

    def on_kill(self) -> None:
        if self.process is not None:
            self.process.terminate()


with DAG(
    DAG_ID,
    schedule=SCHEDULE,
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1)},
    tags=["pactline"],
) as dag:
    for task_id, node in TASKS.items():
        PactlineRun(task_id=task_id, node=node)
