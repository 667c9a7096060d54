"""`hermes-wasm run`, driven one line at a time."""

from __future__ import annotations

import json
import queue
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from tests.harness.process import TIMEOUT, Argument, Env, kill, spawn

Json = dict[str, Any]
Line = Json | str  # a string is sent as it is


def hook(name: str, /, **kwargs: object) -> Json:
    """The input line for a hook."""
    return {"hook": name, "kwargs": kwargs}


def tool_call(tool: str, /, **args: object) -> Json:
    """The input line for the guard of a tool call."""
    return hook("pre_tool_call", tool_name=tool, args=args)


def encode(line: Line) -> str:
    return (line if isinstance(line, str) else json.dumps(line)) + "\n"


class RunError(AssertionError):
    """A line was answered with `{"error": ...}`."""


class Runner:
    """`send` returns the whole answer. The other calls return its `result`, and raise `RunError` for an `error`."""

    def __init__(self, command: Sequence[Argument], env: Env, cwd: Path, log: Path) -> None:
        self._log = log
        self._answers: queue.SimpleQueue[str] = queue.SimpleQueue()
        with log.open("w") as stderr:
            self.process = spawn(
                command, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
            )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def stderr(self) -> str:
        return self._log.read_text()

    def send(self, line: Line) -> Json:
        self._input.write(encode(line))
        self._input.flush()
        answer = self._answers.get(timeout=TIMEOUT)
        assert answer, f"hermes-wasm run exited with {self.process.wait()}\n{self.stderr}"
        return dict(json.loads(answer))

    def result(self, line: Line) -> Any:
        answer = self.send(line)
        if "error" in answer:
            raise RunError(answer["error"])
        return answer["result"]

    def hook(self, name: str, /, **kwargs: object) -> Any:
        return self.result(hook(name, **kwargs))

    def tool_call(self, tool: str, /, **args: object) -> Any:
        return self.result(tool_call(tool, **args))

    def tool(self, name: str, /, **args: object) -> Any:
        return self.result({"tool": name, "args": args})

    def command(self, name: str, args: str = "") -> Any:
        return self.result({"command": name, "args": args})

    def close(self) -> int:
        """End the input, which flushes queued work, and return the exit status."""
        self._input.close()
        return self.process.wait(TIMEOUT)

    def kill(self) -> None:
        kill(self.process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self.close()

    def _read(self) -> None:
        with self._output:
            for line in self._output:
                self._answers.put(line)
        self._answers.put("")
