"""What `hermes-wasm build` needs in a scratch home, where there is no network."""

import os
from pathlib import Path

from tests.harness.artifacts import TARGET, TOOLS


def toolchains() -> dict[str, str]:
    """Variables that lead to the compilers that `./dev` has installed, and to the crates that it has compiled."""
    return {
        "XDG_CACHE_HOME": str(TOOLS / "cache"),
        "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "CARGO_TARGET_DIR": str(TARGET),
        "CARGO_NET_OFFLINE": "true",
    }
