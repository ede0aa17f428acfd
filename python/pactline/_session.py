"""One command of the core, in a process of its own.

Two copies of SQLite or DuckDB in one process do not see each other's file locks, and the core needs a
newer libstdc++ than Python may have loaded. In a process of its own it shares nothing with the user's.
"""

import contextlib
import functools
import importlib.metadata
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from ._calls import Calls, Loader, Request
from ._channel import Channel, HungUp
from .results import Diagnostic, failure

PROGRAM = Path(__file__).parent / "_core/bin/pactline"


@functools.cache
def installed_engines() -> list[str]:
    """Each entry point is named after a URL scheme, and gives the path of a library."""
    found = []
    for entry in importlib.metadata.entry_points(group="pactline.engines"):
        try:
            library = entry.load()
            found.append(
                f"{entry.name}={os.path.abspath(library() if callable(library) else library)}"
            )
        except Exception as error:
            warnings.warn(f"the engine plugin `{entry.name}` is left out: {error}", stacklevel=1)
    return found


def environment() -> dict[str, str]:
    engines = [os.environ.get("PACTLINE_ENGINES", ""), *installed_engines()]
    return {**os.environ, "PACTLINE_ENGINES": ":".join(filter(None, engines))}


class Session:
    def __init__(self, source: Request | Loader) -> None:
        self.calls = Calls(source)
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self.connection: socket.socket | None = None
        self.is_interrupted = False
        self.output: IO[bytes] | None = None
        self.answer: dict[str, Any] = {}

    def ask(self, *words: str) -> dict[str, Any]:
        """Returns the command's JSON. After an interruption, `answer` still has it."""
        with tempfile.TemporaryFile() as self.output:
            code = self.serve("__library", ["--format=json", *words], self.output)
        if not self.answer:
            message = f"Pactline's process ended with {code} and gave no answer"
            hint = (
                "if it was a run, repeat it under the same `run_id`, which publishes nothing twice"
            )
            raise failure(
                [Diagnostic("PMEXEC105", "error", message, hint, text=f"{message}: {hint}")], None
            )
        return self.answer

    def serve(self, mode: str, words: Sequence[str], output: IO[bytes]) -> int:
        """Answers the core's calls on this thread until it ends, and returns its exit code."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.settimeout(None)  # Whatever `socket.setdefaulttimeout` has said.
            theirs.settimeout(None)
            try:
                if not self.start([mode, str(theirs.fileno()), *words], ours, theirs, output):
                    return -signal.SIGTERM
                while True:
                    self.calls.answer(Channel(ours))
            except HungUp:
                pass
            except BaseException:
                self.interrupt()
                raise
            finally:
                code = self.settle()
        return code

    def start(
        self, words: list[str], ours: socket.socket, theirs: socket.socket, output: IO[bytes]
    ) -> bool:
        with self.lock, theirs:
            if not self.is_interrupted:
                self.connection = ours
                # In a group of its own, it hears of Ctrl-C only from here.
                self.process = subprocess.Popen(
                    [PROGRAM, *words],
                    stdout=output,
                    pass_fds=[theirs.fileno()],
                    env=environment(),
                    start_new_session=True,
                )
            return not self.is_interrupted

    def interrupt(self) -> None:
        """Any thread may call it. The core cancels its statement, rolls back, and ends."""
        with self.lock, contextlib.suppress(OSError):
            self.is_interrupted = True
            if self.process and self.connection:
                self.process.terminate()
                self.connection.shutdown(socket.SHUT_RDWR)

    def settle(self) -> int:
        """Waits for the core's end, and reads its answer."""
        code = self.process.wait() if self.process else 0
        with self.lock, contextlib.suppress(ValueError):  # It is closed, or holds no JSON.
            if self.output:
                self.output.seek(0)
                self.answer = json.load(self.output)
        return code
