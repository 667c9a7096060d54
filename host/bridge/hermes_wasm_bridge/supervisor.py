"""Keeps a plugin's runner as the operator wants it: started on need, replaced on update, and gone when disabled."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
from typing import Any

from .operator import stamp
from .plugin import Answerer, Plugin, PluginError, Request, SwitchedOff
from .runner import GRACE_SECONDS, NotDelivered, Runner

WATCH_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0


class Supervisor:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._lock = threading.RLock()
        self._runner: Runner | None = None
        self._watcher: threading.Thread | None = None
        self._awaits_gateway = False
        self._is_exiting = False
        # Where the self-starting tasks are due, once they are: "gateway" or "session".
        self.task_place: str | None = None
        atexit.register(self._finish)

    def call(self, request: Request, answerer: Answerer | None) -> Any:
        runner = self._runner
        try:
            return (runner if runner is not None and runner.is_alive else self.runner()).call(request, answerer)
        except NotDelivered:
            return self.runner().call(request, answerer)

    def enqueue(self, session: str, request: Request) -> None:
        try:
            self.runner().send("queue", session, request)
        except NotDelivered:
            self.runner().send("queue", session, request)

    def runner(self) -> Runner:
        runner = self._runner
        if runner is not None and runner.is_alive:
            return runner
        with self._lock:
            if self._runner is None or not self._runner.is_alive:
                self.watch()
                if self._plugin.operator.is_switched_off():
                    raise SwitchedOff("it has been disabled or removed")
                self._follow_update()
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

    def stop(self) -> None:
        with self._lock:
            runner, self._runner = self._runner, None
        if runner:
            runner.end("stop", GRACE_SECONDS)

    def _finish(self) -> None:
        self._is_exiting = True
        if runner := self._runner:
            runner.end("finish", self._plugin.spec["deadlines"]["finish"] + GRACE_SECONDS)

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
        if operator.is_switched_off():
            self.stop()
            return
        with self._lock:
            # A runner's folders are fixed when it is confined.
            has_moved = runner is not None and self._plugin.spec["has_folders"] and operator.inputs() != runner.inputs
            if self._follow_update() or has_moved:
                self.stop()

    def _follow_update(self) -> bool:
        """Reads the plugin's description again, and says whether it has changed."""
        plugin = self._plugin
        try:
            if os.stat(plugin.spec_path).st_mtime_ns == plugin.spec_time:
                return False
            before, plugin.spec = plugin.spec, plugin.read_spec()
        except (OSError, ValueError):
            # The runner says what is wrong with the folder.
            return False
        if plugin.spec == before:
            return False
        if plugin.hooks:
            plugin.hooks.reload()
        return True


def is_gateway() -> bool:
    from gateway.status import get_running_pid

    return bool(get_running_pid(cleanup_stale=False) == os.getpid())
