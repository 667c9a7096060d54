"""The bare guard as one of Hermes's shell hooks, which starts a process for each call."""

from pathlib import Path
from typing import Any

from agent import shell_hooks

SCRIPT = """grep -q 'pip install' && echo '{"action": "block", "message": "No installs, please."}'; exit 0"""


def register(ctx: Any) -> None:
    script = Path(__file__).with_name("guard.sh")
    script.write_text(SCRIPT)
    hook = {"matcher": "terminal", "command": f"sh '{script}'"}
    shell_hooks.register_from_config({"hooks": {"pre_tool_call": [hook]}}, accept_hooks=True)
