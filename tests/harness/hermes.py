"""Real, unmodified Hermes, run in a scratch home."""

from __future__ import annotations

import importlib.metadata
import os
import shlex
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixtures.mocks.model import Step, Turn
from tests.harness import namespace
from tests.harness.artifacts import TOOLS
from tests.harness.gateway import Gateway
from tests.harness.home import Home
from tests.harness.process import Argument, Finished
from tests.harness.terminal import Chat


@dataclass(frozen=True)
class Installation:
    """A Hermes executable in a virtual environment."""

    executable: Path
    version: str

    @classmethod
    def at(cls, executable: Path) -> Installation:
        sites = [str(path) for path in executable.parents[1].glob("lib/python*/site-packages")]
        for package in importlib.metadata.distributions(path=sites):
            if package.entry_points.select(group="console_scripts", name="hermes"):
                return cls(executable, package.version)
        raise LookupError(f"{executable} is not the `hermes` of a virtual environment")

    @classmethod
    def configured(cls) -> list[Installation]:
        """The one that HERMES_BIN names, or else those in .tools/, oldest first."""
        if named := os.environ.get("HERMES_BIN"):
            return [cls.at(Path(shutil.which(named) or named).resolve())]
        return [cls.at(path) for path in sorted(TOOLS.glob("hermes-*/bin/hermes"))]

    @property
    def is_old(self) -> bool:
        return self.version.startswith("0.19.")


class Hermes:
    def __init__(self, installation: Installation, home: Home) -> None:
        if not namespace.is_isolated():
            raise RuntimeError(f"Hermes {namespace.UNAVAILABLE}")
        self.home = home
        self.model = home.model
        self.executable = installation.executable
        self.version = installation.version
        self.is_old = installation.is_old
        (home.bin / "hermes").unlink(missing_ok=True)
        (home.bin / "hermes").symlink_to(self.executable)
        # The terminal tool runs a login shell, and the system's profile resets PATH.
        (home.user / ".profile").write_text(f"export PATH={shlex.quote(home.env['PATH'])}\n")

    def cli(self, *args: Argument, **options: Any) -> Finished:
        """Run `hermes ARGS`, with the options of `Home.execute`."""
        return self.home.execute(self.executable, *args, **options)

    def python(self, source: str | Path, *args: Argument, **options: Any) -> str:
        """Run a snippet or a file in Hermes's own interpreter, and return what it prints."""
        program: list[Argument] = ["-c", textwrap.dedent(source)] if isinstance(source, str) else [source]
        done = self.home.execute(self.executable.with_name("python"), *program, *args, **options)
        self.home.new_log("python").write_text(done.stderr)
        return done.stdout

    def chat(self, *steps: Step, prompt: str | None = None, yolo: bool = False, **options: Any) -> Turn:
        """Play one turn through `hermes chat -q`. Nobody is there to approve anything."""
        turn = self.model.script(*steps, prompt=prompt)
        done = self.cli("chat", "-Q", "-q", turn.prompt, *(["--yolo"] if yolo else []), **options)
        turn.output = done.stdout + done.stderr
        self.home.new_log("chat").write_text(turn.output)
        return turn

    def interactive(self, *flags: str) -> Chat:
        """Start the interactive CLI on a terminal, and wait for its prompt."""
        return Chat(self.home, [self.executable, "chat", *flags])

    def gateway(self, api: bool = True, telegram: bool = False) -> Gateway:
        """Start the gateway with its API server, a Telegram mock or both, and wait until it is ready."""
        return Gateway(self.home, self.executable, api, telegram).start()
