"""Hermes's hooks. Only the calls and fields that the manifest declares leave Hermes."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Callable
from typing import Any

from .plugin import Fields, Plugin, PluginError, Request, SwitchedOff

Callback = Callable[..., Any]

REMEMBERED_BLOCKS = 1024


class Route(dict[Any, bool]):
    """How one hook is sent. As a mapping, whether it takes a tool's calls, so that refusing one is one look-up."""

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
        self.clear()

    def __missing__(self, tool: Any) -> bool:
        # From here on, an update is noticed.
        self.plugin.supervisor.watch()
        if self.spec is None:
            return False
        if setting := self.spec.get("tools_setting"):
            try:
                return _matches(self.plugin.operator.setting(setting) or [], tool)
            except Exception as error:
                # Sending a call that the operator may not have chosen would be a leak; a guard closes instead.
                raise PluginError(f"its setting {setting} cannot be read: {error}") from error
        self[tool] = takes = "tools" not in self.spec or _matches(self.spec["tools"], tool)
        return takes

    def request(self, kwargs: Fields) -> Request:
        fields = {field: kwargs[field] for field in self.fields if field in kwargs}
        if self.arguments is not None:
            arguments = fields.get("args")
            fields["args"] = (
                {key: arguments[key] for key in self.arguments if key in arguments}
                if isinstance(arguments, dict)
                else None
            )
        return "hook", self.name, fields, self.plugin.context.describe(self.sees, kwargs) if self.has_context else {}


def _matches(globs: list[str], tool: Any) -> bool:
    if not isinstance(tool, str):
        return False
    patterns = (".*".join(map(re.escape, glob.split("*"))) for glob in globs if "*" in glob)
    return tool in globs or any(re.fullmatch(pattern, tool, re.DOTALL) for pattern in patterns)


class Hooks:
    """A plugin's callbacks in one of Hermes's contexts."""

    def __init__(self, plugin: Plugin, ctx: Any) -> None:
        self._plugin = plugin
        self._ctx = ctx
        self._routes: dict[str, Route] = {}
        self._turn_hooks: set[str] = set()
        self._blocked: dict[Any, None] = {}
        self.reload()

    def reload(self) -> None:
        """Follows the plugin's description. A hook cannot be unregistered, so one that has gone takes nothing."""
        spec = self._plugin.spec
        for route in self._routes.values():
            route.reload()
        # These go first: the plugin's own hooks may ask about the turn.
        for name in spec["turn_hooks"]:
            if name not in self._turn_hooks:
                self._turn_hooks.add(name)
                self._ctx.register_hook(name, self._turn_callback(name))
        for name in spec["hooks"]:
            if name not in self._routes:
                self._routes[name] = Route(self._plugin, name)
                self._register(self._routes[name], spec["hooks"][name])

    def _turn_callback(self, name: str) -> Callback:
        def follow_turn(**kwargs: Any) -> None:
            getattr(self._plugin.context, name)(kwargs)

        return follow_turn

    def _register(self, route: Route, spec: Fields) -> None:
        callback = self._callback(route)
        if route.name == "tool_request":
            self._ctx.register_middleware("tool_request", callback)
        elif _hermes_has(route.name):
            self._ctx.register_hook(route.name, callback)
            if route.name == "pre_tool_call" and not route.queued:
                self._ctx.register_middleware("tool_execution", self._holder(callback))
        elif spec["substitutes"]:
            from .human_input import register_substitutes

            register_substitutes(self._ctx, route.name, spec["substitutes"], callback)
        else:
            self._plugin.warn(f"this Hermes has no hook {route.name}, so that part of the plugin will not work")

    def _callback(self, route: Route) -> Callback:
        plugin, blocked = self._plugin, self._blocked
        is_guard, rewrites_arguments = route.name == "pre_tool_call", route.name == "tool_request"

        def callback(**kwargs: Any) -> Any:
            try:
                if not route[kwargs.get("tool_name")]:
                    return None
                if route.queued:
                    plugin.enqueue(kwargs.get("session_id"), route.request(kwargs))
                    return None
                answer = plugin.supervisor.call(route.request(kwargs), None)
            except SwitchedOff:
                return None
            except Exception as error:
                plugin.warn(f"{route.name} failed: {error}")
                closed = plugin.spec["failed_guard"] if is_guard else None
                answer = closed and {**closed, "message": closed["message"].replace("{cause}", str(error))}
            if answer is None:
                return None
            if rewrites_arguments:
                answer["args"] = {**kwargs["args"], **answer["args"]}
            elif is_guard and answer["action"] == "block":
                blocked[_call_key(kwargs)] = None
                if len(blocked) > REMEMBERED_BLOCKS:
                    blocked.pop(next(iter(blocked.copy())), None)
            return answer

        callback.__name__ = f"{plugin.name}.{route.name}"
        return callback

    def _holder(self, guard: Callback) -> Callback:
        """On Hermes 0.19 an earlier plugin's "ask" hides a block. A blocked call that gets this far is judged again."""
        blocked = self._blocked

        def hold_block(*, next_call: Callback, **kwargs: Any) -> Any:
            if blocked and blocked.pop(_call_key(kwargs), True) is None:
                answer = guard(**kwargs)
                if answer and answer["action"] == "block":
                    return json.dumps({"error": answer["message"]}, ensure_ascii=False)
            return next_call(kwargs["args"])

        return hold_block


def _call_key(kwargs: Fields) -> Any:
    return kwargs.get("tool_call_id") or threading.get_ident()


def _hermes_has(hook: str) -> bool:
    from hermes_cli.plugins import VALID_HOOKS

    return hook in VALID_HOOKS
