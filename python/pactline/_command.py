"""The `pactline` command. The core does all of it, and asks here for a pipeline that is Python's."""

import contextlib
import dataclasses
import os
import re
import signal
import sys
from functools import partial
from types import FrameType
from typing import NoReturn

from ._calls import Request
from ._places import Mistake
from ._session import PROGRAM, Session, environment
from ._targets import find_named, find_profile
from .pipelines import Pipeline

# src/cli/python.cpp must agree, or the two would hand a command back and forth.
TARGET = re.compile(r"[^-].*\.py:[^\s/:]+", re.DOTALL)
TAKE_ANY_TEXT = {"--param", "--profile", "--run-id"}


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
    return dataclasses.replace(pipeline._request(find_profile(module, profile)), target=target)


def interrupt(number: int, frame: FrameType | None) -> NoReturn:
    sys.exit(128 + number)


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
    # Standard output is for results alone, and so not for what the user's functions print.
    with contextlib.redirect_stdout(sys.stderr):
        code = session.serve("__command", words)
        session.calls.print_cause()
    sys.exit(code if code >= 0 else 128 - code)
