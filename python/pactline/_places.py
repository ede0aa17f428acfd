"""Where the user wrote a thing, so that a message can point there."""

import inspect
import os
import sys
from types import FrameType
from typing import Any, NamedTuple

# The keys that src/host/nodes.hpp knows.
AT = "\0at"
SQL = "\0sql"

NOT_THE_USERS = {
    "pactline",
    "pydantic",
    "abc",
    "dataclasses",
    "typing",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
}


class Place(NamedTuple):
    file: str
    line: int


class Mistake(Exception):
    """One that only Python can find. It is reported like any other."""

    def __init__(self, message: str, hint: str, at: Place | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.at = at


def is_the_users(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").split(".")[0] not in NOT_THE_USERS


def users_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and not is_the_users(frame):
        frame = frame.f_back
    return frame


def here() -> Place:
    frame = users_frame()
    return Place(frame.f_code.co_filename.removeprefix(os.getcwd() + os.sep), frame.f_lineno)


def annotations_of(new_class: type) -> dict[str, Any]:
    """Its own. Text is evaluated where the class stands, which may be inside a function."""
    return inspect.get_annotations(new_class, locals=dict(users_frame().f_locals), eval_str=True)


def sql_text(text: str, at: Place) -> dict[str, object]:
    return {SQL: text, AT: at}
