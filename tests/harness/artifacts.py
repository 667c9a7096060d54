"""Where the build leaves things."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"
TARGET = ROOT / "target"
BINARY = TARGET / "release" / "hermes-wasm"


def plugin(name: str) -> Path:
    """The packed component of components/NAME."""
    return _built(TARGET / "plugins" / f"{name}.wasm")


def fixture(name: str) -> Path:
    """The packed component of fixtures/guests/NAME."""
    return _built(TARGET / "fixtures" / f"{name}.wasm")


def hook_trace() -> list[dict[str, Any]]:
    """The hook calls of a three-turn conversation, recorded from Hermes 0.19.0."""
    return [json.loads(line) for line in (ROOT / "fixtures/data/hook-trace.jsonl").read_bytes().splitlines()]


def _built(path: Path) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is not built: run ./dev guest {path.stem}")
    return path
