"""One Hermes session's private child of an MCP server: JSON-RPC over its pipes, one request at a time."""

from __future__ import annotations

import contextlib
import json
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

from .mcp_process import Command, Process, StartError, server_block

Json = dict[str, Any]

START_SECONDS = 30
CALL_SECONDS = 110
PROBE_SECONDS = 40
MESSAGE_BYTES = 64 << 20
TAIL_BYTES = 4096

_GREETING = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "hermes-wasm", "version": "1"}}


class NotSentError(Exception):
    """The server got nothing."""


class LostError(Exception):
    """The server may have got the request, and is now stopped."""


class RejectedError(Exception):
    """The server answered with a JSON-RPC error."""


class Child:
    """Starts on first need, and again on the call after a failure. It never repeats a request."""

    def __init__(self) -> None:
        self._connection: _Connection | None = None

    def call(self, server: str, flags: Mapping[str, str], tool: str, arguments: Json, seconds: float) -> Json:
        """The tool's result, within `seconds`."""
        deadline, subject = time.monotonic() + seconds, f"the MCP server {server}"
        try:
            block = server_block(server)
            if not self._connection:
                self._connection = _Connection(Process(Command.configured(server, flags)))
                self._connection.greet(min(seconds, _limit(block, "connect_timeout", START_SECONDS)))
            # Said, and not mended in silence: the plugin's references died with it.
            self._connection.check_running()
        except (StartError, LostError, RejectedError) as error:
            raise NotSentError(f"{subject} is not running: {error}{self._abandon()}") from error
        try:
            seconds = min(deadline - time.monotonic(), _limit(block, "timeout", CALL_SECONDS))
            return self._connection.request("tools/call", {"name": tool, "arguments": arguments}, seconds)
        except LostError as error:
            raise LostError(f"{subject} failed during {tool}: {error}{self._abandon()}") from error
        except KeyboardInterrupt:
            self.stop()
            raise

    def stop(self) -> None:
        self._abandon()

    def _abandon(self) -> str:
        connection, self._connection = self._connection, None
        last_words = connection.close()[-300:] if connection else ""
        return f" (it last said: {last_words})" if last_words else ""


def probe(server: str, flags: Mapping[str, str], arguments: Sequence[str], seconds: float) -> tuple[int, str, str]:
    """Run the server's command with more arguments, for its exit status and the ends of its two outputs."""
    process = Process(Command.configured(server, flags), arguments)
    process.stdin.close()
    stdout, stderr = _Tail(process.stdout), _Tail(process.stderr)
    seconds = min(seconds, _limit(server_block(server), "connect_timeout", PROBE_SECONDS))
    try:
        status = process.wait(seconds)
    finally:
        process.stop()
    if status is None:
        raise StartError(f"the probe of the MCP server {server} did not end within {seconds:.3g} s")
    return status, stdout.text(), stderr.text()


class _Connection:
    """Threads do the reading and writing, so that no wait outlasts its limit."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._stderr = _Tail(process.stderr)
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[Json | LostError] = queue.SimpleQueue()
        self._awaited = 0
        self._junk_lines = 0
        _in_background(self._write)
        _in_background(self._read)

    def greet(self, seconds: float) -> None:
        self.request("initialize", _GREETING, seconds)
        self._send({"method": "notifications/initialized"})

    def check_running(self) -> None:
        if (status := self._process.wait(0)) is not None:
            raise LostError(f"it exited with status {status}")

    def request(self, method: str, params: Json, seconds: float) -> Json:
        self._awaited += 1
        self._junk_lines = 0
        self._send({"id": self._awaited, "method": method, "params": params})
        answer = self._receive(seconds)
        if isinstance(error := answer.get("error"), dict):
            raise RejectedError(str(error.get("message", error)))
        result = answer.get("result")
        content = result.get("content", []) if isinstance(result, dict) else None
        if not (isinstance(result, dict) and isinstance(content, list) and all(isinstance(i, dict) for i in content)):
            raise LostError("its answer is not an MCP result")
        return result

    def close(self) -> str:
        """Stop the server, and return the end of its standard error."""
        self._outbox.put(b"")
        self._process.stop()
        return self._stderr.text()

    def _receive(self, seconds: float) -> Json:
        deadline, exited = time.monotonic() + seconds, False
        while (left := deadline - time.monotonic()) > 0:
            try:
                answer = self._inbox.get(timeout=min(left, 0.25))
            except queue.Empty:
                # A helper of the server can hold its output open. One more round lets a last answer arrive.
                if exited:
                    self.check_running()
                exited = self._process.wait(0) is not None
                continue
            if isinstance(answer, LostError):
                self._process.wait(0.25)
                self.check_running()
                raise answer
            if answer["id"] == self._awaited:
                return answer
        junk = f", but {self._junk_lines} lines of something else" if self._junk_lines else ""
        raise LostError(f"it gave no answer within {seconds:.3g} s{junk}")

    def _send(self, message: Json) -> None:
        self._outbox.put(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        with self._process.stdout as pipe:
            while 0 < len(line := pipe.readline(MESSAGE_BYTES)) < MESSAGE_BYTES:
                self._take(line)
        self._inbox.put(LostError(f"it wrote a line of over {MESSAGE_BYTES >> 20} MiB" if line else "it hung up"))

    def _take(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"id": number, "method": "ping"}:
                self._send({"id": number, "result": {}})
            case {"id": number, "method": _}:
                self._send({"id": number, "error": {"code": -32601, "message": "Method not found"}})
            case {"method": _}:
                pass
            case {"id": number} if number == self._awaited:
                self._inbox.put(message)
            case _:
                self._junk_lines += 1


class _Tail:
    """Drains a pipe, and keeps its end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._bytes = b""
        self._reader = _in_background(lambda: self._drain(pipe))

    def text(self) -> str:
        """For once the writer has ended. Hermes's redaction applies, since a plugin and the model get this."""
        from agent.redact import redact_sensitive_text

        self._reader.join(1)
        return str(redact_sensitive_text(self._bytes.decode(errors="replace"), force=True)).strip()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(TAIL_BYTES):
                self._bytes = (self._bytes + line)[-TAIL_BYTES:]


def _limit(block: Mapping[str, Any], key: str, most: float) -> float:
    """The operator's own time limit, where it is the shorter."""
    chosen = block.get(key)
    return min(chosen, most) if isinstance(chosen, int | float) and chosen > 0 else most


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="hermes-wasm-mcp", daemon=True)
    thread.start()
    return thread
