"""Code that runs inside Hermes 0.19.0's interpreter. Each module has `measure(job)`, from JSON to JSON."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import hermes_cli.main  # noqa: F401  (every Hermes has imported this before it loads a plugin)
import tools.registry  # noqa: F401
from hermes_cli import plugins
from hermes_cli.config import load_config


class Warnings(logging.Handler):
    """Hermes logs a failing plugin and goes on, which would leave us timing the failure."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        logging.getLogger().addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())

    def check(self) -> None:
        assert not self.messages, self.messages[:5]


def manifests(names: Iterable[str]) -> list[Any]:
    """What Hermes has read about these plugins by the time it loads them."""
    load_config()
    found = plugins.PluginManager()._scan_directory(Path(os.environ["HERMES_HOME"], "plugins"), "user")
    by_name = {manifest.name: manifest for manifest in found}
    return [by_name[name] for name in names]


def load(chosen: Iterable[Any]) -> Any:
    """A plugin manager with only the chosen plugins, made the current one."""
    manager = plugins.PluginManager()
    manager._discovered = True
    use(manager)
    for manifest in chosen:
        manager._load_plugin(manifest)
    return manager


def use(manager: Any) -> None:
    plugins._plugin_manager = manager


def invoke(call: dict[str, Any]) -> list[Any]:
    return list(plugins.invoke_hook(call["hook"], **call["kwargs"]))
