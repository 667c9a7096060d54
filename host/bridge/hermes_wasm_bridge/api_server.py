"""Starts a turn through Hermes's own API server. Its key stays here."""

from __future__ import annotations

import hashlib
import json
from http.client import HTTPConnection
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from .plugin import Fields, Plugin, PluginError

if TYPE_CHECKING:
    from .inject import Message

DEFAULT_PORT = 8642
TIMEOUT_SECONDS = 15
ATTEMPTS = 50


def start_run(plugin: Plugin, session_id: str, message: Message) -> str:
    """Hermes keeps idempotency keys across a restart, also those of runs that the restart cut off unstored."""
    body = {
        "input": message.text,
        "session_id": session_id,
        "author": {"id": plugin.name, "name": plugin.name, "is_bot": True},
    }
    for attempt in range(ATTEMPTS):
        key = hashlib.sha256(json.dumps([plugin.name, session_id, message.key, attempt]).encode()).hexdigest()
        try:
            # A run would create the session, where nobody is watching.
            if not attempt and _request(plugin, "GET", _session_path(session_id))[0] == 404:
                return "no-route"
            status, run = _request(plugin, "POST", "/v1/runs", body, {"Idempotency-Key": key})
        except ConnectionRefusedError:
            return "no-route"
        # The key was used before, with another text.
        if status == 409:
            return "started"
        if status in (429, 503):
            return "busy"
        if status not in (200, 202):
            raise PluginError(f"Hermes's API server answered {status}")
        if not run.get("replayed"):
            return "queued"
        if run["status"] == "completed" or is_stored(plugin, session_id, message.text):
            return "started"
        if run["status"] not in ("failed", "cancelled", "interrupted"):
            return "queued"
    raise PluginError("Hermes's API server keeps failing to start the turn")


def is_stored(plugin: Plugin, session_id: str, text: str) -> bool:
    status, session = _request(plugin, "GET", f"{_session_path(session_id)}/messages")
    messages = session["data"] if status == 200 else []
    return any(message["role"] == "user" and text.strip() in str(message["content"]) for message in messages)


def _session_path(session_id: str) -> str:
    return f"/api/sessions/{quote(session_id, safe='')}"


def _request(
    plugin: Plugin, method: str, path: str, body: Fields | None = None, headers: Fields | None = None
) -> tuple[int, Any]:
    from agent.secret_scope import is_multiplex_active
    from hermes_cli.profiles import get_active_profile_name

    option = plugin.operator.api_server
    host = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(option("host"), option("host"))
    profile = get_active_profile_name()
    prefix = f"/p/{quote(profile)}" if is_multiplex_active() and profile not in ("default", "custom") else ""
    headers = {"Authorization": f"Bearer {option('key')}", "Content-Type": "application/json", **(headers or {})}
    connection = HTTPConnection(host, int(option("port") or DEFAULT_PORT), timeout=TIMEOUT_SECONDS)
    try:
        connection.request(method, prefix + path, json.dumps(body) if body else None, headers)
        response = connection.getresponse()
        return response.status, json.load(response) if response.status < 300 else None
    finally:
        connection.close()
