"""Hermes's gateway, with its API server and a Telegram mock."""

from __future__ import annotations

import json
import socket
import subprocess
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from fixtures.mocks.model import Step, Turn
from fixtures.mocks.telegram import TOKEN, USER, Sent, Telegram
from tests.harness.home import Home
from tests.harness.process import TIMEOUT, kill, spawn, wait_until

API_KEY = "api-server-key-for-tests-0123456789abcdef"
WARMED_UP = "Turn machinery warmed"


class Gateway:
    process: subprocess.Popen[str]
    telegram: Telegram

    def __init__(self, home: Home, executable: Path, api: bool, telegram: bool) -> None:
        self.home = home
        self._executable = executable
        self._sessions: set[str] = set()
        self._answered: set[int] = set()
        self._platforms: list[str] = []
        home.configure({"terminal.cwd": str(home.work)})  # the gateway's default is the user's home
        if api:
            self._enable_api()
        if telegram:
            self._enable_telegram()

    def start(self) -> Self:
        """Start, or start again after `stop` or `kill`, and wait until every platform is connected."""
        warm_ups = self.home.log("gateway").count(WARMED_UP)
        with self.home.new_log("gateway").open("w") as log:
            command = [str(self._executable), "gateway", "run"]
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = spawn(command, env=self.home.env, cwd=self.home.work, **options)
        self.home.cleanup.callback(kill, self.process)
        wait_until(self._is_ready, "the gateway to start", TIMEOUT)
        if self._warms_up():
            wait_until(lambda: self.home.log("gateway").count(WARMED_UP) > warm_ups, "the gateway's warm-up", TIMEOUT)
        return self

    def stop(self) -> None:
        """Shut down in good order."""
        self.process.terminate()
        self.process.wait(TIMEOUT)

    def kill(self) -> None:
        kill(self.process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self.stop()

    def api(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> Any:
        """Call the API server, and return its JSON. An error status raises `urllib.error.HTTPError`."""
        headers = {"Authorization": f"Bearer {API_KEY}", "Content-Type": "application/json", **(headers or {})}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            return json.load(response)

    def chat(self, *steps: Step, prompt: str | None = None, session: str = "work") -> Turn:
        """Play one turn in a session of the API server."""
        if session not in self._sessions:
            self.api("POST", "/api/sessions", {"id": session})
            self._sessions.add(session)
        turn = self.home.model.script(*steps, prompt=prompt)
        turn.output = self.api("POST", f"/api/sessions/{session}/chat", {"message": turn.prompt})["message"]["content"]
        return turn

    def telegram_chat(self, *steps: Step, prompt: str | None = None, chat: int = USER) -> Turn:
        """Play one turn that ends in a text in a Telegram chat, and wait until that text is delivered."""
        turn, before = self.home.model.script(*steps, prompt=prompt), len(self.telegram.sent)
        self.telegram.say(turn.prompt, chat)
        turn.output = self.telegram.wait_for_text(str(turn.wait().steps[-1]), chat, after=before).text
        return turn

    def answer(self, choice: Literal["once", "session", "always", "deny"], chat: int = USER) -> str:
        """Wait for a new approval prompt in a Telegram chat, press its button, and return its text."""

        def new_prompt() -> Sent | None:
            prompts = (sent for sent in self.telegram.sent if sent.chat == chat and sent.id not in self._answered)
            return next((sent for sent in prompts if "once" in " ".join(sent.buttons).lower()), None)

        prompt = wait_until(new_prompt, "an approval prompt")
        self._answered.add(prompt.id)
        self.telegram.press(prompt, choice)
        return prompt.text

    def _enable_api(self) -> None:
        # Bound but not listening, this lets Hermes have the port, and keeps it from whoever asks for a free one.
        holder = self.home.cleanup.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.home.secrets(API_SERVER_ENABLED="true", API_SERVER_PORT=str(port), API_SERVER_KEY=API_KEY)
        self._platforms.append("api_server")

    def _enable_telegram(self) -> None:
        self.telegram = self.home.cleanup.enter_context(Telegram())
        self.home.configure(
            {"platforms.telegram": {"enabled": True, "extra": {"base_url": f"{self.telegram.url}/bot"}}}
        )
        self.home.secrets(
            TELEGRAM_BOT_TOKEN=TOKEN,
            TELEGRAM_ALLOWED_USERS=f"{USER},{USER + 1}",
            TELEGRAM_HOME_CHANNEL=str(USER),
            HERMES_TELEGRAM_DISABLE_FALLBACK_IPS="1",
        )
        self._platforms.append("telegram")

    def _warms_up(self) -> bool:
        """Newer versions import the agent on a thread, and a chat on the API server that meets it can get a 500."""
        sources = self._executable.parents[1].glob("lib/python*/site-packages/gateway/run*.py")
        return any(WARMED_UP in source.read_text() for source in sources)

    def _is_ready(self) -> bool:
        assert self.process.poll() is None, f"the gateway exited with {self.process.returncode}"
        path = self.home.path / "gateway_state.json"
        state = json.loads(path.read_text()) if path.exists() else {}
        connected = {name for name, platform in state.get("platforms", {}).items() if platform["state"] == "connected"}
        running = state.get("pid") == self.process.pid and state.get("gateway_state") == "running"
        return running and connected >= set(self._platforms)
