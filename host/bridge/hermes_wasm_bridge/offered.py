"""The tools, slash commands, CLI commands and skills that a plugin offers."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from .plugin import Fields, Plugin, PluginError

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def register_offered(plugin: Plugin, ctx: Any) -> None:
    spec = plugin.spec
    # A memory provider offers its tools itself, and only while it is the chosen one.
    for name in spec["tools"] if spec["memory"] is None else ():
        schema = tool_schema(plugin, name)
        ctx.register_tool(
            name, f"wasm-{plugin.name}", schema, _tool_handler(plugin, name), description=schema["description"]
        )
    for name, command in spec["commands"].items():
        ctx.register_command(name, _command_handler(plugin, name), command["description"], command["usage"] or "")
    for name, command in spec["cli"].items():
        # argparse formats its help texts.
        summary = command["description"].replace("%", "%%")
        ctx.register_cli_command(name, summary, take_all_arguments, partial(run_cli, plugin, name))
    for name, description in spec["skills"].items():
        ctx.register_skill(name, Path(plugin.folder, "skills", name, "SKILL.md"), description)


def tool_schema(plugin: Plugin, name: str) -> Fields:
    tool = plugin.spec["tools"][name]
    parameters = tool["parameters"] or {"type": "object", "properties": {}}
    return {"name": name, "description": tool["description"], "parameters": parameters}


def call_tool(plugin: Plugin, name: str, arguments: Fields, context: Fields) -> Any:
    """What the model is given."""
    try:
        return plugin.call(("tool", name, {"args": arguments}, context), _ask_user)
    except PluginError as error:
        return json.dumps({"error": f"{plugin.name}: {error}"}, ensure_ascii=False)


def _ask_user(question: Fields) -> bool:
    """Runs on the tool's own thread, the only one from which the CLI can prompt."""
    from tools.approval import request_tool_approval

    answer = request_tool_approval(question["tool"], question["message"], rule_key=question["key"])
    return answer.get("approved") is True


def _tool_handler(plugin: Plugin, name: str) -> Callable[..., Any]:
    def handler(args: Fields, **kwargs: Any) -> Any:
        return call_tool(
            plugin, name, args, plugin.context.describe(plugin.spec["sees"], {**kwargs, "tool_name": name})
        )

    return handler


def _command_handler(plugin: Plugin, name: str) -> Callable[[str], Any]:
    def answer(raw_args: str) -> Any:
        try:
            return plugin.call(("command", name, {"args": raw_args}, plugin.context.describe(plugin.spec["sees"], {})))
        except PluginError as error:
            return f"{plugin.name}: {error}"

    def handler(raw_args: str) -> Any:
        # The gateway calls this on its event loop, where a slow plugin would stall every chat, and awaits a coroutine.
        import asyncio

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return answer(raw_args)
        return asyncio.to_thread(answer, raw_args)

    return handler


def take_all_arguments(parser: ArgumentParser) -> None:
    """Options too are the plugin's to read, so no word may look like one to argparse."""
    parser.prefix_chars = "\0"
    parser.add_argument("plugin_arguments", nargs="...")


def run_cli(plugin: Plugin, name: str, namespace: Namespace) -> NoReturn:
    """Exits, since Hermes 0.19 ignores what a command returns."""
    arguments: list[str] = namespace.plugin_arguments
    alias = plugin.spec["cli"][name]["aliases"].get(arguments[0]) if arguments else None
    try:
        if alias:
            sys.exit(plugin.operator.host_command(alias, plugin.name, *arguments[1:], attended=True).returncode)
        output = plugin.call(
            ("cli", name, {"args": arguments}, plugin.context.describe(plugin.spec["sees"], {}, in_chat=False))
        )
    except PluginError as error:
        sys.exit(f"{plugin.name}: {error}")
    sys.stdout.write(output["stdout"])
    sys.stderr.write(output["stderr"])
    sys.exit(output["exit_code"])
