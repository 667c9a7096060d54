"""Calls the plugin's handlers, and reports what they raise."""

import inspect
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any

from componentize_py_types import Err
from wit_world.imports import context

# The keyword arguments that Hermes gives most handlers.
_CONTEXT = {
    "session_id": context.session_id,
    "turn_id": context.turn_id,
    "tool_call_id": context.call_id,
    "platform": context.platform,
    "sender_id": context.sender,
}
_keywords: dict[object, set[str] | None] = {}


def keywords(handler: Callable[..., Any]) -> set[str] | None:
    """The keyword arguments that it takes, or None for all."""
    if handler not in _keywords:
        parameters = inspect.signature(handler).parameters.values()
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        _keywords[handler] = None if takes_all else {parameter.name for parameter in parameters}
    return _keywords[handler]


def invoke(handler: Callable[..., Any], /, *arguments: object, **fields: object) -> Any:
    wanted = keywords(handler)
    for name, getter in _CONTEXT.items():
        if name not in fields and (wanted is None or name in wanted):
            value = getter()
            if value is not None or wanted is not None:
                fields[name] = value
    return handler(*arguments, **{name: value for name, value in fields.items() if wanted is None or name in wanted})


def account(error: BaseException) -> str:
    """The traceback, without the SDK's own frames."""
    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if "/hermes_plugin" not in frame.filename]
        for frame in link.stack:
            frame.filename = _short(frame.filename)
        link = link.__cause__ or link.__context__
    return "".join(report.format())


def _short(path: str) -> str:
    """componentize-py mounts each folder of sources at a number."""
    _, mount, rest = [*path.split("/", 2), "", ""][:3]
    return rest if mount.isdigit() else path


def exported(method: Callable[..., Any]) -> Callable[..., Any]:
    """An exception becomes the call's error, and its traceback is logged. Left alone, it would trap."""

    @wraps(method)
    def reporting(*arguments: object) -> Any:
        try:
            return method(*arguments)
        except BaseException as error:
            print(account(error), file=sys.stderr)
            raise Err(f"{type(error).__name__}: {error}".encode(errors="replace").decode()) from None
        finally:
            sys.stdout.flush()

    return reporting
