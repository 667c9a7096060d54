"""A Hermes plugin that sends an Extism guest the hooks and fields that the fixture `idler` declares."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import extism

OBSERVED = {
    "post_tool_call": ["tool_name", "args", "result", "status", "duration_ms"],
    "pre_llm_call": ["user_message", "is_first_turn"],
    "post_llm_call": ["assistant_response"],
    "on_session_end": ["completed", "interrupted"],
}


def register(ctx: Any) -> None:
    guest = extism.Plugin(Path(__file__).with_name("guest.wasm").read_bytes())
    lock = threading.Lock()  # Hermes calls hooks from many threads

    def call(function: str, fields: object) -> Any:
        with lock:
            answer = guest.call(function, json.dumps(fields))
        return json.loads(answer) if answer else None

    def check(tool_name: str, args: dict[str, Any], **_: object) -> Any:
        return call("check", {"args": {"command": args["command"]}}) if tool_name == "terminal" else None

    def redact(tool_name: str, result: str, **_: object) -> Any:
        return call("redact", {"tool_name": tool_name, "result": result}) if tool_name.startswith("mcp__") else None

    def observer(names: list[str]) -> Callable[..., Any]:
        return lambda **kwargs: call("observe", {name: kwargs.get(name) for name in names})

    ctx.register_hook("pre_tool_call", check)
    ctx.register_hook("transform_tool_result", redact)
    for hook, names in OBSERVED.items():
        ctx.register_hook(hook, observer(names))
