"""cooldown inside real Hermes. `pip` is a stand-in that writes down what it was asked."""

import json
import shutil
from pathlib import Path

import pytest

from tests.harness import BINARY, call, plugin
from tests.plugins import cooldown_guard

registries = cooldown_guard.registries


@pytest.fixture
def pip(home, registries):
    """`pip(name)` is the model's call to install it, and `pip.ran()` lists the installs that ran."""
    for name in ("bad", "old", "young"):
        registries.publish("pypi", name)
    registries.publish("pypi", "young", "2.0.0", age_days=1)
    registries.advise("pypi", "bad", "MAL-2026-42")
    log = home.root / "installs"
    log.touch()
    program = home.program("stand-in", f'echo "$2" >> {log}').rename(home.work / "pip")

    def install(name):
        return call("terminal", command=f"{program} install {name}")

    install.ran = lambda: log.read_text().split()
    return install


def test_malware_never_runs_and_the_model_learns_why(hermes, home, registries, pip):
    home.install(plugin("cooldown"), registries.settings())
    script = call("execute_code", code=f"import os\nos.system('{home.work}/pip install bad')")
    turn = hermes.chat(pip("bad"), script, call("terminal", command="echo $((6 * 7))"), pip("old"), yolo=True)
    assert "MAL-2026-42" in turn.results[0] and "MAL-2026-42" in turn.results[1]
    assert "42" in json.loads(turn.results[2])["output"]
    assert pip.ran() == ["old"]

    assert "block  bad==1.0.0" in hermes.cli("cooldown").stdout
    checked = hermes.cli("cooldown", "check", "--json", "pip", "install", "-U", "bad>=1", check=False)
    assert json.loads(checked.stdout)["packages"][0] | {"reasons": None} == {
        "ecosystem": "pypi",
        "name": "bad",
        "spec": ">=1",
        "version": "1.0.0",
        "verdict": "block",
        "reasons": None,
        "advisories": ["MAL-2026-42"],
        "suggestion": None,
    }
    assert checked.returncode == 2


def test_a_young_release_reaches_the_approval_gate(hermes, home, registries, pip):
    home.install(plugin("cooldown"), registries.settings())
    with hermes.interactive() as cli:
        turn = cli.begin(pip("young"), pip("young==2.0.0"))
        prompt = cli.answer("deny")
        assert "cooldown" in prompt and "young==2.0.0" in prompt and "young==1.0.0" in prompt
        cli.answer("once")
        assert "BLOCKED" in cli.finish(turn).results[0]
        assert pip.ran() == ["young==2.0.0"]
        cli.send("/cooldown check npm i invented")
        cli.expect("does not exist on npm")


def test_without_the_runner_terminal_commands_are_blocked(hermes, home, registries):
    binary = Path(shutil.copy(BINARY, home.bin))
    settings = [f"--set={key}={value}" for key, value in registries.settings().items()]
    home.execute(binary, "install", plugin("cooldown"), "--yes", *settings)
    binary.unlink()
    (home.path / "hermes-wasm/bin/hermes-wasm").unlink()  # the copy that `install` keeps
    error = json.loads(hermes.chat(call("terminal", command="touch ran")).result)["error"]
    assert "cooldown" in error and "hermes-wasm" in error
    assert not (home.work / "ran").exists()
