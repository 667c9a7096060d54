"""What `register` is given: where handlers are registered, and what they can ask of the host."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, cast

from wit_world.imports import approval, context, files, inject_message, secret_scope, settings, tasks

from ._host import HostError, as_str, ask
from ._http import Client
from ._state import State

Handler = Callable[..., object]
Outcome = Literal["started", "queued", "busy", "not-allowed", "no-route"]

# What is registered, by the manifest's table and the name in it.
registered: dict[str, dict[str, Any]] = {
    table: {} for table in ("hooks", "tools", "commands", "cli", "tasks", "memory")
}


class InManifest(TypedDict, total=False):
    """Arguments of Hermes's own `ctx` that are accepted and have no effect, since the manifest says these things."""

    toolset: str
    schema: dict[str, Any]
    description: str
    args_hint: str
    help: str
    emoji: str


class Chat(NamedTuple):
    id: str
    platform: str
    direct: bool


class Checkout(NamedTuple):
    root: str
    remote_path: str | None


def _ask(function: Callable[..., Any], *texts: str) -> Any:
    return ask(function, *map(as_str, texts))


def _register(table: str, name: str, handler: object, in_manifest: InManifest) -> None:
    if unknown := in_manifest.keys() - InManifest.__optional_keys__:
        raise TypeError(f"a sandboxed plugin has no {', '.join(sorted(unknown))}")
    if name in registered[table]:
        raise ValueError(f"{name or table} is registered twice. Call both handlers from one")
    registered[table][name] = handler


class _Getter:
    """The `context` function of the same name. It gives None unless the manifest's `sees` has its class."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._function = getattr(context, name)

    def __get__(self, _instance: object, _owner: type) -> str | None:
        return cast(str | None, _ask(self._function))


class Context:
    """A handler gets only the keyword arguments that it names, so it needs no `**kwargs`."""

    http = Client()
    state = State(durable=True)
    """On disk, shared by all Hermes processes of the profile."""
    cache = State(durable=False)
    """In this Hermes process alone, until the plugin stops."""

    session_id = _Getter()
    turn_id = _Getter()
    call_id = _Getter()
    platform = _Getter()
    profile = _Getter()
    agent_context = _Getter()
    injection_key = _Getter()
    sender = _Getter()
    time_zone = _Getter()
    working_folder = _Getter()
    tool_server = _Getter()

    def register_hook(self, hook_name: str, callback: Handler) -> None:
        """`callback` takes Hermes's keyword arguments, and answers as it would in Hermes."""
        _register("hooks", hook_name, callback, {})

    def register_middleware(self, kind: Literal["tool_request"], callback: Handler) -> None:
        """`callback(tool_name, args)` returns `{"args": …}` or None."""
        _register("hooks", kind, callback, {})

    def register_tool(self, name: str, handler: Handler, **in_manifest: Unpack[InManifest]) -> None:
        """`handler(args)` returns text, or any JSON value."""
        _register("tools", name, handler, in_manifest)

    def register_command(
        self, name: str, handler: Callable[[str], str | None], **in_manifest: Unpack[InManifest]
    ) -> None:
        """`handler(text)` answers `/name text`."""
        _register("commands", name, handler, in_manifest)

    def register_cli_command(
        self,
        name: str,
        setup_fn: Callable[[ArgumentParser], object],
        handler_fn: Callable[[Namespace], int | None] | None = None,
        **in_manifest: Unpack[InManifest],
    ) -> None:
        """`hermes NAME …`. `handler_fn`, or else the parser's `func` default, prints and returns the exit status."""
        parser = ArgumentParser(prog=f"hermes {name}")
        setup_fn(parser)

        def run(words: list[str]) -> object:
            arguments = parser.parse_args(words)
            return (handler_fn or getattr(arguments, "func", lambda _: parser.print_help()))(arguments)

        _register("cli", name, run, in_manifest)

    def register_task(self, name: str, worker: Callable[[str], object]) -> None:
        """`worker(payload)` runs in an instance of its own, with no deadline."""
        _register("tasks", name, worker, {})

    def register_memory_provider(self, provider: object) -> None:
        """An object with any of the methods of Hermes's `MemoryProvider`."""
        _register("memory", "", provider, {})

    def get_config(self, key: str, default: Any = None) -> Any:
        """A setting's current value, else its default in the manifest, else `default`."""
        value = _ask(settings.get, key)
        return default if value is None else json.loads(value)

    def get_secret(self, name: str) -> str | None:
        """A secret that the manifest declares with `read = true`."""
        return cast(str | None, _ask(secret_scope.get, name))

    @property
    def session_state(self) -> State:
        """The part of `state` that belongs to the current Hermes session."""
        if (session := self.session_id) is None:
            raise HostError('session_state needs a call with a session, and sees = ["session"] in the manifest')
        return State(durable=True, prefix=f"session:{json.dumps(session)}:")

    @property
    def chat(self) -> Chat | None:
        found = _ask(context.chat)
        return Chat(found.id, found.platform, found.direct) if found else None

    @property
    def checkout(self) -> Checkout | None:
        found = _ask(context.checkout)
        return Checkout(found.root, found.remote_path) if found else None

    @property
    def tool_schema(self) -> Any:
        return json.loads(_ask(context.tool_schema) or "null")

    def ask_approval(self, question: str, key: str) -> bool:
        """Ask the user, from a tool with `approval = true`. An "always" is remembered under `key`."""
        return bool(_ask(approval.ask, question, key))

    def read_files(self, grant: str) -> dict[str, bytes]:
        """What a `file`, `marker` or `predecessor` grant finds, by path. A `folder` is at `/GRANT`, for `open`."""
        return {file.path: file.contents for file in _ask(files.read, grant)}

    def query(self, grant: str) -> list[dict[str, Any]]:
        """The rows of a `query` grant."""
        return [json.loads(row) for row in _ask(files.query, grant)]

    def start_task(self, name: str, payload: str = "") -> bool:
        """False if the run with this payload is under way already."""
        return bool(_ask(tasks.spawn, name, payload))

    def cancel_task(self, name: str, payload: str = "") -> None:
        _ask(tasks.cancel, name, payload)

    def inject(self, chat: str, text: str, key: str) -> Outcome:
        """Start a turn in the chat with this id, once for each `key`."""
        return cast(Outcome, _ask(inject_message.inject, chat, text, key).name.lower().replace("_", "-"))


ctx = Context()
"""The object that `register` is given, for handlers outside it."""
