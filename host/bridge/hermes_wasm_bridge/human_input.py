"""Hermes 0.19 has no human-input hooks. Its approval hooks and the `clarify` tool stand in; nothing does for sudo."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .plugin import Fields

IDS = ("session_id", "session_key", "turn_id", "tool_call_id")


def register_substitutes(ctx: Any, hook: str, substitutes: list[str], callback: Callable[..., Any]) -> None:
    resolves = hook == "on_human_input_resolved"

    def report(kwargs: Fields, kind: str, prompt: Any, outcome: Any) -> None:
        from agent.redact import redact_sensitive_text

        ids = {name: kwargs[name] for name in IDS if name in kwargs}
        ending = {"outcome": outcome} if resolves else {}
        callback(kind=kind, prompt=redact_sensitive_text(str(prompt or ""), force=True), **ids, **ending)

    def approval(**kwargs: Any) -> None:
        # There a model decides, and no human waits.
        if kwargs.get("surface") != "smart":
            report(kwargs, "approval", kwargs.get("command") or kwargs.get("description"), kwargs.get("choice"))

    def clarify(**kwargs: Any) -> None:
        if kwargs.get("tool_name") == "clarify":
            report(kwargs, "clarify", (kwargs.get("args") or {}).get("question"), kwargs.get("status"))

    approval_hook, tool_hook = substitutes
    ctx.register_hook(approval_hook, approval)
    ctx.register_hook(tool_hook, clarify)
