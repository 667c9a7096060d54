"""Frames: a 32-bit length, then `marshal` data to the runner or JSON from it.

`marshal` copies strings as they are, which makes it several times cheaper than JSON. It is never read here.
"""

from __future__ import annotations

import json
import marshal
from collections.abc import Callable
from datetime import date
from pathlib import PurePath
from typing import Any

from .plugin import PluginError

PROTOCOL = 1
MAX_FRAME_BYTES = 128 << 20
EMPTY = bytes(4)

# Reads up to so many bytes, and none at the end.
Read = Callable[[int], bytes]


def encode(message: Any) -> bytes:
    try:
        data = marshal.dumps(message, 2)
    except ValueError:
        try:
            data = marshal.dumps(json.loads(json.dumps(message, default=_describe, skipkeys=True)), 2)
        except (ValueError, RecursionError) as error:
            raise PluginError(f"the call cannot be sent: {error}") from error
    if (length := len(data)) > MAX_FRAME_BYTES:
        raise PluginError(f"the call passes the limit of {MAX_FRAME_BYTES >> 20} MiB")
    return length.to_bytes(4, "little") + data


def _describe(value: object) -> str:
    """A live object's own text could hold anything, keys included."""
    return str(value) if isinstance(value, (PurePath, date)) else f"<{type(value).__name__}>"


def receive(read: Read, start: bytes = b"") -> Any:
    """The frame that begins with `start`. Raises EOFError at the end."""
    length = int.from_bytes(start + _exactly(read, 4 - len(start)), "little")
    if length > MAX_FRAME_BYTES:
        raise PluginError(f"its answer passes the limit of {MAX_FRAME_BYTES >> 20} MiB")
    return json.loads(_exactly(read, length)) if length else {"result": None}


def _exactly(read: Read, length: int) -> bytes:
    pieces = []
    while length:
        if not (piece := read(min(length, 1 << 16))):
            raise EOFError
        pieces.append(piece)
        length -= len(piece)
    return b"".join(pieces)
