"""One plugin in one Hermes process: its description, and the runner that answers for it."""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .context import Context
    from .hooks import Hooks
    from .operator import Operator
    from .supervisor import Supervisor

logger = logging.getLogger("hermes_wasm")

# How long an old version may go on with its calls.
UPDATE_SECONDS = 0.5

Fields = dict[str, Any]
# The kind of call, its name, its fields and its context.
Request = tuple[str, str, Fields, Fields]
# Answers a question that the runner puts to the calling thread.
Answerer = Callable[[Fields], Any]


class PluginError(Exception):
    """Why a plugin gave no answer, as a phrase for the user."""


class SwitchedOff(PluginError):
    """The operator has disabled or removed the plugin since Hermes loaded it."""


# By folder. Hermes's loaders each register a plugin, and must share its runner.
_plugins: dict[str, Plugin] = {}


class Plugin:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.home = os.path.dirname(os.path.dirname(folder))
        self.spec_path = os.path.join(folder, "bridge.json")
        self.spec = self.read_spec()
        self.name: str = self.spec["name"]
        # Hermes's ordinary context. The loaders of providers give one that cannot inject.
        self.ctx: Any = None
        self.hooks: Hooks | None = None
        self._supervisor: Supervisor | None = None
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    @staticmethod
    def of(folder: str) -> Plugin:
        return _plugins.get(folder) or _plugins.setdefault(folder, Plugin(folder))

    def read_spec(self) -> Fields:
        with open(self.spec_path, "rb") as file:
            self.spec_time = os.fstat(file.fileno()).st_mtime_ns
            spec: Fields = json.loads(file.read())
            return spec

    def follow_update(self) -> None:
        """Reads the plugin's description again, and lets go of a runner that has the old one."""
        # Another thread that comes meanwhile must not go on with the old routes.
        with self._lock:
            try:
                if os.stat(self.spec_path).st_mtime_ns == self.spec_time:
                    return
                before, self.spec = self.spec, self.read_spec()
            except (OSError, ValueError):
                # The runner says what is wrong with the folder.
                return
            if self.spec == before:
                return
            if self.hooks:
                self.hooks.reload()
        if self._supervisor:
            self._supervisor.retire(UPDATE_SECONDS)

    def is_removed(self) -> bool:
        """Only the operator's own act counts: a lost file must not turn a guard off."""
        consent = os.path.join(self.home, "hermes-wasm", "consents", f"{self.name}.json")
        return not (os.path.exists(self.spec_path) or os.path.exists(consent))

    def register(self, ctx: Any) -> None:
        self.follow_update()
        if self.spec["memory"] is not None and hasattr(ctx, "register_memory_provider"):
            from .memory import register_provider

            register_provider(self, ctx)
        if self.spec["computer_use"] is not None and hasattr(ctx, "register_computer_use_provider"):
            from .computer import Provider

            ctx.register_computer_use_provider(Provider(self))
        elif self.spec["computer_use"] is not None:
            from importlib.util import find_spec

            if not find_spec("plugins.computer_use"):
                self.warn("this Hermes has no computer-use providers, so it does not drive the desktop")
        # A provider's loader forwards hooks, which the ordinary loader registers too.
        if type(ctx).__name__.endswith("Collector"):
            return
        self.ctx = ctx
        if self.spec["hooks"] or self.spec["turn_hooks"]:
            from .hooks import Hooks

            self.hooks = Hooks(self, ctx)
        if any(self.spec[kind] for kind in ("tools", "commands", "cli", "skills")):
            from .offered import register_offered

            register_offered(self, ctx)
        if hasattr(ctx, "on_unload"):
            ctx.on_unload(self.unload)
        if self.spec["task_starts"] and "gateway" in sys.argv:
            self.supervisor.await_gateway()

    def unload(self) -> None:
        """Hermes registers the plugin anew after this, unless it has been switched off."""
        self.ctx = self.hooks = None
        if self._supervisor:
            self._supervisor.retire(self.spec["deadlines"]["finish"])

    @property
    def supervisor(self) -> Supervisor:
        """Made on first need, with its thread."""
        if self._supervisor is None:
            from .supervisor import Supervisor

            with self._lock:
                self._supervisor = self._supervisor or Supervisor(self)
        return self._supervisor

    @cached_property
    def operator(self) -> Operator:
        from .operator import Operator

        return Operator(self)

    @cached_property
    def context(self) -> Context:
        from .context import Context

        return Context(self)

    def call(self, request: Request, answerer: Answerer | None = None) -> Any:
        """The plugin's answer. Raises PluginError."""
        return self.supervisor.call(request, answerer)

    def enqueue(self, session: str | None, request: Request) -> None:
        """Sends a call that returns nothing, behind the session's earlier ones. Never raises."""
        try:
            self.supervisor.enqueue(session or "", request)
        except SwitchedOff:
            pass
        except PluginError as error:
            self.warn(f"it missed {request[1]}: {error}")

    def warn(self, message: str) -> None:
        logger.warning("%s: %s", self.name, message)
