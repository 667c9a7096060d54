"""cooldown under `hermes-wasm run`, pointed at mock registries."""

import json

import pytest

from fixtures.mocks.registries import Registries
from tests.harness import plugin


class Guard:
    def __init__(self, home, registries, component=None, **settings):
        """A setting of None is left unset."""
        settings = {key: value for key, value in (registries.settings() | settings).items() if value is not None}
        self.runner = home.runner(component or plugin("cooldown"), settings)

    def answer(self, command):
        """What Hermes would be given."""
        return self.runner.tool_call("terminal", command=command)

    def asks(self, command):
        return self._message(command, "approve")

    def blocks(self, command):
        return self._message(command, "block")

    def passes(self, command):
        assert self.answer(command) is None
        return True

    def check(self, command):
        return json.loads(self.slash(f"check --json {command}"))

    def slash(self, arguments=""):
        return self.runner.command("cooldown", arguments)

    def _message(self, command, action):
        answer = self.answer(command)
        assert answer and answer["action"] == action, answer
        return answer["message"]


@pytest.fixture
def registries(serve):
    return serve(Registries())


@pytest.fixture
def start(home, registries):
    """`start(**settings)` gives a `Guard`."""
    return lambda **settings: Guard(home, registries, **settings)


@pytest.fixture
def guard(start):
    return start()
