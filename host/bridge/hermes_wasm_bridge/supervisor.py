"""Keeps a plugin's runner as the operator wants it: started on need, replaced on update, and gone when disabled."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
from typing import Any

from .operator import stamp
from .plugin import UPDATE_SECONDS, Answerer, Plugin, PluginError, Request, SwitchedOff
from .runner import NotDelivered, Runner

WATCH_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0


class Supervisor:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._forget()
        atexit.register(self._finish)
        os.register_at_fork(after_in_child=self._leave_to_parent)

    def _leave_to_parent(self) -> None:
        """A forked child that shared the parent's channels would take its answers."""
        runner = self._runner
        self._forget()
        if runner:
            runner.disown()

    def _forget(self) -> None:
        self._lock = threading.RLock()
        self._runner: Runner | None = None
        self._watcher: threading.Thread | None = None
        self._awaits_gateway = False
        self._is_exiting = False
        # Where the self-starting tasks are due, once they are: "gateway" or "session".
        self.task_place: str | None = None

    def call(self, request: Request, answerer: Answerer | None) -> Any:
        runner = self._runner
        try:
            return (runner if runner is not None and runner.is_alive else self.runner()).call(request, answerer)
        except NotDelivered:
            return self.runner().call(request, answerer)

    def enqueue(self, session: str, request: Request) -> None:
        runner = self._runner
        try:
            (runner if runner is not None and runner.is_alive else self.runner()).enqueue(session, request)
        except NotDelivered:
            self.runner().enqueue(session, request)

    def runner(self) -> Runner:
        runner = self._runner
        if runner is not None and runner.is_alive:
            return runner
        with self._lock:
            if self._runner is None or not self._runner.is_alive:
                self.watch()
                if self._plugin.operator.is_switched_off():
                    raise SwitchedOff("it has been disabled or removed")
                self._plugin.follow_update()
                self._runner = Runner(self._plugin)
                if self.task_place:
                    self._runner.send("tasks", self.task_place)
            return self._runner

    def start_tasks(self, place: str) -> None:
        with self._lock:
            if self.task_place in (place, "gateway"):
                return
            was_running = self._runner is not None and self._runner.is_alive
            self.task_place = place
            with contextlib.suppress(PluginError):
                # A new runner is told anyway.
                runner = self.runner()
                if was_running:
                    runner.send("tasks", place)

    def await_gateway(self) -> None:
        """While it loads plugins, a gateway cannot yet be told from a one-shot `hermes gateway` command."""
        self._awaits_gateway = True
        self.watch()

    def retire(self, seconds: float) -> None:
        """The next call gets a new runner. The old one has that long to finish."""
        with self._lock:
            runner, self._runner = self._runner, None
        if runner:
            threading.Thread(target=lambda: runner.finish(seconds, has_callers=True), daemon=True).start()

    def _finish(self) -> None:
        self._is_exiting = True
        # What another thread queues from here on goes to a new runner, which finishes it after Hermes has gone.
        runner, self._runner = self._runner, None
        if runner:
            runner.finish(self._plugin.spec["deadlines"]["finish"], has_callers=False)

    def watch(self) -> None:
        if self._watcher is None:
            with self._lock:
                if self._watcher is None:
                    self._watcher = threading.Thread(target=self._watch, name="hermes-wasm watcher", daemon=True)
                    self._watcher.start()

    def _watch(self) -> None:
        plugin = self._plugin
        files = [plugin.spec_path, plugin.operator.path("config.yaml"), plugin.operator.path(".env")]
        seen: list[Any] = []
        pause, retry_at = 0.0, 0.0
        while True:
            time.sleep(WATCH_SECONDS)
            if self._is_exiting:
                return
            try:
                if runner := self._runner:
                    runner.count_down(WATCH_SECONDS)
                if (now := [stamp(file) for file in files]) != seen:
                    seen, pause, retry_at = now, 0.0, 0.0
                    self._follow_operator()
                if self._awaits_gateway and is_gateway():
                    self._awaits_gateway = False
                    self.start_tasks("gateway")
                if self._runner is not None and self._runner.is_alive:
                    pause = max(0.0, pause - WATCH_SECONDS)
                elif self.task_place and plugin.ctx is not None and time.monotonic() >= retry_at:
                    retry_at, pause = time.monotonic() + pause, min(2 * pause + WATCH_SECONDS, LONGEST_PAUSE_SECONDS)
                    self.runner()
            except SwitchedOff:
                pass
            except Exception as error:
                plugin.warn(f"cannot follow its settings: {error}")

    def _follow_operator(self) -> None:
        operator, runner = self._plugin.operator, self._runner
        if operator.is_switched_off() or not os.path.exists(self._plugin.spec_path):
            self.retire(0)
            return
        with self._lock:
            self._plugin.follow_update()
            # A runner's folders are fixed when it is confined.
            if runner is not None and self._plugin.spec["has_folders"] and operator.inputs() != runner.inputs:
                self.retire(UPDATE_SECONDS)


def is_gateway() -> bool:
    from gateway.status import get_running_pid

    return bool(get_running_pid(cleanup_stale=False) == os.getpid())
