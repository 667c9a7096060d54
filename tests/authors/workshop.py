"""Projects outside the checkout. Each is built and compiled once in a test run, whichever worker comes first."""

import fcntl
import re
import shutil
from pathlib import Path

import pytest

from tests.harness import BINARY, ROOT
from tests.harness.authoring import toolchains
from tests.harness.process import complete

NEEDS_NODE = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
JS = pytest.param("js", marks=NEEDS_NODE)
SOURCES = {"rust": "src/lib.rs", "python": "plugin.py", "js": "plugin.js"}
HERE = Path(__file__).parent


def examples(page, language):
    """The fenced blocks of one language in docs/PAGE.md."""
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / f"docs/{page}.md").read_text(), re.M | re.S)


class Workshop:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        folder.mkdir(exist_ok=True)
        # An interpreter's build differs each time, so its compiled code is of no use to a later run.
        home.env.update(toolchains(), HERMES_WASM_CACHE=str(folder / "compiled"))

    def cli(self, folder, *arguments, check=True, input=""):
        return complete([BINARY, *arguments], self.home.env, folder, input, check, timeout=550)

    def project(self, name, language, files=None):
        """Made by `new`, given `files`, and passed by `test`."""
        folder = self.folder / language / name
        folder.parent.mkdir(exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.with_suffix(".passed").exists():
                shutil.rmtree(folder, ignore_errors=True)
                self.cli(folder.parent, "new", name, "--lang", language)
                if files:
                    (folder / "tests/stars.jsonl").unlink()
                for path, text in (files or {}).items():
                    (folder / path).write_text(text)
                if language == "rust":
                    # The versions that are downloaded and compiled already.
                    shutil.copy(ROOT / "Cargo.lock", folder)
                assert " 0 failed" in self.cli(folder, "test").stdout
                folder.with_suffix(".passed").touch()
        return folder / f"{name}.wasm"

    def template(self, language):
        """The Python one has the name that docs/first-plugin.md gives it."""
        return self.project("hello" if language == "python" else f"hello-{language}", language)
