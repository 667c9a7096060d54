"""Starts a plugin's turn: never in a busy chat, one message at a time, and by public routes only."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .api_server import is_stored, start_run
from .context import LOCAL_PLATFORMS, is_one_shot
from .plugin import Fields, Plugin, PluginError
from .supervisor import is_gateway

# Hermes does not report the end of every turn, so one that gives no sign of life for this long is over.
SILENT_TURN_SECONDS = 3600.0
# After a provider's refusal a turn ends without a word, unless Hermes has another way to try.
REFUSED_TURN_SECONDS = 2.0
RETRIED_TURN_SECONDS = 120.0
# So does one that is interrupted while it waits to try again.
RETRYING_TURN_SECONDS = 600.0
# Hermes can accept a message and then drop it. One that has started no turn in an idle chat by now is sent again.
LOST_MESSAGE_SECONDS = 120.0
CONFIRMATION_SECONDS = 3.0
REMEMBERED_KEYS = 4096


@dataclass
class Message:
    """One that Hermes has been handed, and whose turn has not begun."""

    plugin: str
    key: str
    text: str
    expires: float
    begun: threading.Event = field(default_factory=threading.Event)


@dataclass
class Chats:
    """One profile's chats. All plugins share this, so that no two speak at once."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    # For each chat, when each running turn counts as over.
    turns: dict[str, dict[str, float]] = field(default_factory=dict)
    waiting: dict[str, Message] = field(default_factory=dict)


_chats_by_home: dict[str, Chats] = {}

# Hands a message to Hermes, and gives the outcome.
Route = Callable[[Message], str]


class Injector:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._chats = _chats_by_home.setdefault(plugin.home, Chats())
        self._begun: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._session_keys: dict[str, str] = {}

    def inject(self, chat: str, text: str, key: str, may_send: bool) -> tuple[str, bool]:
        """The outcome, and whether Hermes was handed the message now."""
        if (route := self.route(chat)) is None:
            return "no-route", False
        if (chat, key) in self._begun:
            return self._confirm(chat, text), False
        chats, now = self._chats, time.monotonic()
        with chats.lock:
            is_busy = self._terminal("_agent_running") if chat.startswith("cli:") else None
            if not isinstance(is_busy, bool):
                is_busy = any(end > now for end in chats.turns.get(chat, {}).values())
            waiting = chats.waiting.get(chat)
            if waiting and not is_busy and waiting.expires <= now:
                waiting = None
            if (chat, key) in self._begun or (waiting and (waiting.plugin, waiting.key) == (self._plugin.name, key)):
                return "queued", False
            if is_busy or waiting or not may_send:
                return "busy", False
            message = chats.waiting[chat] = Message(self._plugin.name, key, text, now + LOST_MESSAGE_SECONDS)
        outcome = None
        try:
            outcome = route(message)
        finally:
            if outcome != "queued":
                with chats.lock:
                    if chats.waiting.get(chat) is message:
                        del chats.waiting[chat]
        if outcome == "queued" and message.begun.wait(CONFIRMATION_SECONDS):
            return self._confirm(chat, text), True
        return outcome, outcome == "queued"

    def _terminal(self, attribute: str) -> Any:
        """No hook tells of `/resume`, `/branch`, or every start and end of a turn, so the CLI is asked if it can be."""
        return getattr(getattr(getattr(self._plugin.ctx, "_manager", None), "_cli_ref", None), attribute, None)

    def _confirm(self, chat: str, text: str) -> str:
        """A turn stores its message a moment after it begins. Where that can be seen, a crash between loses nothing."""
        platform, _, session_id = chat.partition(":")
        deadline = time.monotonic() + CONFIRMATION_SECONDS
        while platform == "api_server" and chat in self._chats.turns and not is_stored(self._plugin, session_id, text):
            if time.monotonic() > deadline:
                return "queued"
            time.sleep(0.05)
        return "started"

    def route(self, chat: str) -> Route | None:
        ctx, (platform, _, session_id) = self._plugin.ctx, chat.partition(":")
        if ctx is None or is_one_shot():
            return None
        if chat in self._session_keys:
            return partial(self._through_context, session_key=self._session_keys[chat])
        if platform in LOCAL_PLATFORMS:
            turn = self._plugin.context.local_turn(self._terminal("session_id"))
            return self._through_context if turn and turn.chat and turn.chat["id"] == chat else None
        # Hermes 0.19 can do neither: its context reaches only the CLI, and its runs have no history.
        if "session_key" not in inspect.signature(ctx.inject_message).parameters or not is_gateway():
            return None
        if platform == "api_server":
            return partial(start_run, self._plugin, session_id) if self._plugin.operator.api_server("key") else None
        return partial(self._through_context, session_key=chat) if platform == "agent" else None

    def _through_context(self, message: Message, **target: str) -> str:
        return "queued" if self._plugin.ctx.inject_message(message.text, **target) else "no-route"

    def turn_began(self, chat: str, turn: str, user_message: Any) -> str | None:
        """Gives the key of this plugin's message, if that is what began the turn."""
        self._learn_session_key(chat)
        chats = self._chats
        with chats.lock:
            # Only the API server runs two turns of one chat at once; elsewhere a new turn ends the last.
            others = chats.turns.get(chat, {}) if chat.startswith("api_server:") else {}
            chats.turns[chat] = {**others, turn: time.monotonic() + SILENT_TURN_SECONDS}
            message = chats.waiting.get(chat)
            if (
                not message
                or message.plugin != self._plugin.name
                or not _holds(user_message, message.text.partition("\n")[0])
            ):
                return None
            del chats.waiting[chat]
            self._begun[chat, message.key] = None
            if len(self._begun) > REMEMBERED_KEYS:
                self._begun.popitem(last=False)
        message.begun.set()
        if not chat.startswith("api_server:"):
            with contextlib.suppress(PluginError):
                self._plugin.supervisor.runner().send("started", chat, message.key)
        return message.key

    def _learn_session_key(self, chat: str) -> None:
        """From Hermes 0.22.3 one daemon runs the local chats too, each under a key that only its own hooks can read."""
        if chat.partition(":")[0] in LOCAL_PLATFORMS:
            with contextlib.suppress(ImportError):
                if session_key := importlib.import_module("hermes_cli.plugin_session").session_key():
                    self._session_keys[chat] = session_key

    def turn_went_on(self, chat: str, turn: str, seconds: float = SILENT_TURN_SECONDS) -> None:
        with self._chats.lock:
            if turn in (turns := self._chats.turns.get(chat, {})):
                turns[turn] = time.monotonic() + seconds

    def request_failed(self, chat: str, turn: str, failure: Fields) -> None:
        config = self._plugin.operator.config
        if failure.get("retryable") is False and not (config("fallback_providers") or config("fallback_model")):
            self.turn_went_on(chat, turn, REFUSED_TURN_SECONDS)
        elif failure.get("retryable") is False or (failure.get("retry_count") or 0) + 1 >= (
            failure.get("max_retries") or 0
        ):
            self.turn_went_on(chat, turn, RETRIED_TURN_SECONDS)
        else:
            self.turn_went_on(chat, turn, RETRYING_TURN_SECONDS)

    def turn_ended(self, chat: str, turn: str) -> None:
        chats = self._chats
        with chats.lock:
            chats.turns.get(chat, {}).pop(turn, None)
            if not chats.turns.get(chat):
                chats.turns.pop(chat, None)
            # A message that waited behind this turn gets its full time to start one.
            if waiting := chats.waiting.get(chat):
                waiting.expires = time.monotonic() + LOST_MESSAGE_SECONDS


def _holds(user_message: Any, label: str) -> bool:
    """Hermes adds to a message and strips things from it, but leaves its label."""
    parts = user_message if isinstance(user_message, list) else [{"text": user_message}]
    return any(isinstance(part, dict) and label in str(part.get("text")) for part in parts)
