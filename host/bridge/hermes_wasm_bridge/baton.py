"""Lets the two ends of a channel take turns on one core: the other half of the runner's `baton.rs`."""

from __future__ import annotations

import os
import socket
import sys
import time
from fcntl import ioctl

# SECCOMP_IOCTL_NOTIF_RECV and SECCOMP_IOCTL_NOTIF_SEND. A notice and its reply both begin with an id of 8 bytes.
RECEIVE, NOTICE_BYTES = 0xC0502100, 80
SEND, REPLY_BYTES = 0xC0182101, 24
# Where a notice has the second argument of the runner's call.
FLAG = 40


class Baton:
    __slots__ = ("_descriptor", "_flag", "_listener", "_reply")

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._listener = os.fdopen(descriptor, "rb", buffering=0)
        self._reply = bytearray(REPLY_BYTES)
        self._flag = 0

    @staticmethod
    def accept(offer: socket.socket) -> Baton | None:
        """Waits for the runner's one byte, with which a baton comes if its system has them."""
        with offer:
            _, extras, *_ = offer.recvmsg(1, socket.CMSG_LEN(4), getattr(socket, "MSG_CMSG_CLOEXEC", 0))
        return Baton(int.from_bytes(extras[0][2], sys.byteorder)) if extras else None

    def pass_over(self) -> bool:
        """Wakes the runner, and sleeps until it passes the baton back, it ends, or a signal comes.

        True if it has changed its flag, which stands for an empty frame.
        """
        notice = bytearray(NOTICE_BYTES)
        try:
            try:  # noqa: SIM105
                ioctl(self._descriptor, SEND, self._reply)
            except (FileNotFoundError, BlockingIOError):
                # It is awake already.
                pass
            ioctl(self._descriptor, RECEIVE, notice)
        except (FileNotFoundError, InterruptedError):
            # A runner that is ending has its pipes open a little longer, and the caller would spin until they close.
            time.sleep(0.001)
            return False
        self._reply[:8] = notice[:8]
        before, self._flag = self._flag, notice[FLAG]
        return self._flag != before

    def close(self) -> None:
        self._listener.close()
