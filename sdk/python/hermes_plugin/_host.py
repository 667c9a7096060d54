"""Calls to the host, with its errors as exceptions."""

from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import types

is_building = True


class HostError(Exception):
    """The host did not do what the plugin asked."""


class Denied(HostError):
    """The manifest does not grant it. The log names the lines that would."""


def require_host() -> None:
    if is_building:
        raise HostError("register() runs while the plugin is built, where there is no host. Move this into a handler")


def ask(function: Callable[..., Any], *arguments: object) -> Any:
    require_host()
    try:
        return function(*arguments)
    except Err as error:
        kind = Denied if isinstance(error.value, types.Error_Denied) else HostError
        raise kind(error.value.value) from None


def as_str(value: object) -> str:
    """Where they need a string, the bindings trap on any other type, and on a lone surrogate."""
    if not isinstance(value, str):
        raise TypeError(f"the host needs a str here, not {type(value).__name__}")
    value.encode()
    return value
