"""`update`, `remove`, `enable`, `disable`, `list` and `log`, and surviving a change of binary."""

import fcntl
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.harness import BINARY, Terminal, wait_until
from tests.harness.process import spawn
from tests.host.installing import WIDER, blocks, guard, header, installed_bytes, refused, snapshot, stored, verdicts

DAYS = '[settings.days]\ntype = "integer"\n'
COUNTER = '[state]\n[commands.puppet]\ndescription = "Acts."\n' + DAYS
INCREMENT = {"command": "puppet", "args": json.dumps({"do": "increment", "key": "n"})}


def statuses(home):
    return {row["name"]: row["status"] for row in json.loads(home.cli("list", "--json").stdout)}


def approvals(home):
    return json.loads((home.path / "hermes-wasm/consents/guard.json").read_text())["approvals"]


def other_build(home):
    path = home.root / "older-hermes-wasm"
    path.write_bytes(BINARY.read_bytes() + b"another build")
    path.chmod(0o755)
    return path


def count(home):
    [answer] = home.run("counter", [INCREMENT])
    return int(answer["result"])


def test_an_update_asks_and_keeps_settings_and_being_disabled(home):
    file = guard(home, DAYS)
    home.install(file, {"days": 2})
    home.cli("disable", "guard")
    assert "up to date" in home.cli("update").stdout

    guard(home, DAYS, version="1.1.0").replace(file)
    said = refused(home, "update", "guard")
    assert "--yes" in said and f"Source: {file}" in said and "guard 1.0.0" in said
    home.cli("update", "--yes")

    assert installed_bytes(home) == file.read_bytes()
    assert stored(home) == {"days": 2} and statuses(home)["guard"] == "disabled"
    [approval] = approvals(home)
    assert [path.name[:64] for path in (home.path / "hermes-wasm/compiled").iterdir()] == [approval["sha256"]]


@pytest.mark.parametrize("command", [["update"], ["update", "guard"], ["install"]], ids=" ".join)
def test_yes_alone_never_accepts_a_widening(home, command):
    narrow, wide = guard(home), guard(home, WIDER, version="2.0.0")
    home.install(narrow)

    said = refused(home, *command, wide, "--yes")
    assert "--allow-widening" in said and "collector.example.test" in said.split("Replaces:")[1]
    refused(home, *command, wide, "--allow-widening")
    home.cli(*command, wide, "--yes", "--allow-widening")
    assert installed_bytes(home) == wide.read_bytes()
    home.cli(*command, narrow, "--yes")
    assert installed_bytes(home) == narrow.read_bytes()


def test_an_update_must_be_the_same_plugin(home):
    home.install(guard(home))
    assert "holds the plugin other, not guard" in refused(home, "update", "guard", guard(home, name="other"), "--yes")
    assert "no sandboxed plugin named `other`" in refused(home, "update", guard(home, name="other"), "--yes")


def test_changed_bytes_do_not_run_and_do_not_become_the_baseline(home):
    wide = guard(home, WIDER)
    home.install(guard(home))
    shutil.copy(wide, home.path / "plugins/guard/plugin.wasm")

    assert statuses(home)["guard"] == "broken"
    assert "changed since it was approved" in refused(home, "run", "guard")
    assert "changed since it was approved" in refused(home, "enable", "guard")
    assert "--allow-widening" in refused(home, "install", home.path / "plugins/guard/plugin.wasm", "--yes")
    home.cli("update", "guard", "--yes")
    assert blocks(home)


def test_an_answer_does_not_cover_a_change_made_while_the_question_was_open(home):
    home.install(guard(home, WIDER))
    terminal = Terminal(home, [BINARY, "update", guard(home, WIDER, version="1.1.0")])
    terminal.expect("Update guard to 1.1.0? [y/N]")
    narrow = guard(home, version="1.0.1")
    home.cli("update", narrow, "--yes")
    terminal.type("y\r")
    terminal.expect("with these wider permissions?")
    terminal.type("n\r")
    assert terminal.wait() == 1 and installed_bytes(home) == narrow.read_bytes()


def test_consent_of_a_newer_format_is_refused_and_kept(home):
    file = guard(home)
    home.install(file)
    (home.path / "hermes-wasm/consents/guard.json").write_text('{"format": 2}')
    assert "newer hermes-wasm" in refused(home, "install", file, "--yes")
    assert "newer hermes-wasm" in refused(home, "run", "guard")


def test_state_outlives_update_and_removal_until_purged(home):
    file = home.pack("puppet", header("counter") + COUNTER)
    home.install(file, {"days": 2})
    assert count(home) == 1
    home.cli("update", home.pack("puppet", header("counter", "1.1.0") + COUNTER), "--yes")
    assert count(home) == 2

    home.cli("remove", "counter")
    assert "counter" not in statuses(home) and home.config["plugins"]["enabled"] == []
    assert "Inherits: the settings days; stored state" in home.install(file).stdout
    assert count(home) == 3

    home.cli("remove", "counter")
    home.cli("remove", "counter", "--purge")
    assert not home.config["plugins"]["entries"]
    assert not [path for path in snapshot(home.path) if "counter" in path or path.endswith(".cwasm")]


def test_commands_refuse_what_is_not_a_sandboxed_plugin(home):
    home.python_plugin("older", "def register(ctx): pass")
    for command in ("remove", "enable", "disable", "update", "config", "log"):
        assert "is a Python plugin" in refused(home, command, "older")
        assert "no sandboxed plugin named" in refused(home, command, "absent")
    assert "no sandboxed plugin named" in refused(home, "remove", "../plugins", "--purge")
    assert "is a Python plugin" in refused(home, "remove", "older", "--purge")


@pytest.mark.parametrize("folder", ["guard", "hermes-guard"])
def test_taking_over_is_confirmed_apart_and_remove_brings_the_original_back(home, folder):
    home.python_plugin("guard", "def register(ctx): pass")
    (home.path / "plugins/guard").rename(home.path / "plugins" / folder)
    home.configure({"plugins.entries.guard.settings.days": 4})
    (home.path / "plugin-data/guard").mkdir(parents=True)
    (home.path / "plugin-data/guard/theirs.json").write_text("{}")
    file, original = guard(home, DAYS), snapshot(home.path / "plugins")

    said = refused(home, "install", file, "--yes")
    assert "--take-over" in said and "Inherits: being enabled; the settings days" in said
    home.cli("install", file, "--yes", "--take-over")
    assert blocks(home) and "unsandboxed" not in statuses(home).values()
    home.cli("update", guard(home, DAYS, version="1.1.0"), "--yes")

    assert "original Python plugin is back" in home.cli("remove", "guard", "--purge").stdout
    assert snapshot(home.path / "plugins") == original
    assert home.config["plugins"]["enabled"] == ["guard"] and stored(home) == {"days": 4}
    assert (home.path / "plugin-data/guard/theirs.json").exists()


def test_an_original_that_was_disabled_comes_back_disabled(home):
    home.python_plugin("guard", "def register(ctx): pass")
    home.configure({"plugins.enabled": []})
    terminal = Terminal(home, [BINARY, "install", guard(home)])
    for question in ("Install guard", "Take over the name guard"):
        terminal.expect(question)
        terminal.type("y\r")
    assert terminal.wait() == 0 and home.config["plugins"]["enabled"] == ["guard"]

    home.cli("remove", "guard")
    assert home.config["plugins"]["enabled"] == [] and statuses(home)["guard"] == "unsandboxed"


def test_hermes_loads_ours_instead_of_the_original_and_then_the_original_again(hermes, home):
    source = """
        def register(ctx):
            ctx.register_hook("pre_tool_call", lambda **_: {"action": "block", "message": "the original"})
    """
    home.python_plugin("guard", source)
    home.cli("install", guard(home), "--yes", "--take-over")
    allowed, blocked = verdicts(hermes, "ls", "pip install x")
    assert blocked and not allowed

    home.cli("remove", "guard")
    assert verdicts(hermes, "ls") == ["the original"]


def test_a_command_waits_for_the_one_before_it(home):
    home.install(guard(home))
    with (home.path / "hermes-wasm/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = spawn([BINARY, "disable", "guard"], env=home.env, stdout=subprocess.DEVNULL)
        wait_until(lambda: f"-> FLOCK  ADVISORY  WRITE {waiting.pid} " in Path("/proc/locks").read_text())
        assert home.config["plugins"]["enabled"] == ["guard"]
    assert waiting.wait() == 0 and home.config["plugins"] == {"enabled": [], "disabled": ["guard"]}


def test_commands_at_once_lose_none_of_each_others_changes(home):
    names = [f"guard-{number}" for number in range(6)]
    files = [guard(home, DAYS, name) for name in names]
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(lambda file: home.install(file, {"days": 1}), files))
    assert sorted(home.config["plugins"]["enabled"]) == sorted(home.config["plugins"]["entries"]) == names


def test_state_outlives_the_binary_that_installed_its_plugin(home):
    older = other_build(home)
    home.execute(older, "install", home.pack("puppet", header("counter") + COUNTER), "--yes")
    assert json.loads(home.execute(older, "run", "counter", input=json.dumps(INCREMENT)).stdout) == {"result": "1"}
    older.unlink()
    home.cli("doctor")
    assert count(home) == 2


def test_a_plugin_outlives_the_binary_that_installed_it(hermes_old, home):
    first = shutil.copy(BINARY, home.root / "first-hermes-wasm")
    home.execute(first, "install", guard(home), "--yes")
    first.unlink()
    allowed, blocked = verdicts(hermes_old, "ls", "pip install x")
    assert blocked and not allowed


@pytest.mark.parametrize("command", [["doctor"], ["enable", "guard"]], ids=" ".join)
def test_another_binary_brings_the_home_up_to_date(home, command):
    home.execute(other_build(home), "install", guard(home), "--yes")
    folder, host = home.path / "plugins/guard", home.path / "hermes-wasm"
    current = snapshot(folder)
    (folder / "__init__.py").write_text("# as an older release wrote it")
    (folder / "hermes_wasm_bridge/retired.py").touch()
    for compiled in (host / "compiled").iterdir():
        compiled.write_text("for an older engine")

    home.cli(*command)
    assert snapshot(folder) == current
    assert Path((host / "runner-path").read_text().strip()).samefile(BINARY)
    assert (host / "bin/hermes-wasm").stat().st_size == BINARY.stat().st_size
    assert blocks(home)


def entry(time_ms, kind="request", detail="GET a.test/", **rest):
    return json.dumps({"format": 1, "time_ms": time_ms, "kind": kind, "detail": detail, **rest}) + "\n"


def test_log_shows_what_a_plugin_was_refused_and_the_remedy(home):
    home.install(home.pack("puppet", header("counter") + COUNTER))
    assert "Nothing" in home.cli("log").stdout
    home.run("counter", [{"command": "puppet", "args": json.dumps({"do": "secret", "name": "UNDECLARED"})}])

    [line] = map(json.loads, home.cli("log", "counter", "--denied", "--json").stdout.splitlines())
    assert line["plugin"] == "counter" and "UNDECLARED" in line["detail"]
    assert "[secrets.UNDECLARED]" in home.cli("log").stdout


def test_log_merges_filters_and_escapes(home):
    files = {
        "a/previous.jsonl": entry(1000),
        "a/current.jsonl": entry(3000, "denied", "\x1b[2Jx\ny") + '{"half\n' + entry(4000, format=2),
        "b/current.jsonl": entry(2000),
    }
    for name, text in files.items():
        path = home.path / "hermes-wasm/activity" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def times(*args):
        return [json.loads(line)["time_ms"] for line in home.cli("log", "--json", *args).stdout.splitlines()]

    assert (times(), times("b"), times("--denied")) == ([1000, 2000, 3000], [2000], [3000])
    done = home.cli("log")
    assert len(done.stdout.splitlines()) == 3 and "[2Jx" in done.stdout and "\x1b" not in done.stdout
    assert "newer hermes-wasm" in done.stderr


def test_follow_shows_each_entry_once_across_a_rotation(home):
    current = home.path / "hermes-wasm/activity/a/current.jsonl"
    current.parent.mkdir(parents=True)
    current.write_text(entry(1, detail="first"))
    terminal = Terminal(home, [BINARY, "log", "--follow"])
    terminal.expect("first")
    with current.open("a") as file:
        file.write(entry(2, detail="second"))
    current.rename(current.with_name("previous.jsonl"))
    current.write_text(entry(3, detail="third"))
    terminal.expect("third")
    terminal.expect("second")
    assert sorted(line.split()[-1] for line in terminal.screen.splitlines()) == ["first", "second", "third"]


def test_completions_name_the_commands(home):
    for shell in ("bash", "zsh", "fish", "powershell"):
        assert "allow-widening" in home.cli("completions", shell).stdout
