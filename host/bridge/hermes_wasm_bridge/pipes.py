"""The pipes that calls travel on. A pipe wakes the other side for about a fifth less than a socket does."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import socket
import threading
import time
from collections.abc import Callable
from io import FileIO
from typing import Any

from . import wire
from .baton import Baton
from .plugin import Answerer, Fields

ROOMY_BYTES = 256 << 10
STALL_SECONDS = 5


def _pipe(*, is_roomy: bool) -> tuple[FileIO, FileIO]:
    reader, writer = os.pipe()
    # A large call then goes in one piece. Only Linux can do this, and it rations the room.
    with contextlib.suppress(AttributeError, OSError):
        if is_roomy:
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, ROOMY_BYTES)
    return FileIO(reader, "r"), FileIO(writer, "w")


def socket_pair() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    # Somebody in Hermes may have set a default timeout.
    for end in ends:
        end.setblocking(True)
    return ends


def attempt(answerer: Answerer | None, question: Fields) -> tuple[bool, Any]:
    """An answer as the runner reads it."""
    if answerer is None:
        return False, "this call cannot ask that"
    try:
        return True, answerer(question)
    except Exception as error:
        return False, str(error)


class Channel:
    """Carries one call at a time, which waits for its answer. With a baton, it passes that where it would block."""

    __slots__ = ("_answers", "_baton", "_calls", "_offer", "_wait", "seconds_left")

    def __init__(self, hand_over: Callable[[FileIO, FileIO, socket.socket], None], *, is_roomy: bool) -> None:
        their_calls, self._calls = _pipe(is_roomy=is_roomy)
        self._answers, their_answers = _pipe(is_roomy=False)
        self._offer, their_offer = socket_pair()
        self._baton: Baton | None = None
        self._wait: Callable[[], bool] = self._meet
        self._set_blocking(False)
        # While a call waits. Another thread counts it down, which spares each call a timer.
        self.seconds_left: float | None = None
        with their_calls, their_answers, their_offer:
            hand_over(their_calls, their_answers, their_offer)

    def _meet(self) -> bool:
        """The first wait learns how to wait."""
        self._baton = Baton.accept(self._offer)
        self._wait = self._baton.pass_over if self._baton else lambda: False
        self._set_blocking(not self._baton)
        return False

    def _set_blocking(self, is_blocking: bool) -> None:
        for end in self._calls, self._answers:
            os.set_blocking(end.fileno(), is_blocking)

    def call(self, frame: bytes, seconds: float, answerer: Answerer | None) -> Fields | None:
        """The reply, or None for no opinion. BrokenPipeError means that the call was never read."""
        self.seconds_left = seconds
        if (sent := self._calls.write(frame) or 0) < len(frame):
            self._send(memoryview(frame)[sent:])
        reply = None if self._wait() else self._converse(seconds, answerer)
        self.seconds_left = None
        return reply

    def _converse(self, seconds: float, answerer: Answerer | None) -> Fields | None:
        if (start := self._read(4)) == wire.EMPTY:
            return None
        reply: Fields = wire.receive(self._read, start)
        while "question" in reply:
            self.seconds_left = None
            answer = wire.encode(attempt(answerer, reply))
            self.seconds_left = seconds
            try:
                self._send(memoryview(answer))
            except BrokenPipeError as error:
                # The call has begun and may have acted, so no other runner may take it.
                raise EOFError from error
            reply = wire.receive(self._read)
        return reply

    def _read(self, most: int) -> bytes:
        while (data := self._answers.read(most)) is None:
            if self._wait():
                return wire.EMPTY
        return data

    def _send(self, rest: memoryview) -> None:
        while rest := rest[self._calls.write(rest) or 0 :]:
            self._wait()

    def close(self) -> None:
        self.seconds_left = None
        for end in self._calls, self._answers, self._offer, self._baton:
            if end is not None:
                end.close()


class Queue:
    """Carries the calls that return nothing. The runner reads a burst of them together, which spares waking it."""

    def __init__(self, hand_over: Callable[[FileIO], None], hurry: Callable[[], None]) -> None:
        theirs, self._calls = _pipe(is_roomy=True)
        os.set_blocking(self._calls.fileno(), False)
        self._hurry = hurry
        self._lock = threading.Lock()
        with theirs:
            hand_over(theirs)

    def put(self, frame: bytes) -> bool:
        """False once the queue is closed."""
        with self._lock:
            if self._calls.closed:
                return False
            if (sent := self._calls.write(frame) or 0) < len(frame):
                self._put_rest(memoryview(frame)[sent:])
            return True

    def _put_rest(self, rest: memoryview) -> None:
        room = select.poll()
        room.register(self._calls, select.POLLOUT)
        deadline = time.monotonic() + STALL_SECONDS
        while rest:
            if not room.poll(0):
                self._hurry()
                if not room.poll(1000 * max(0, deadline - time.monotonic())):
                    raise TimeoutError
            rest = rest[self._calls.write(rest) or 0 :]

    def close(self) -> None:
        with self._lock:
            self._calls.close()

    def disown(self) -> None:
        """In a forked child, where the lock may be held for good."""
        self._calls.close()
