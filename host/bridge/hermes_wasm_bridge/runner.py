"""One runner process: a channel for each call in flight, and a control socket for everything else."""

from __future__ import annotations

import contextlib
import logging
import socket
import subprocess
import threading
from typing import Any

from . import wire
from .plugin import Answerer, Fields, Plugin, PluginError, Request, logger

# The runner keeps each deadline itself. These only catch a runner that is frozen.
GRACE_SECONDS = 2
SEND_SECONDS = 5


class NotDelivered(PluginError):
    """The runner had ended before it read the call, so another can take it."""


class Runner:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._deadlines: dict[str, int] = plugin.spec["deadlines"]
        self._idle: dict[str, list[socket.socket]] = {kind: [] for kind in self._deadlines}
        self._send_lock = threading.Lock()
        self._failure: str | None = None
        self.is_alive = True
        self.inputs: Fields = plugin.operator.inputs()
        command, environment = plugin.operator.command_line("serve", plugin.name), plugin.operator.environment()
        self._control, theirs = wire.pair()
        try:
            with theirs:
                # Its own session keeps the user's Ctrl+C from it.
                self._process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                    cwd="/",
                    start_new_session=True,
                )
            wire.set_timeout(self._control, socket.SO_SNDTIMEO, SEND_SECONDS)
            self._control.sendall(wire.encode((wire.PROTOCOL, self.inputs, plugin.spec["sha256"])))
        except OSError as error:
            self._control.close()
            raise PluginError(f"its runner could not start: {error}") from error
        self._listener = threading.Thread(target=self._listen, name=f"hermes-wasm {plugin.name}", daemon=True)
        self._listener.start()

    def call(self, request: Request, answerer: Answerer | None) -> Any:
        frame, idle = wire.encode(request), self._idle[request[0]]
        try:
            channel = idle.pop()
        except IndexError:
            channel = self._open_channel(request[0])
        try:
            channel.sendall(frame)
            start = channel.recv(4)
            reply = None if start == wire.EMPTY else self._converse(channel, start, answerer)
        except BaseException as error:
            channel.close()
            if isinstance(error, (OSError, EOFError)):
                raise self._explain(error) from error
            raise
        idle.append(channel)
        if reply is None:
            return None
        if "error" in reply:
            raise PluginError(reply["error"])
        return reply["result"]

    def _converse(self, channel: socket.socket, start: bytes, answerer: Answerer | None) -> Fields:
        reply: Fields = wire.receive(channel, start)
        while "question" in reply:
            try:
                channel.sendall(wire.encode(_attempt(answerer, reply)))
                reply = wire.receive(channel)
            except ConnectionError as error:
                # The call has begun and may have acted, so no other runner may take it.
                raise EOFError from error
        return reply

    def _open_channel(self, kind: str) -> socket.socket:
        ours, theirs = wire.pair()
        with theirs:
            wire.set_timeout(ours, socket.SO_SNDTIMEO, self._deadlines[kind])
            wire.set_timeout(ours, socket.SO_RCVTIMEO, self._deadlines[kind] + GRACE_SECONDS)
            self.send("channel", attachment=theirs)
        return ours

    def send(self, verb: str, subject: Any = None, body: Any = None, attachment: socket.socket | None = None) -> None:
        frame = wire.encode((verb, subject, body))
        try:
            with self._send_lock:
                sent = socket.send_fds(self._control, [frame], [attachment.fileno()]) if attachment else 0
                self._control.sendall(frame[sent:])
        except OSError as error:
            raise self._explain(error) from error
        except BaseException:
            # Half a frame may have gone.
            self.kill()
            raise

    def _explain(self, error: Exception) -> PluginError:
        self.kill()
        if isinstance(error, BlockingIOError):
            return PluginError("its runner stopped answering")
        if threading.current_thread() is not self._listener:
            self._listener.join(GRACE_SECONDS)
        if self._failure:
            return PluginError(self._failure)
        # A socket that closes with data unread is reset.
        kind = NotDelivered if isinstance(error, ConnectionError) else PluginError
        return kind(f"its runner ended with status {self._process.returncode}")

    def _listen(self) -> None:
        try:
            with contextlib.suppress(OSError, EOFError):
                while True:
                    self._hear(wire.receive(self._control))
        finally:
            self.kill()
            self._process.wait()
            with self._send_lock:
                self._control.close()
            for idle in self._idle.values():
                with contextlib.suppress(IndexError):
                    while True:
                        idle.pop().close()

    def _hear(self, message: Fields) -> None:
        if "log" in message:
            level = logging.getLevelNamesMapping()[message["level"].upper()]
            self._plugin.operator.in_profile(logger.log, level, "%s: %s", self._plugin.name, message["log"])
        elif "failed" in message:
            self._failure = message["failed"]
            self._plugin.warn(f"it could not start: {self._failure}")
        else:
            from .questions import SLOW

            if message["question"] in SLOW:
                threading.Thread(target=self._answer, args=(message,), daemon=True).start()
            else:
                self._answer(message)

    def _answer(self, question: Fields) -> None:
        from .questions import answer

        outcome = _attempt(lambda asked: self._plugin.operator.in_profile(answer, self._plugin, asked), question)
        with contextlib.suppress(PluginError):
            self.send("answer", question["id"], outcome)

    def finish(self, seconds: float, *, has_callers: bool) -> None:
        """Gives the runner that long for its queued work, and for calls that Hermes still waits for."""
        with contextlib.suppress(PluginError):
            self.send("finish", seconds, has_callers)
        self._listener.join(seconds + GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        self.is_alive = False
        self._process.kill()


def _attempt(answerer: Answerer | None, question: Fields) -> tuple[bool, Any]:
    if answerer is None:
        return False, "this call cannot ask that"
    try:
        return True, answerer(question)
    except Exception as error:
        return False, str(error)
