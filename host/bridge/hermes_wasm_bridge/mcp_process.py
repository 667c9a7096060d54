"""The command of one of the operator's MCP servers, run so that nothing of it outlives Hermes."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

GRACE_SECONDS = 3

# What a program needs of the environment to run at all. Hermes's keys stay out.
_INHERITED = frozenset(
    {"PATH", "HOME", "USER", "LANG", "LC_ALL", "TERM", "SHELL", "TMPDIR"}
    | {"XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_CURRENT_DESKTOP", "XDG_DATA_DIRS"}
    | {"XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_STATE_HOME"}
    | {"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMDATA", "PROGRAMFILES"}
    | {"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR"}
)
_NODE_COMMANDS = ("node", "npm", "npx")

# Leads the server's process group, and ends it when its input does: that happens even if Hermes is killed.
_TETHER = f"trap '' HUP TERM TTIN TTOU; read -r _; kill -s TERM 0; sleep {GRACE_SECONDS}; kill -s KILL 0"


class StartError(Exception):
    """The server cannot be started."""


def server_block(server: str) -> Mapping[str, Any]:
    """The server's entry under `mcp_servers`."""
    from hermes_cli.config import load_config_readonly

    block = (load_config_readonly().get("mcp_servers") or {}).get(server)
    if not isinstance(block, dict) or not block.get("command"):
        raise StartError(f"config.yaml has no mcp_servers.{server} with a command")
    if str(block.get("enabled", True)).lower() in ("false", "no", "off", "0"):
        raise StartError(f"mcp_servers.{server} is disabled in config.yaml")
    return block


@dataclass(frozen=True)
class Command:
    """What to run. Of all this a manifest chooses only `flags`, which the operator's own variables override."""

    argv: list[str]
    env: dict[str, str]
    folder: str | None

    @classmethod
    def configured(cls, server: str, flags: Mapping[str, str]) -> Command:
        block = server_block(server)
        arguments, variables = block.get("args") or [], block.get("env") or {}
        if not isinstance(arguments, list) or not isinstance(variables, dict):
            raise StartError(f"mcp_servers.{server} needs a list for args and a mapping for env")
        env = {name: text for name in _INHERITED if (text := os.getenv(name)) is not None}
        env.update(flags)
        env.update((str(name), str(value)) for name, value in variables.items())
        name = os.path.expanduser(str(block["command"]).strip())
        if name in _NODE_COMMANDS:
            from hermes_constants import with_hermes_node_path

            env["PATH"] = with_hermes_node_path(dict(env)).get("PATH", "")  # Hermes may have a Node of its own
        program = shutil.which(name, path=env.get("PATH", ""))
        if not program:
            raise StartError(f"the command {name!r} of mcp_servers.{server} is not found")
        folder = os.path.expanduser(str(block["cwd"])) if block.get("cwd") else None
        return cls([program, *map(str, arguments)], env, folder)


class Process:
    """A running command, with pipes."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]

    def __init__(self, command: Command, more_arguments: Sequence[str] = ()) -> None:
        self._tether: subprocess.Popen[bytes] | None = None
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        try:
            if sys.platform != "win32":
                self._tether = subprocess.Popen(
                    ["/bin/sh", "-c", _TETHER],
                    stdin=pipe,
                    stdout=nowhere,
                    stderr=nowhere,
                    env={"PATH": os.defpath},
                    process_group=0,
                )
            self._child = subprocess.Popen(
                [*command.argv, *more_arguments],
                bufsize=1 << 16,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=command.env,
                cwd=command.folder,
                process_group=self._tether.pid if self._tether else None,
            )
        except (OSError, ValueError) as error:
            self._end_group()
            raise StartError(f"cannot run {command.argv[0]}: {error}") from error
        assert self._child.stdin and self._child.stdout and self._child.stderr
        self.stdin, self.stdout, self.stderr = self._child.stdin, self._child.stdout, self._child.stderr

    def wait(self, seconds: float) -> int | None:
        """The exit status, or None if it is still running after that long."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._child.wait(seconds)
        return None

    def stop(self) -> None:
        """End it and whatever it started: politely at first."""
        self._child.terminate()
        self.wait(GRACE_SECONDS)
        self._end_group()
        self._child.kill()
        self._child.wait()

    def _end_group(self) -> None:
        tether, self._tether = self._tether, None
        if tether:
            # The group's id cannot be another's, since its leader is not yet reaped.
            with contextlib.suppress(OSError):
                os.killpg(tether.pid, signal.SIGKILL)
            tether.communicate()
