"""Where a call comes from. Most hooks name no platform and no chat, so each session's are learned from its turns."""

from __future__ import annotations

import sys
import threading
from collections import OrderedDict
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from .plugin import Fields, Plugin

if TYPE_CHECKING:
    from .inject import Injector

REMEMBERED_SESSIONS = 10_000
LOCAL_PLATFORMS = ("cli", "tui", "desktop")
ONE_SHOT_OPTIONS = ("-q", "--query", "--query-file", "-z", "--oneshot")


class Turn(NamedTuple):
    """A session's latest turn."""

    session_id: str
    turn_id: str
    platform: str
    chat: Fields | None
    sender_id: str
    injection_key: str | None


def is_one_shot() -> bool:
    return any(argument.partition("=")[0] in ONE_SHOT_OPTIONS for argument in sys.argv[1:])


def _session_variable(name: str) -> str:
    from gateway.session_context import get_session_env

    value: str = get_session_env(name, "")
    return value


def _find_chat(session_id: str, platform: str, session_key: str) -> Fields | None:
    # A subagent runs inside its parent's session variables.
    if platform in ("subagent", "cron"):
        return None
    if platform in (*LOCAL_PLATFORMS, "api_server"):
        return {"id": f"{platform}:{session_id}", "platform": platform, "direct": True} if session_id else None
    match session_key.split(":"):
        case ["agent", _profile, platform, kind, *_]:
            return {"id": session_key, "platform": platform, "direct": kind == "dm"}
    return None


class Context:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._lock = threading.Lock()
        self._turns: OrderedDict[str, Turn] = OrderedDict()
        self._injector: Injector | None = None
        # The latest turn of this process's own terminal.
        self._local_turn: Turn | None = None

    @property
    def injector(self) -> Injector:
        from .inject import Injector

        with self._lock:
            self._injector = self._injector or Injector(self._plugin)
            return self._injector

    def local_turn(self, session_id: str | None) -> Turn | None:
        """The latest turn in this process's terminal, or in the session that the terminal is known to show."""
        return self._turns.get(session_id) if session_id else self._local_turn

    def describe(self, sees: Collection[str], kwargs: Fields, *, in_chat: bool = True) -> Fields:
        """The context of the classes in `sees`. Call it on Hermes's own thread, which has the session's variables."""
        context: Fields = {}
        if in_chat and ("session" in sees or "chat" in sees or "sender" in sees):
            turn = self._turn_of(kwargs)
            if "session" in sees:
                context["session_id"] = kwargs.get("session_id") or turn.session_id
                context["turn_id"] = kwargs.get("turn_id") or turn.turn_id
                context["tool_call_id"] = kwargs.get("tool_call_id")
                context["platform"] = kwargs.get("platform") or turn.platform
            if "chat" in sees:
                context["chat"], context["injection_key"] = turn.chat, turn.injection_key
            if "sender" in sees:
                context["sender_id"] = _session_variable("HERMES_SESSION_USER_ID") or turn.sender_id
        if "working-folder" in sees or self._plugin.spec["has_markers"]:
            from agent.runtime_cwd import resolve_agent_cwd

            context["working_folder"] = str(resolve_agent_cwd())
        if "tool-schemas" in sees:
            context["tool_name"] = kwargs.get("tool_name")
        return context

    def _turn_of(self, kwargs: Fields) -> Turn:
        session_id, turn_id = kwargs.get("session_id") or "", kwargs.get("turn_id") or ""
        # Compression gives a session a new id in mid-turn.
        if turn := self._turns.get(session_id) or self._turns.get(turn_id):
            return turn
        session_key = kwargs.get("session_key") or _session_variable("HERMES_SESSION_KEY")
        if not session_id and (turn := self._turns.get(session_key) or self._local_turn):
            return turn
        platform = kwargs.get("platform") or _session_variable("HERMES_SESSION_PLATFORM")
        chat = _find_chat(session_id, platform, session_key)
        return Turn(session_id, turn_id, chat["platform"] if chat else platform, chat, "", None)

    def _remember(self, turn: Turn, *names: str) -> None:
        with self._lock:
            for name in filter(None, names):
                self._turns[name] = turn
                self._turns.move_to_end(name)
            while len(self._turns) > REMEMBERED_SESSIONS:
                self._turns.popitem(last=False)

    # Hermes's hooks, as `turn_hooks` in bridge.json names them.

    def pre_llm_call(self, kwargs: Fields) -> None:
        spec = self._plugin.spec
        session_id, turn_id, platform = (kwargs.get(name) or "" for name in ("session_id", "turn_id", "platform"))
        earlier = self._turns.get(session_id)
        if earlier and earlier.chat and earlier.platform == platform and platform in LOCAL_PLATFORMS:
            chat: Fields | None = earlier.chat
        else:
            chat = _find_chat(session_id, platform, _session_variable("HERMES_SESSION_KEY"))
        key = (
            self.injector.turn_began(chat["id"], turn_id, kwargs.get("user_message"))
            if chat and spec["injects"]
            else None
        )
        turn = Turn(session_id, turn_id, platform, chat, kwargs.get("sender_id") or "", key)
        self._remember(turn, session_id, turn_id, chat["id"] if chat else "")
        if platform == "cli":
            self._local_turn = turn
        if chat and "session" in spec["task_starts"] and not is_one_shot():
            self._plugin.supervisor.start_tasks("session")

    def post_api_request(self, kwargs: Fields) -> None:
        self._with_turn(kwargs, self.injector.turn_went_on)

    def api_request_error(self, kwargs: Fields) -> None:
        self._with_turn(kwargs, self.injector.request_failed, kwargs)

    def on_session_end(self, kwargs: Fields) -> None:
        self._with_turn(kwargs, self.injector.turn_ended)

    def agent_loop_stopped(self, kwargs: Fields) -> None:
        """A turn that is stopped while it waits to retry has no `on_session_end`."""
        self._with_turn({"turn_id": kwargs.get("session_key")}, self.injector.turn_ended)

    def on_session_reset(self, kwargs: Fields) -> None:
        self._local_turn = None

    def _with_turn(self, kwargs: Fields, report: Any, *arguments: Any) -> None:
        turn = self._turns.get(kwargs.get("turn_id") or kwargs.get("session_id") or "")
        if turn and turn.chat:
            if (session_id := kwargs.get("session_id")) and session_id != turn.session_id:
                self._remember(turn, session_id)
            report(turn.chat["id"], turn.turn_id, *arguments)
