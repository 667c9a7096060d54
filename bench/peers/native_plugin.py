"""The bare guard as an ordinary Hermes plugin: the floor."""

from typing import Any


def check(tool_name: str, args: dict[str, Any], **_: object) -> dict[str, str] | None:
    if tool_name == "terminal" and "pip install" in args["command"]:
        return {"action": "block", "message": "No installs, please."}
    return None


def register(ctx: Any) -> None:
    ctx.register_hook("pre_tool_call", check)
