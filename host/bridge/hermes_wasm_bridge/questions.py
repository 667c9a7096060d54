"""Answers what the runner asks of Hermes, in the plugin's profile."""

from __future__ import annotations

import json
from typing import Any

from .plugin import Fields, Plugin

# These wait for another process, so each gets a thread.
SLOW = frozenset({"fetch", "checkout", "inject"})


def answer(plugin: Plugin, question: Fields) -> Any:
    operator = plugin.operator
    match question:
        case {"question": "inputs"}:
            return operator.inputs()
        case {"question": "profile"}:
            from hermes_cli.profiles import get_active_profile_name

            return get_active_profile_name()
        case {"question": "time_zone"}:
            zone = operator.secret("HERMES_TIMEZONE") or operator.config("timezone")
            return (zone.strip() or None) if isinstance(zone, str) else None
        case {"question": "tool", "name": name}:
            from tools.registry import registry

            toolset = registry.get_toolset_for_tool(name) or ""
            server = toolset.removeprefix("mcp-") if toolset.startswith("mcp-") else None
            return {"schema": registry.get_schema(name), "server": server}
        case {"question": "fetch", "grant": grant, "working_folder": folder}:
            place = [f"--working-folder={folder}"] if folder else []
            inputs = json.dumps(operator.inputs(), default=str)
            return operator.fetch(*place, "--", grant, stdin=inputs)
        case {"question": "checkout", "working_folder": folder}:
            return operator.fetch("--checkout", f"--working-folder={folder}")
        case {"question": "reachable", "chat": chat}:
            return plugin.context.injector.route(chat) is not None
        case {"question": "inject", "chat": chat, "text": text, "key": key, "may_send": may_send}:
            outcome, sent = plugin.context.injector.inject(chat, text, key, may_send)
            return {"outcome": outcome, "sent": sent}
    raise ValueError(f"the bridge cannot answer {question['question']}")
