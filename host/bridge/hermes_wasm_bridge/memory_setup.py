"""A memory provider in `hermes memory setup`. The host stores the answers: a plugin never writes its own settings."""

from __future__ import annotations

from typing import Any

from .plugin import Fields, Plugin, PluginError


def obstacle(plugin: Plugin) -> str:
    """What keeps the provider from working, with its remedy, or nothing."""
    if plugin.operator.is_switched_off():
        return f"It is disabled: run `hermes-wasm enable {plugin.name}`."
    needed = [key for key, setting in plugin.spec["settings"].items() if setting["required"]]
    needed += [key for key, secret in plugin.spec["secrets"].items() if not secret["optional"]]
    if not needed:
        return ""
    try:
        config = plugin.operator.host_json("config", plugin.name, "--json")
    except PluginError as error:
        return str(error)
    values = {**config["settings"], **config["secrets"]}
    missing = [key for key in needed if values[key].get("value") is None and not values[key].get("set")]
    return f"{', '.join(missing)} must be set: run `hermes memory setup`." if missing else ""


def schema(plugin: Plugin) -> list[Fields]:
    """The wizard's questions. A setting names no variable, or the wizard would pin its value in .env."""
    settings = [
        {
            "key": key,
            "description": _printable(setting["description"] or key),
            "required": setting["required"],
            "default": _in_effect(plugin, key),
            "choices": [*map(_printable, setting["choices"] or ())] if setting["type"] == "string" else [],
        }
        for key, setting in plugin.spec["settings"].items()
    ]
    secrets = [
        {
            "key": key,
            "description": _printable(secret["description"] or key),
            "required": not secret["optional"],
            "secret": True,
            "env_var": key,
        }
        for key, secret in plugin.spec["secrets"].items()
    ]
    return settings + secrets


def save(plugin: Plugin, values: Fields) -> None:
    """Stores only what changed, so that a default stays one. A refused value does not stop the others."""
    answers = {key: _text(value) for key, value in values.items() if key in plugin.spec["settings"]}
    changes = {key: text for key, text in answers.items() if text != _in_effect(plugin, key)}
    refusals = []
    for key, text in changes.items():
        finished = plugin.operator.host_command("config", plugin.name, key, *(["--", text] if text else ["--unset"]))
        if finished.returncode != 0:
            refusals.append(finished.stderr.strip().removeprefix("error: "))
        elif finished.stderr:
            print(f"  {finished.stderr.strip()}")
    if refusals:
        raise PluginError("; ".join(refusals))


def _in_effect(plugin: Plugin, key: str) -> str:
    try:
        value = plugin.operator.setting(key)
    except PluginError:
        # The wizard lists every provider, and must not fail with this one.
        value = plugin.spec["settings"][key]["default"]
    return _printable(_text(value))


def _printable(text: str) -> str:
    """The wizard writes the author's words to the terminal as they are."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
