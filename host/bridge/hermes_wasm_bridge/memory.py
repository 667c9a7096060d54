"""Hermes's memory provider, for any plugin with `[memory]`. Hermes makes one for each agent; they share a runner."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from agent.memory_provider import MemoryProvider

from . import memory_setup
from .offered import call_tool, tool_schema
from .plugin import Fields, Plugin, PluginError, Request, SwitchedOff


def register_provider(plugin: Plugin, ctx: Any) -> None:
    ctx.register_memory_provider(Provider(plugin))


class Provider(MemoryProvider):  # type: ignore[misc]
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._session_id = ""
        self._started_with: Fields = {}
        self._initialized_in: object = None
        self._recalled = 0
        self._lock = threading.Lock()
        self._is_turn_unsynced = False
        self._held_end: Request | None = None

    @property
    def name(self) -> str:
        return self._plugin.name

    # Setting up. None of this starts the runner.

    def is_available(self) -> bool:
        return not self.unavailable_reason()

    def unavailable_reason(self) -> str:
        return memory_setup.obstacle(self._plugin)

    def get_config_schema(self) -> list[Fields]:
        return memory_setup.schema(self._plugin)

    def save_config(self, values: Fields, hermes_home: str) -> None:
        memory_setup.save(self._plugin, values)

    def get_tool_schemas(self) -> list[Fields]:
        return [tool_schema(self._plugin, name) for name in self._plugin.spec["tools"]]

    # Calls that the agent waits for.

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        # Later calls come on threads that lack the session's variables.
        folder = self._plugin.context.describe(["working-folder"], {})["working_folder"]
        self._session_id = session_id
        self._started_with = {
            "platform": kwargs.get("platform"),
            "profile": kwargs.get("agent_identity"),
            "agent_context": kwargs.get("agent_context"),
            "working_folder": str(kwargs.get("cwd") or folder),
        }
        self._initialized_in = None
        self._prepare(self._plugin.call)

    def system_prompt_block(self) -> str:
        return str(self._ask("system_prompt_block") or "")

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        self._recalled = 0
        found = self._ask("prefetch", session_id, query=query) or {"text": "", "count": 0}
        self._recalled = found["count"] if found["text"] else 0
        return str(found["text"])

    def recall_status(self) -> Any:
        """Only newer versions of Hermes have this."""
        from agent.memory_provider import RecallStatus

        return RecallStatus(self.name, self._recalled) if self._recalled else None

    def handle_tool_call(self, tool_name: str, args: Fields, **kwargs: Any) -> Any:
        self._prepare(self._plugin.call)
        context = self._context(self._plugin.spec["sees"], {**kwargs, "tool_name": tool_name})
        return call_tool(self._plugin, tool_name, args, context)

    # Queued calls.

    def on_turn_start(self, turn_number: int, message: str, **kwargs: Any) -> None:
        self._recalled = 0
        self._release_end(is_turn_unsynced=True)
        self._tell("on_turn_start", message=message)

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", messages: Any = None
    ) -> None:
        self._tell(
            "sync_turn", session_id, user_content=user_content, assistant_content=assistant_content, messages=messages
        )
        self._release_end()

    def queue_prefetch(self, query: str, *, session_id: str = "") -> None:
        self._tell("queue_prefetch", session_id, query=query)

    def on_memory_write(self, action: str, target: str, content: str, metadata: Fields | None = None) -> None:
        old: Fields = {
            "previous": (metadata or {}).get("previous_content"),
            "fragment": (metadata or {}).get("old_text"),
        }
        self._tell("on_memory_write", action=action, target=target, content=content, **old)

    def on_delegation(self, task: str, result: str, **kwargs: Any) -> None:
        self._tell("on_delegation", task=task, result=result)

    def on_pre_compress(self, messages: list[Fields]) -> str:
        self._tell("on_pre_compress", messages=messages)
        return ""

    def on_session_switch(self, new_session_id: str, *, reset: bool = False, **kwargs: Any) -> None:
        self._release_end()
        previous, self._session_id = self._session_id, new_session_id
        self._tell("on_session_switch", previous_session_id=previous, reset=reset)

    def on_session_end(self, messages: list[Fields]) -> None:
        """Hermes syncs a turn on another thread, which this can overtake. Then it waits for whatever comes next."""
        request = self._request("on_session_end", "", {"messages": list(messages or ())})
        with self._lock:
            if self._is_turn_unsynced:
                request, self._held_end = self._held_end, request
        self._enqueue(request)

    def shutdown(self) -> None:
        self._release_end()

    def _release_end(self, is_turn_unsynced: bool = False) -> None:
        with self._lock:
            self._is_turn_unsynced = is_turn_unsynced
            request, self._held_end = self._held_end, None
        self._enqueue(request)

    # The way to the runner.

    def _ask(self, method: str, session_id: str = "", **fields: Any) -> Any:
        """A turn goes on without memory."""
        request = self._request(method, session_id, fields)
        if request is None or not self._prepare(self._plugin.call):
            return None
        try:
            return self._plugin.call(request)
        except PluginError as error:
            self._report(method, error)
            return None

    def _tell(self, method: str, session_id: str = "", **fields: Any) -> None:
        self._enqueue(self._request(method, session_id, fields))

    def _enqueue(self, request: Request | None) -> None:
        if request is not None:
            session_id = request[3].get("session_id") or self._session_id
            self._prepare(lambda initialize: self._plugin.enqueue(session_id, initialize))
            self._plugin.enqueue(session_id, request)

    def _prepare(self, send: Callable[[Request], object]) -> bool:
        """Begins the session in the runner, and again in one that replaces it. False if that fails."""
        try:
            runner = self._plugin.supervisor.runner()
            if runner is not self._initialized_in and (request := self._request("initialize", "", {})):
                self._initialized_in = runner
                send(request)
        except PluginError as error:
            self._initialized_in = None
            self._report("initialize", error)
            return False
        return True

    def _request(self, method: str, session_id: str, fields: Fields) -> Request | None:
        """With only what the manifest declares, and None if that is not the method."""
        route = (self._plugin.spec["memory"] or {}).get(method)
        if route is None:
            return None
        declared = {name: value for name, value in fields.items() if name in route["fields"]}
        return "memory", method, declared, self._context(route["sees"], {"session_id": session_id})

    def _context(self, sees: list[str], kwargs: Fields) -> Fields:
        context = self._plugin.context.describe(
            sees, {**kwargs, "session_id": kwargs.get("session_id") or self._session_id}
        )
        known = ("platform", "profile", "agent_context") if "session" in sees else ()
        return context | {
            name: value for name, value in self._started_with.items() if value and (name in known or name in context)
        }

    def _report(self, method: str, error: PluginError) -> None:
        if not isinstance(error, SwitchedOff):
            self._plugin.warn(f"{method} failed: {error}")
