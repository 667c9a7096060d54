"""Frames on a socket: a 32-bit length, then `marshal` data to the runner or JSON from it.

`marshal` copies strings as they are, which makes it several times cheaper than JSON. It is never read here.
"""

from __future__ import annotations

import json
import marshal
import socket
import struct
from datetime import date
from pathlib import PurePath
from typing import Any

from .plugin import PluginError

PROTOCOL = 1
MAX_FRAME_BYTES = 128 << 20
EMPTY = bytes(4)


def encode(message: Any) -> bytes:
    try:
        data = marshal.dumps(message, 2)
    except ValueError:
        try:
            data = marshal.dumps(json.loads(json.dumps(message, default=_describe, skipkeys=True)), 2)
        except (ValueError, RecursionError) as error:
            raise PluginError(f"the call cannot be sent: {error}") from error
    if len(data) > MAX_FRAME_BYTES:
        raise PluginError(f"the call passes the limit of {MAX_FRAME_BYTES >> 20} MiB")
    return len(data).to_bytes(4, "little") + data


def _describe(value: object) -> str:
    """A live object's own text could hold anything, keys included."""
    return str(value) if isinstance(value, (PurePath, date)) else f"<{type(value).__name__}>"


def receive(connection: socket.socket, start: bytes = b"") -> Any:
    """The frame that begins with `start`. Raises EOFError at the socket's end."""
    length = int.from_bytes(_complete(connection, start, 4), "little")
    if length > MAX_FRAME_BYTES:
        raise PluginError(f"its answer passes the limit of {MAX_FRAME_BYTES >> 20} MiB")
    return json.loads(_complete(connection, b"", length)) if length else {"result": None}


def _complete(connection: socket.socket, data: bytes, length: int) -> bytes:
    while len(data) < length:
        if not (more := connection.recv(length - len(data), socket.MSG_WAITALL)):
            raise EOFError
        data += more
    return data


def set_timeout(connection: socket.socket, option: int, seconds: int) -> None:
    """The kernel's own timeout, which unlike Python's costs no extra system call. It raises BlockingIOError."""
    connection.setsockopt(socket.SOL_SOCKET, option, struct.pack("@ll", seconds, 0))


def pair() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    for end in ours, theirs:
        # Somebody in Hermes may have set a default timeout.
        end.setblocking(True)
    return ours, theirs
