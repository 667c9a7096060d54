"""Programs on an emulated terminal, and Hermes's interactive CLI on one."""

from __future__ import annotations

import os
import re
import termios
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, Self

import pyte

from fixtures.mocks.model import Stall, Step, Turn
from tests.harness.home import Home
from tests.harness.process import TIMEOUT, Argument, kill, spawn, wait_until

# Tall enough that little scrolls away, and wide enough that little wraps.
ROWS, COLUMNS = 500, 200

PROMPT = "❯"
PASTE_WINDOW = 0.2  # Hermes takes an Enter that comes hard on other keys for part of a paste
APPROVAL_LABELS = {"once": "Allow once", "session": "Allow for this", "always": "Add to permanent", "deny": "Deny"}


class Terminal:
    """A program whose screen can be read and whose keyboard can be typed on."""

    def __init__(self, home: Home, command: Sequence[Argument]) -> None:
        self.home = home
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self._drawing = threading.Lock()
        self._pty, device = os.openpty()
        termios.tcsetwinsize(device, (ROWS, COLUMNS))
        env = {**home.env, "TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.process = spawn(command, env=env, cwd=home.work, stdin=device, stdout=device, stderr=device)
        os.close(device)
        self._reader = threading.Thread(target=self._draw, daemon=True)
        self._reader.start()
        home.cleanup.callback(self.kill)

    @property
    def screen(self) -> str:
        with self._drawing:
            rows = [row for _, row in sorted(self._screen.buffer.items()) if row]
            lines = ["".join(row[x].data for x in range(max(row) + 1)).rstrip() for row in rows]
        return "\n".join(filter(None, lines))

    @property
    def before_cursor(self) -> str:
        with self._drawing:
            cursor = self._screen.cursor
            return "".join(self._screen.buffer[cursor.y][x].data for x in range(cursor.x))

    def type(self, keys: str) -> None:
        os.write(self._pty, keys.encode())

    def expect(self, text: str, count: int = 1) -> None:
        """Wait until the screen shows `text`, `count` times."""
        self._wait(lambda: self.screen.count(text) >= count, repr(text))

    def wait(self) -> int:
        """Wait for the program's end, and return its exit status."""
        status = self.process.wait(TIMEOUT)
        self._reader.join(5)
        return status

    def kill(self) -> None:
        kill(self.process)

    def _wait(self, shows: Callable[[], object], what: str) -> None:
        with suppress(TimeoutError):
            wait_until(lambda: shows() or not self._reader.is_alive(), timeout=TIMEOUT)
            if self._reader.is_alive() or shows():
                return
        raise AssertionError(f"the terminal never showed {what}:\n{self.screen}")

    def _draw(self) -> None:
        stream = pyte.ByteStream(self._screen)
        with suppress(OSError):  # the read fails once the program has gone
            while output := os.read(self._pty, 65536):
                with self._drawing:
                    stream.feed(output)
        os.close(self._pty)


class Chat(Terminal):
    """Hermes's interactive CLI."""

    def __init__(self, home: Home, command: Sequence[Argument]) -> None:
        super().__init__(home, command)
        self.wait_idle()

    def send(self, line: str) -> None:
        """Type one line, such as a slash command, and press Enter."""
        self.type(line)
        self._wait(lambda: (shown := self.before_cursor.lstrip()) and f"{PROMPT} {line}".endswith(shown), repr(line))
        time.sleep(PASTE_WINDOW)
        self.type("\r")

    def begin(self, *steps: Step, prompt: str | None = None) -> Turn:
        """Start a turn, and return once the model has been asked."""
        turn = self.home.model.script(*steps, prompt=prompt)
        # The answer is held back until the screen shows Hermes busy, so the next idle prompt means the turn's end.
        turn.held = Stall()
        self.send(turn.prompt)
        self._wait(lambda: turn.requests and self._is_busy(), "a turn starting")
        turn.held.release()
        return turn

    def finish(self, turn: Turn) -> Turn:
        """Wait for the end of a turn."""
        self._wait(turn.last_step_reached.is_set, "the turn's last step")
        self.wait_idle()
        turn.output = self.screen
        return turn

    def chat(self, *steps: Step, prompt: str | None = None) -> Turn:
        """Play one turn from start to end."""
        return self.finish(self.begin(*steps, prompt=prompt))

    def answer(self, choice: Literal["once", "session", "always", "deny"]) -> str:
        """Wait for an approval prompt, answer it, and return the screen as it was while the prompt showed."""
        self._wait(lambda: self.before_cursor == f"⚠ {PROMPT} ", "an approval prompt")
        # The community build lacks its translations, and shows their keys.
        option = re.compile(rf"(\d)\. (cli\.tui\.approval_{choice}|{APPROVAL_LABELS[choice]})")
        shown = wait_until(lambda: option.search(self.screen), f"the choice {choice!r}")
        answered = self._approvals_answered()
        self.type(shown[1])
        self._wait(lambda: self._approvals_answered() > answered, "the answer being taken")
        return shown.string

    def interrupt(self) -> None:
        """Press Ctrl+C during a turn, and wait for the prompt."""
        self._wait(self._is_busy, "a turn in progress")
        self.type("\x03")
        self.wait_idle()

    def wait_idle(self) -> None:
        self._wait(lambda: self.before_cursor == f"{PROMPT} ", "an idle prompt")

    def exit(self) -> int:
        self.send("/exit")
        return self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure and self.process.poll() is None:
            self.exit()

    def _is_busy(self) -> bool:
        return bool(re.fullmatch(rf"\S+ {PROMPT} ", self.before_cursor))

    def _approvals_answered(self) -> int:
        return len(re.findall(r"^(⚠ Approval:|cli\.session\.persist_prompt_summary)", self.screen, re.MULTILINE))
