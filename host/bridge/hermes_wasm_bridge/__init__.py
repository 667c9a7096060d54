"""Connects one sandboxed plugin to Hermes. Standard library only; nothing starts until the plugin is needed."""

from __future__ import annotations

import os
from typing import Any

from .plugin import Plugin, logger

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def register(ctx: Any) -> None:
    """Never raises: Hermes would carry on without the plugin's guard, and say so only in its log."""
    try:
        Plugin.of(FOLDER).register(ctx)
    except Exception as error:
        logger.exception("%s could not load", os.path.basename(FOLDER))
        _close_guard(ctx, error)


def _close_guard(ctx: Any, error: Exception) -> None:
    """Without its description nobody knows which calls a guard takes, so it blocks them all."""
    name = os.path.basename(FOLDER)
    message = (
        f"{name} could not load, so this call was blocked: {error}\nRun `hermes-wasm doctor`, then restart Hermes."
    )
    try:
        with open(os.path.join(FOLDER, "plugin.yaml"), encoding="utf-8") as file:
            if "tool_execution" in file.read():
                ctx.register_hook("pre_tool_call", lambda **_: {"action": "block", "message": message})
    except Exception:
        logger.exception("%s could not close its guard", name)
