"""The plugin's own keys, with values kept as JSON."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from wit_world.imports import plugin_state as host

from ._host import ask

T = TypeVar("T")


class State:
    """Needs `[state]` in the manifest. A `lifetime` is in seconds."""

    def __init__(self, *, durable: bool, prefix: str = "") -> None:
        self._store = host.Store.DURABLE if durable else host.Store.MEMORY
        self._prefix = prefix

    def get(self, key: str, default: Any = None) -> Any:
        stored = ask(host.get, self._store, self._prefix + key)
        return default if stored is None else json.loads(stored)

    def set(self, key: str, value: object, lifetime: float | None = None) -> None:
        ask(host.set, self._store, self._prefix + key, _encode(value), _milliseconds(lifetime))

    def delete(self, key: str) -> None:
        ask(host.delete, self._store, self._prefix + key)

    def keys(self, prefix: str = "") -> list[str]:
        return [key.removeprefix(self._prefix) for key in ask(host.list_keys, self._store, self._prefix + prefix)]

    def update(self, key: str, change: Callable[[T], T], default: T, lifetime: float | None = None) -> T:
        """Store and return `change(value)`, atomically. It runs again if another call got there first."""
        key = self._prefix + key
        while True:
            stored = ask(host.get, self._store, key)
            # A copy of the default, since `change` may alter it.
            value = change(json.loads(_encode(default) if stored is None else stored))
            if ask(host.compare_and_swap, self._store, key, stored, _encode(value), _milliseconds(lifetime)):
                return value


def _encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else max(0, round(seconds * 1000))
