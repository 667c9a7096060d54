"""The native guard, and one byte sent to `cat` and back: the floor for any plugin in a process of its own."""

import subprocess
from typing import Any


def register(ctx: Any) -> None:
    echo = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert echo.stdin and echo.stdout
    write, read = echo.stdin.write, echo.stdout.read

    def check(tool_name: str, args: dict[str, Any], **_: object) -> dict[str, str] | None:
        write(b"?")
        read(1)
        if tool_name == "terminal" and "pip install" in args["command"]:
            return {"action": "block", "message": "No installs, please."}
        return None

    ctx.register_hook("pre_tool_call", check)
