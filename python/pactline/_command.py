"""The `pactline` command. The core does all of it, and asks here for a pipeline that is Python's."""

import dataclasses
import os
import re
import signal
import sys
import traceback
from functools import partial
from types import FrameType
from typing import IO, NoReturn

from ._calls import Request
from ._places import Mistake, is_the_users
from ._session import PROGRAM, Session, environment
from ._targets import find_named, find_profile
from .pipelines import Pipeline
from .profiles import Memory

# src/cli/python.cpp must agree, or the two would hand a command back and forth.
TARGET = re.compile(r"[^-].*\.py:[^\s/:]+", re.DOTALL)
TAKE_ANY_TEXT = {"--param", "--profile", "--run-id"}

HAS_SECRET = re.compile(r" {4}.*(passw|secret|token|api_key|://\S*@)", re.IGNORECASE)
EXECUTION_FAILED = 13


def take_target(words: list[str]) -> str | None:
    for at, word in enumerate(words):
        if TARGET.fullmatch(word) and (at == 0 or words[at - 1] not in TAKE_ANY_TEXT):
            return words.pop(at)
    return None


def take_folder(words: list[str]) -> str:
    for at, word in enumerate(words):
        if word.startswith("-C") and (word != "-C" or at + 1 < len(words)):
            return words.pop(at)[2:] or words.pop(at)
    return "."


def load(target: str, missing_folder: str | None, profile: str) -> Request:
    if missing_folder:
        raise Mistake(f"there is no folder {missing_folder}", "check `-C`")
    module, pipeline = find_named(target)
    if not (isinstance(pipeline, type) and issubclass(pipeline, Pipeline)):
        raise Mistake(f"`{target}` is not a Pipeline", "name a subclass of pactline.Pipeline")
    chosen = find_profile(module, profile)
    if chosen and any(
        isinstance(asset, Memory) or (isinstance(asset, dict) and asset.get("plugin") == "memory")
        for asset in chosen.assets.values()
    ):
        raise Mistake(
            "the profile has a Memory asset, whose rows would be lost when this command ends",
            "use a file or a table",
            chosen._at,
        )
    return dataclasses.replace(pipeline._request(chosen), target=target)


class Signalled(BaseException):
    """Its argument is the signal's number."""


def interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise Signalled(number)


def print_traceback(error: BaseException) -> None:
    """From the user's own code on, and without the lines of it that may hold a secret."""
    frames = error.__traceback__
    while frames and not is_the_users(frames.tb_frame):
        frames = frames.tb_next
    if frames or isinstance(error, SyntaxError):
        lines = "".join(traceback.format_exception(type(error), error, frames)).splitlines()
        print(*(line for line in lines if not HAS_SECRET.match(line)), sep="\n", file=sys.stderr)


def set_output_aside() -> IO[bytes]:
    """Standard output is for results alone, and so not for what the user's code prints."""
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return results


def main() -> NoReturn:
    words = sys.argv[1:]
    target = take_target(words)
    if target is None:
        os.execve(PROGRAM, ["pactline", *words], environment())
    folder = take_folder(words)
    if is_there := os.path.isdir(folder):
        os.chdir(folder)
    session = Session(partial(load, target, None if is_there else folder))
    for number in [signal.SIGINT, signal.SIGTERM]:
        signal.signal(number, interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it.
        signal.signal(signal.SIGHUP, interrupt)
    try:
        code = session.serve("__command", words, set_output_aside())
    except Signalled as stop:
        code = -stop.args[0]
    except SystemExit as error:  # Even with 0, the command has not done its work.
        session.calls.cause, code = error, EXECUTION_FAILED
    if session.calls.cause:
        print_traceback(session.calls.cause)
    sys.exit(code if code >= 0 else 128 - code)
