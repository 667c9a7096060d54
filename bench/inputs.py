"""Hook calls like an agent's, varied and the same on every run."""

import random

from tests.harness import ROOT, hook
from tests.harness.runner import Json

IDS = {"task_id": "task", "session_id": "session", "turn_id": "turn", "api_request_id": "request"}

COMMANDS = [
    "git add x && npm test",
    "ls -la src/",
    'grep -rn "TODO" --include="*.py" . | head -20',
    "python3 -B -m unittest -q",
    "cargo test --release 2>&1 | tail -n 30",
    "git log --oneline -5 && git status --short",
    "sed -n '1,80p' docs/résumé.md",
    "find . -name '*.ts' -not -path './node_modules/*' | xargs wc -l",
]


def terminal(command: str, name: str = "pre_tool_call") -> Json:
    return hook(name, tool_name="terminal", args={"command": command}, tool_call_id="call", **IDS)


def tool_result(name: str, tool: str, result: str) -> Json:
    fields = {"args": {"path": "notes.txt"}, "result": result, "status": "ok", "duration_ms": 12}
    return hook(name, tool_name=tool, tool_call_id="call", **fields, **IDS)


def source_text(size: int, seed: int = 0) -> str:
    """About `size` characters of real code, with its quotes and line breaks, in a random order."""
    lines = [line for path in sorted((ROOT / "sdk/src").glob("*.rs")) for line in path.read_text().splitlines(True)]
    harmless = [line for line in lines if "pip install" not in line and "password" not in line]
    return "".join(random.Random(seed).choices(harmless, k=size // 10))[:size]


def heredoc(size: int, seed: int = 0) -> str:
    return f"cat > main.rs <<'EOF'\n{source_text(size, seed)}\nEOF"


BLOCKED = terminal("pip install left-pad")
