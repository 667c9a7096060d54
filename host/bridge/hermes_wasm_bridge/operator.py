"""What the operator has chosen for a plugin in its own profile, and the `hermes-wasm` binary that serves it."""

from __future__ import annotations

import contextvars
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from .plugin import Fields, Plugin, PluginError

T = TypeVar("T")

PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
# All that the runner inherits. The guest gets none of it.
INHERITED = ("HOME", "PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", *PROXIES, *(name.upper() for name in PROXIES))
HOST_COMMAND_SECONDS = 20
FETCHES_AT_ONCE = 8


def stamp(path: str) -> tuple[int, int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


class Operator:
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._scope: tuple[Any, dict[str, str]] = ((), {})
        self._settings: tuple[Any, Fields] = ((), {})
        self._fetches = threading.Semaphore(FETCHES_AT_ONCE)

    def path(self, *parts: str) -> str:
        return os.path.join(self._plugin.home, *parts)

    def in_profile(self, work: Callable[..., T], *arguments: Any) -> T:
        """Runs `work` in the plugin's profile. A plain thread would silently be in the one that launched Hermes."""

        def bound() -> T:
            from hermes_constants import set_hermes_home_override

            set_hermes_home_override(self._plugin.home)
            return work(*arguments)

        return contextvars.Context().run(bound)

    def config(self, *keys: str) -> Any:
        """A value of config.yaml, or None. Do not change it."""
        from hermes_cli.config import load_config_readonly

        value: Any = self.in_profile(load_config_readonly)
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def is_switched_off(self) -> bool:
        """Being absent from `enabled` does not count: a damaged config.yaml must not turn a guard off."""
        disabled = self.config("plugins", "disabled")
        return (isinstance(disabled, list) and self._plugin.name in disabled) or self._plugin.is_removed()

    def secret(self, name: str) -> str | None:
        from agent import secret_scope
        from hermes_constants import get_hermes_home

        if (now := stamp(self.path(".env"))) != self._scope[0]:
            self._scope = now, self.in_profile(secret_scope.build_profile_secret_scope, Path(self._plugin.home))

        def look_up() -> str | None:
            value: str | None = None
            # The process's own environment belongs to the profile that launched it, if that is the only one.
            if not secret_scope.is_multiplex_active() and os.path.samefile(get_hermes_home(), self._plugin.home):
                value = secret_scope.get_secret(name)
            return self._scope[1].get(name, value)

        return contextvars.Context().run(look_up)

    def api_server(self, option: str) -> Any:
        """An option of Hermes's own API server."""
        return self.secret(f"API_SERVER_{option.upper()}") or self.config("platforms", "api_server", "extra", option)

    def inputs(self) -> Fields:
        """The values that the manifest declares, unchecked: the runner knows their types and sources."""
        spec = self._plugin.spec
        entry = self.config("plugins", "entries", self._plugin.name)
        entry = entry if isinstance(entry, dict) else {}
        stored = entry.get("settings")
        port = str(self.api_server("port") or "").strip() if spec["has_network"] else ""
        return {
            "stored": {key: stored[key] for key in spec["settings"] if key in stored}
            if isinstance(stored, dict)
            else {},
            "variables": {name: value for name in spec["variables"] if (value := self.secret(name)) is not None},
            "file": self._settings_file() if spec["reads_settings_file"] else None,
            "api_server_port": int(port) if port.isdecimal() and int(port) < 1 << 16 else None,
            "allow_injection": entry.get("allow_gateway_injection") is True,
        }

    def _settings_file(self) -> str | None:
        try:
            return Path(self.path(f"{self._plugin.name}.json")).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return None

    def setting(self, name: str) -> Any:
        """A setting's value in effect, as the host works it out."""
        now = [stamp(self.path(file)) for file in ("config.yaml", ".env", f"{self._plugin.name}.json")]
        if now != self._settings[0]:
            self._settings = now, self.host_json("config", self._plugin.name, "--json")["settings"]
        return self._settings[1].get(name, {}).get("value")

    def command_line(self, *arguments: str) -> list[str]:
        """The binary where it last ran, or else the copy that is kept for when it has moved."""
        try:
            last = os.fsdecode(Path(self.path("hermes-wasm", "runner-path")).read_bytes()).rstrip("\n")
        except OSError:
            last = ""
        for binary in (last, self.path("hermes-wasm", "bin", "hermes-wasm")):
            if os.access(binary, os.X_OK):
                return [binary, "--home", self._plugin.home, *arguments]
        raise PluginError("the hermes-wasm program is missing. Install it again")

    def environment(self) -> dict[str, str]:
        import hermes_constants

        code = (sys.prefix, os.path.dirname(hermes_constants.__file__))
        return {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            "HERMES_WASM_HERMES_CODE": os.pathsep.join(folder for folder in code if folder != "/usr"),
        }

    def host_command(
        self, *arguments: str, attended: bool = False, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Runs `hermes-wasm`: on the user's terminal if attended, else with its output captured."""
        command = self.command_line(*arguments)
        try:
            if attended:
                return subprocess.run(command, text=True, check=False)
            environment = {**self.environment(), **self.inputs()["variables"]}
            return subprocess.run(
                command,
                input=stdin,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                timeout=HOST_COMMAND_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise PluginError(f"hermes-wasm {arguments[0]} failed: {error}") from error

    def host_json(self, *arguments: str, stdin: str = "") -> Any:
        finished = self.host_command(*arguments, stdin=stdin)
        if finished.returncode != 0:
            raise PluginError(finished.stderr.strip().removeprefix("error: "))
        return json.loads(finished.stdout)

    def fetch(self, *arguments: str, stdin: str = "") -> Any:
        """Reads what the confined runner cannot. Each time starts a process, and the plugin decides how often."""
        with self._fetches:
            return self.host_json("fetch", self._plugin.name, *arguments, stdin=stdin)
