"""Hermes's hooks. Only the calls and fields that the manifest declares leave Hermes."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from .plugin import Fields, Plugin, PluginError, Request, SwitchedOff

Callback = Callable[..., Any]

REMEMBERED_BLOCKS = 1024


class Route(dict[Any, bool]):
    """How one hook is sent. As a mapping, whether it takes a tool's calls, so that refusing one is one look-up."""

    __slots__ = (
        "arguments",
        "fields",
        "follows_turns",
        "has_context",
        "name",
        "plugin",
        "queued",
        "sees",
        "spec",
        "supervisor",
    )

    def __init__(self, plugin: Plugin, name: str) -> None:
        self.plugin = plugin
        self.name = name
        self.reload()

    def reload(self) -> None:
        self.spec: Fields | None = self.plugin.spec["hooks"].get(self.name)
        spec = self.spec or {}
        self.fields: list[str] = spec.get("fields", [])
        self.arguments: list[str] | None = spec.get("arguments") if "args" in self.fields else None
        self.sees: list[str] = spec.get("sees", [])
        self.has_context: bool = bool(self.sees) or self.plugin.spec["has_markers"]
        self.queued: bool = spec.get("queued", True)
        self.follows_turns: bool = self.name in self.plugin.spec["turn_hooks"]
        self.clear()

    def __missing__(self, tool: Any) -> bool:
        # Until now nothing may have been watching for an update.
        self.plugin.follow_update()
        self.supervisor = self.plugin.supervisor
        self.supervisor.watch()
        if self.spec is None:
            self[tool] = False
            return False
        if setting := self.spec.get("tools_setting"):
            try:
                return _matches(self.plugin.operator.setting(setting) or [], tool)
            except Exception as error:
                if self.plugin.operator.is_switched_off():
                    return False
                # Sending a call that the operator may not have chosen would be a leak; a guard closes instead.
                raise PluginError(f"its setting {setting} cannot be read: {error}") from error
        self[tool] = takes = "tools" not in self.spec or _matches(self.spec["tools"], tool)
        return takes

    def request(self, kwargs: Fields) -> Request:
        # Plain loops: a comprehension is one more function to fetch from cold memory.
        fields = {}
        for field in self.fields:
            if field in kwargs:
                fields[field] = kwargs[field]
        if self.arguments is not None:
            arguments = fields.get("args")
            fields["args"] = kept = {}
            if isinstance(arguments, dict):
                for key in self.arguments:
                    if key in arguments:
                        kept[key] = arguments[key]
        return "hook", self.name, fields, self.plugin.context.describe(self.sees, kwargs) if self.has_context else {}


def _matches(globs: list[str], tool: Any) -> bool:
    """Only `*` is special."""
    patterns = (glob.replace("[", "[[]").replace("?", "[?]") for glob in globs if "*" in glob)
    return tool in globs or (isinstance(tool, str) and any(fnmatchcase(tool, pattern) for pattern in patterns))


class Hooks:
    """A plugin's callbacks in one of Hermes's contexts. Newer versions spend a thread on each, so a hook has one."""

    def __init__(self, plugin: Plugin, ctx: Any) -> None:
        self._plugin = plugin
        self._ctx = ctx
        self._routes: dict[str, Route] = {}
        self._held: HeldBlocks | None = None
        self.reload()

    def reload(self) -> None:
        """Follows the plugin's description. A hook cannot be unregistered, so one that has gone takes nothing."""
        spec = self._plugin.spec
        for route in self._routes.values():
            route.reload()
        for name in (*spec["hooks"], *spec["turn_hooks"]):
            if name not in self._routes:
                self._routes[name] = Route(self._plugin, name)
                self._register(self._routes[name])

    def _register(self, route: Route) -> None:
        callback = self._callback(route)
        if route.name == "tool_request":
            self._ctx.register_middleware("tool_request", callback)
        elif _hermes_has(route.name):
            self._ctx.register_hook(route.name, callback)
        elif route.spec and route.spec["substitutes"]:
            from .human_input import register_substitutes

            register_substitutes(self._ctx, route.name, route.spec["substitutes"], callback)
        elif route.spec:
            self._plugin.warn(f"this Hermes has no hook {route.name}, so that part of the plugin will not work")

    def _callback(self, route: Route) -> Callback:
        plugin, is_guard = self._plugin, route.name == "pre_tool_call"

        def callback(**kwargs: Any) -> Any:
            try:
                if route.follows_turns:
                    getattr(plugin.context, route.name)(kwargs)
                if not route[kwargs.get("tool_name")]:
                    return None
                if route.queued:
                    route.supervisor.enqueue(kwargs.get("session_id") or "", route.request(kwargs))
                    return None
                answer = route.supervisor.call(route.request(kwargs), None)
            except Exception as error:
                answer = self._failed(route, error)
            if answer is None:
                return None
            if is_guard and answer["action"] == "block":
                self._hold(kwargs, answer["message"], callback)
            elif route.name == "tool_request":
                answer["args"] = {**kwargs["args"], **answer["args"]}
            return answer

        callback.__name__ = f"{plugin.name}.{route.name}"
        return callback

    def _failed(self, route: Route, error: Exception) -> Fields | None:
        """A guard closes. Any other hook has no opinion."""
        # Once its folder is gone, even the bridge's imports can fail.
        if isinstance(error, SwitchedOff) or self._plugin.is_removed():
            return None
        self._plugin.warn(f"{route.name} failed: {error}")
        closed = self._plugin.spec["failed_guard"] if route.name == "pre_tool_call" else None
        return {**closed, "message": closed["message"].replace("{cause}", str(error))} if closed else None

    def _hold(self, kwargs: Fields, message: str, guard: Callback) -> None:
        try:
            if self._held is None:
                held = HeldBlocks(guard)
                # Middleware costs every tool call, so it waits for the first block.
                self._ctx.register_middleware("tool_execution", held.enforce)
                self._held = held
            self._held.add(kwargs, message)
        except Exception as error:
            self._plugin.warn(f"another plugin's question may hide its block: {error}")


class HeldBlocks:
    """On Hermes 0.19 an earlier plugin's "ask" hides a block. A blocked call that gets as far as running ends here."""

    def __init__(self, guard: Callback) -> None:
        self._guard = guard
        self._lock = threading.Lock()
        self._blocks: dict[Any, tuple[Any, str]] = {}

    def add(self, kwargs: Fields, message: str) -> None:
        with self._lock:
            self._blocks[self._key(kwargs)] = kwargs.get("args"), message
            if len(self._blocks) > REMEMBERED_BLOCKS:
                del self._blocks[next(iter(self._blocks))]

    def enforce(self, *, next_call: Callback, **kwargs: Any) -> Any:
        # The usual block leaves its entry behind, and a model may use an id twice, so the guard is asked again.
        if (block := self._blocks.get(self._key(kwargs))) and (answer := self._guard(**kwargs)):
            arguments, message = block
            if answer["action"] == "block" or arguments == kwargs["args"]:
                return json.dumps({"error": answer["message"] if answer["action"] == "block" else message})
        return next_call(kwargs["args"])

    @staticmethod
    def _key(kwargs: Fields) -> Any:
        return kwargs.get("session_id") or "", kwargs.get("tool_call_id") or threading.get_ident()


def _hermes_has(hook: str) -> bool:
    from hermes_cli.plugins import VALID_HOOKS

    return hook in VALID_HOOKS
