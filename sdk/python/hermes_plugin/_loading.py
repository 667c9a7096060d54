"""Runs `register` while the plugin is built."""

import importlib
import inspect
import linecache
import logging
import sys

from wit_world.imports import log

from . import _host
from ._calling import account, keywords
from ._context import ctx, registered

# A built plugin cannot import anything, and the standard library imports these only when it first needs them.
_LATE_IMPORTS = ["_colorize", "_strptime", "ast", "encodings.ascii", "encodings.idna", "encodings.latin_1"]
_LATE_IMPORTS += ["encodings.utf_8_sig", "encodings.utf_16", "locale", "shutil", "textwrap", "unicodedata"]


class _HostLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not _host.is_building:
            level = getattr(log.Level, record.levelname, log.Level.ERROR)
            log.write(level, self.format(record).encode(errors="replace").decode())


def load(declared: dict[str, list[str]]) -> None:
    """`declared` has the names in each of the manifest's tables."""
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[_HostLog()])
    for name in _LATE_IMPORTS:
        importlib.import_module(name)
    try:
        importlib.import_module("plugin").register(ctx)
        _check(declared)
    except Exception as error:
        # `hermes-wasm build` shows what is between the marks.
        sys.exit(f"<hermes-plugin>{account(error)}<hermes-plugin>")
    _keep_sources()
    _host.is_building = False


def _check(declared: dict[str, list[str]]) -> None:
    for table, handlers in registered.items():
        for name in sorted(handlers.keys() ^ set(declared[table])):
            key = f"[{table}.{name}]" if name else f"[{table}]"
            if name in handlers:
                raise ValueError(f"register() has a handler for {key}, which manifest.toml lacks")
            raise ValueError(f"manifest.toml has {key}, for which register() has no handler")
        for name, handler in handlers.items():
            if inspect.iscoroutinefunction(handler):
                raise TypeError(f"the handler of {name} is async, and a sandboxed plugin has no event loop")
            if table in ("hooks", "tools"):
                keywords(handler)


def _keep_sources() -> None:
    """Tracebacks quote the plugin's lines, whose files are gone once it is built."""
    folder = str(sys.modules["plugin"].__file__).removesuffix("plugin.py")
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None) or ""
        if path.startswith(folder):
            lines = linecache.getlines(path)
            # Without a modification time, the entry is never checked against the file.
            linecache.cache[path] = (0, None, lines, path)
