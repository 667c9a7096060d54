"""A scratch Hermes home, and the hermes-wasm binary run against it."""

from __future__ import annotations

import itertools
import json
import os
import textwrap
import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import yaml

from fixtures.mocks.model import Model
from tests.harness.artifacts import BINARY, ROOT, fixture
from tests.harness.process import TIMEOUT, Argument, Env, Finished, complete
from tests.harness.runner import Json, Line, Runner, encode

Settings = Mapping[str, object]

OFFLINE_CONFIG = """\
# With these settings Hermes needs no network.
model:
  provider: custom
  base_url: {model_url}/v1
  api_key: not-a-key
  default: scripted
  context_length: 256000  # spares a look-up
model_catalog:
  enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
auxiliary:
  title_generation:
    enabled: false
approvals:
  mode: manual
  timeout: 60
agent:
  environment_probe: false
curator:
  enabled: false
memory:
  nudge_interval: 0
skills:
  creation_nudge_interval: 0
tools:
  tool_search:
    enabled: "off"  # or newer versions hide the tools of plugins from the model
telemetry:
  shared_metrics:
    enabled: false
    send: false
    offer_version: 2
"""


class Home:
    """Folders under `root`, a scripted model, and an environment that holds nothing of the user's but PATH."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.path = root / "hermes"  # HERMES_HOME
        self.user = root / "user"  # HOME
        self.work = root / "work"  # where programs start
        self.bin = root / "bin"  # first on PATH
        for folder in (self.path / "logs", self.user, self.work, self.bin):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "HOME": str(self.user),
            "HERMES_HOME": str(self.path),
            "HERMES_WASM_CACHE": str(ROOT / "target" / "compiled"),  # each guest is compiled once for all tests
        }
        self.cleanup = ExitStack()
        self.model = self.cleanup.enter_context(Model())
        self._serial = itertools.count(1)
        (self.path / "config.yaml").write_text(OFFLINE_CONFIG.format(model_url=self.model.url))
        (self.path / ".no-bundled-skills").touch()
        # No setting stops these two look-ups, but a fresh cache does.
        (self.path / "models_dev_cache.json").write_text(json.dumps({"none": {"models": {}}}))
        update_check = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
        (self.path / ".update_check").write_text(json.dumps(update_check))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @property
    def config(self) -> Json:
        return dict(yaml.safe_load((self.path / "config.yaml").read_text()))

    def configure(self, values: Mapping[str, object]) -> None:
        """Set dotted keys of config.yaml, such as `{"approvals.timeout": 1}`. Its comments are lost."""
        config = self.config
        for dotted, value in values.items():
            *parents, key = dotted.split(".")
            table = config
            for parent in parents:
                table = table.setdefault(parent, {})
            table[key] = value
        draft = self.path / "config.yaml.draft"
        draft.write_text(yaml.safe_dump(config, sort_keys=False))
        draft.replace(self.path / "config.yaml")

    def secrets(self, **variables: str) -> None:
        """Add variables to the home's .env file."""
        with (self.path / ".env").open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in variables.items())

    def program(self, name: str, script: str) -> Path:
        """Put a shell script first on PATH."""
        path = self.bin / name
        path.write_text(f"#!/bin/sh\n{textwrap.dedent(script)}\n")
        path.chmod(0o755)
        return path

    def python_plugin(self, name: str, source: str) -> None:
        """Write and enable an ordinary Hermes plugin. `source` defines `register(ctx)`."""
        folder = self.path / "plugins" / name
        folder.mkdir(parents=True)
        (folder / "plugin.yaml").write_text(f"name: {name}\nversion: 0.1.0\nkind: standalone\n")
        (folder / "__init__.py").write_text(textwrap.dedent(source))
        self.configure({"plugins.enabled": [*self.config.get("plugins", {}).get("enabled", []), name]})

    def log(self, name: str = "agent") -> str:
        """One of Hermes's logs so far: agent, errors or gateway."""
        path = self.path / "logs" / f"{name}.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def new_log(self, name: str) -> Path:
        """A file for a child's output. pytest shows it when a test fails."""
        return self.root / f"{name}-{next(self._serial)}.log"

    def execute(
        self, *command: Argument, input: str = "", env: Env | None = None, check: bool = True, timeout: float = TIMEOUT
    ) -> Finished:
        """Run any program in this home's environment, without a terminal."""
        return complete(command, {**self.env, **(env or {})}, self.work, input, check, timeout)

    def cli(self, *args: Argument, **options: Any) -> Finished:
        """Run hermes-wasm, with the options of `execute`."""
        return self.execute(BINARY, *args, **options)

    def install(self, plugin: Argument, settings: Settings | None = None) -> Finished:
        return self.cli("install", plugin, "--yes", *_set_flags(settings))

    def pack(self, guest: Argument, manifest: str) -> Path:
        """Pack a component, or the fixture of that name, with `manifest` in place of its own."""
        source = fixture(guest) if isinstance(guest, str) else guest
        packed = self.root / f"{source.stem}-{next(self._serial)}.wasm"
        packed.with_suffix(".toml").write_text(textwrap.dedent(manifest))
        self.cli("pack", source, "--manifest", packed.with_suffix(".toml"), "-o", packed)
        return packed

    def run(
        self, plugin: Argument, lines: Iterable[Line], settings: Settings | None = None, env: Env | None = None
    ) -> list[Json]:
        """Give `hermes-wasm run` all of `lines`, and return its answers: `{"result": ...}` or `{"error": ...}`."""
        done = self.cli("run", plugin, *_set_flags(settings), input="".join(map(encode, lines)), env=env)
        self.new_log("run").write_text(done.stderr)
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def runner(
        self, plugin: Argument, settings: Settings | None = None, env: Env | None = None, flags: Iterable[str] = ()
    ) -> Runner:
        """Start `hermes-wasm run`, to be driven line by line."""
        command = [BINARY, "run", plugin, *_set_flags(settings), *flags]
        runner = Runner([str(part) for part in command], {**self.env, **(env or {})}, self.work, self.new_log("run"))
        self.cleanup.callback(runner.kill)
        return runner


def _set_flags(settings: Settings | None) -> list[str]:
    texts = {key: str(v) if isinstance(v, str | Path) else json.dumps(v) for key, v in (settings or {}).items()}
    return [flag for key, text in texts.items() for flag in ("--set", f"{key}={text}")]
