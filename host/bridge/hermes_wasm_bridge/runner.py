"""One runner process: pipes for its calls, and a control socket for everything else."""

from __future__ import annotations

import contextlib
import logging
import socket
import subprocess
import threading
from functools import partial
from io import FileIO
from typing import Any

from . import wire
from .pipes import Channel, Queue, attempt, socket_pair
from .plugin import Answerer, Fields, Plugin, PluginError, Request, logger

# The runner keeps each deadline itself. This much later, it counts as frozen.
GRACE_SECONDS = 2


class NotDelivered(PluginError):
    """The runner had ended before it read the call, so another can take it."""


class Runner:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._patience = {kind: seconds + GRACE_SECONDS for kind, seconds in plugin.spec["deadlines"].items()}
        self._channels: list[Channel] = []
        self._idle: list[Channel] = []
        self._send_lock = threading.Lock()
        self._failure: str | None = None
        self.is_alive = True
        self.inputs: Fields = plugin.operator.inputs()
        command, environment = plugin.operator.command_line("serve", plugin.name), plugin.operator.environment()
        self._control, theirs = socket_pair()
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
            self._control.sendall(wire.encode((wire.PROTOCOL, self.inputs, plugin.spec["sha256"])))
        except OSError as error:
            self._control.close()
            raise PluginError(f"its runner could not start: {error}") from error
        self._listener = threading.Thread(target=self._listen, name=f"hermes-wasm {plugin.name}", daemon=True)
        self._listener.start()
        self._queue = Queue(partial(self._hand_over, "queue"), partial(self.send, "hurry"))

    def call(self, request: Request, answerer: Answerer | None) -> Any:
        frame = wire.encode(request)
        try:
            channel = self._idle.pop()
        except IndexError:
            channel = Channel(partial(self._hand_over, "channel"), is_roomy=not self._channels)
            self._channels.append(channel)
        try:
            reply = channel.call(frame, self._patience[request[0]], answerer)
        except BaseException as error:
            self._channels.remove(channel)
            channel.close()
            if isinstance(error, (OSError, EOFError)):
                raise self._explain(error) from error
            raise
        self._idle.append(channel)
        if reply is None:
            return None
        if "error" in reply:
            raise PluginError(reply["error"])
        return reply["result"]

    def enqueue(self, session: str, request: Request) -> None:
        frame = wire.encode((session, request))
        try:
            is_taken = self._queue.put(frame)
        except BaseException as error:
            raise self._give_up(error) from None
        if not is_taken:
            raise NotDelivered("its runner is finishing")

    def count_down(self, seconds: float) -> None:
        """Ends a runner that has kept a call waiting past its deadline, which frees that call."""
        for channel in self._channels.copy():
            if (left := channel.seconds_left) is not None:
                if left <= 0:
                    self._explain(TimeoutError())
                elif channel.seconds_left is left:
                    channel.seconds_left = left - seconds

    def _hand_over(self, verb: str, *ends: FileIO | socket.socket) -> None:
        self.send(verb, attachments=[end.fileno() for end in ends])

    def send(self, verb: str, subject: Any = None, body: Any = None, attachments: list[int] | None = None) -> None:
        frame = wire.encode((verb, subject, body))
        try:
            with self._send_lock:
                sent = socket.send_fds(self._control, [frame], attachments) if attachments else 0
                self._control.sendall(frame[sent:])
        except BaseException as error:
            raise self._give_up(error) from None

    def _give_up(self, error: BaseException) -> BaseException:
        """Half a frame may have gone, so nothing more can."""
        self.kill()
        return self._explain(error) if isinstance(error, OSError) else error

    def _explain(self, error: Exception) -> PluginError:
        if isinstance(error, TimeoutError):
            self._failure = "its runner stopped answering"
        self.kill()
        if threading.current_thread() is not self._listener:
            self._listener.join(GRACE_SECONDS)
        if self._failure:
            return PluginError(self._failure)
        kind = NotDelivered if isinstance(error, ConnectionError) else PluginError
        return kind(f"its runner ended with status {self._process.returncode}")

    def _listen(self) -> None:
        try:
            with contextlib.suppress(OSError, EOFError):
                while True:
                    self._hear(wire.receive(self._control.recv))
        finally:
            self.kill()
            self._process.wait()
            with self._send_lock:
                self._control.close()
            with contextlib.suppress(IndexError):
                while True:
                    self._idle.pop().close()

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

        outcome = attempt(lambda asked: self._plugin.operator.in_profile(answer, self._plugin, asked), question)
        with contextlib.suppress(PluginError):
            self.send("answer", question["id"], outcome)

    def finish(self, seconds: float, *, has_callers: bool) -> None:
        """Gives the runner that long for its queued work, and for calls that Hermes still waits for."""
        self._queue.close()
        with contextlib.suppress(PluginError):
            self.send("finish", seconds, has_callers)
        self._listener.join(seconds + GRACE_SECONDS)
        self.kill()

    def disown(self) -> None:
        """In a forked child. The runner finishes only once every copy of these two is closed."""
        self._queue.disown()
        self._control.close()

    def kill(self) -> None:
        self.is_alive = False
        self._process.kill()
