"""Waiting for conditions, and child processes that never outlive their test."""

import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

TIMEOUT = 120.0  # reached only by a failure, however loaded the machine is

T = TypeVar("T")
Argument = str | Path
Env = Mapping[str, str]
Finished = subprocess.CompletedProcess[str]


def wait_until(condition: Callable[[], T | None], what: str = "the condition", timeout: float = 60) -> T:
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.05)
    return value


def spawn(command: Sequence[Argument], **options: Any) -> subprocess.Popen[str]:
    """Start `command` in a process group of its own."""
    return subprocess.Popen(command, start_new_session=True, encoding="utf-8", errors="replace", **options)


def kill(process: subprocess.Popen[str]) -> None:
    """End a spawned process and its group at once."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def complete(command: Sequence[Argument], env: Env, cwd: Path, input: str, check: bool, timeout: float) -> Finished:
    """Run `command` to its end. With `check`, a failure raises an error that shows all of the output."""
    pipe = subprocess.PIPE
    with spawn(command, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        finally:
            kill(process)
    if check and process.returncode:
        raise AssertionError(f"{shlex.join(map(str, command))} exited with {process.returncode}\n{stdout}{stderr}")
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def runners(hermes: subprocess.Popen[Any], plugin: str | None = None) -> list[psutil.Process]:
    """The runners that a Hermes has started: of one plugin, or of all."""
    found = []
    for child in psutil.Process(hermes.pid).children():
        with suppress(psutil.Error):  # Hermes has short-lived children too
            match child.cmdline():
                case [*_, "serve", name] if plugin in (None, name):
                    found.append(child)
    return found
