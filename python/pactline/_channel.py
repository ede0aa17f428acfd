"""The socket to the core's process. src/host/channel.hpp has the form of its frames."""

import json
import socket
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native

HEADER = struct.Struct("=cQ")


class HungUp(BaseException):
    """The core has ended, or was interrupted. It is no failure of the user's function."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def receive(self) -> tuple[dict[str, Any], list[_native.Rows]]:
        """A message and its tables."""
        tables: list[_native.Rows] = []
        while True:
            letter, size = HEADER.unpack(self.read(HEADER.size))
            content = self.read(size)
            if letter == b"M":
                message = json.loads(content)
                return message, tables[len(tables) - message.pop("tables") :]
            if letter == b"T":
                tables.append(_native.Rows())
            tables[-1].add(content)

    def send_table(self, pieces: Iterable[bytes]) -> None:
        for at, piece in enumerate(pieces):
            self.send(b"R" if at else b"T", piece)

    def send_answer(self, answer: Mapping[str, object]) -> None:
        self.send(b"M", json.dumps(answer, ensure_ascii=False).encode())

    def send(self, letter: bytes, content: bytes) -> None:
        try:
            self.connection.sendall(
                HEADER.pack(letter, len(content)) + content, socket.MSG_NOSIGNAL
            )
        except ConnectionError:
            raise HungUp from None

    def read(self, size: int) -> bytes:
        content = b""
        while len(content) < size:
            try:
                more = self.connection.recv(size - len(content), socket.MSG_WAITALL)
            except ConnectionError:
                more = b""
            if not more:
                raise HungUp
            content += more
        return content
