"""The other ways to run a Hermes hook, each as a plugin folder in a scratch home."""

import shutil
from pathlib import Path

from tests.harness import Home
from tests.harness.artifacts import TARGET, TOOLS

EXTISM, WASMTIME, SHELL, NATIVE, ECHO = "Extism", "wasmtime-py", "shell hook", "native Python", "a bare pipe"
PACKAGES = TOOLS / "peers"

_KINDS = {EXTISM: "extism", WASMTIME: "wasmtime", SHELL: "shell", NATIVE: "native", ECHO: "echo"}


def install(home: Home, peer: str, copies: int = 1) -> list[str]:
    """Write that many plugin folders for `peer`, and return their names."""
    kind = _KINDS[peer]
    names = [f"{kind}-peer-{number}" for number in range(copies)]
    for name in names:
        folder = home.path / "plugins" / name
        if not folder.exists():
            home.python_plugin(name, Path(__file__).with_name(f"{kind}_plugin.py").read_text())
        if peer in (EXTISM, WASMTIME):
            shutil.copy(TARGET / f"wasm32-unknown-unknown/guest/examples/for_{kind}.wasm", folder / "guest.wasm")
    return names
