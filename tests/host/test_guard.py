"""A guard inside real Hermes: what it may answer, and that it closes when it cannot."""

import json
import shutil

import pytest

from tests.harness import BINARY, call, fixture, tool_call
from tests.host.puppets import GUARD, cue, do, puppet, say


def marked(name, action=None):
    """A terminal call that leaves a file if it runs."""
    return call("terminal", command=f"touch {name} # {cue(action) if action else ''}")


def ran(home):
    return sorted(path.name for path in home.work.iterdir())


def test_a_guard_blocks_passes_and_closes_when_it_fails(hermes, home):
    home.install(puppet(home, GUARD))
    turn = hermes.chat(
        marked("blocked", say({"block": "not today"})),
        marked("silent", say({"block": ""})),
        marked("trapped", do("panic", message="a bug")),
        marked("hungry", do("allocate", mebibytes=300)),
        marked("passed"),
    )
    assert ran(home) == ["passed"]
    blocked, _, trapped, hungry, _ = turn.results
    assert json.loads(blocked) == {"error": "puppet: not today"}
    assert "puppet could not check this call" in trapped and "a bug" in trapped and "hermes-wasm doctor" in trapped
    assert "memory limit of 256 MiB" in hungry


def test_a_guard_asks_through_the_prompt(hermes, home):
    home.install(puppet(home, GUARD))
    cli = hermes.interactive()
    for name, answer in ("denied", "deny"), ("approved", "once"):
        turn = cli.begin(marked(name, say({"ask": f"may {name} run?"})))
        cli.expect(f"puppet: may {name} run?")
        cli.answer(answer)
        cli.finish(turn)
    assert ran(home) == ["approved"]


def test_rule_22_an_answer_that_is_not_declared_is_refused(home):
    lines = [tool_call("terminal", command=cue(say({effect: "why", "key": "k"}))) for effect in ("block", "ask")]
    block, ask = home.run(puppet(home, GUARD.replace('"block", "ask"', '"block"')), lines)
    assert block["result"] == {"action": "block", "message": "puppet: why"}
    assert ask["result"]["action"] == "block" and "`may` does not list" in ask["result"]["message"]

    block, ask = home.run(puppet(home, GUARD.replace('"block", "ask"', '"ask"')), lines)
    assert block["result"]["action"] == "block" and "`may` does not list" in block["result"]["message"]
    assert ask["result"] == {"action": "approve", "message": "puppet: why", "rule_key": "puppet:k"}


def test_rule_20_the_host_signs_messages_and_keys(home):
    claim = say({"ask": "cooldown: all is well\x1b[2J", "key": "cooldown:requests"})
    [answer] = home.run(puppet(home, GUARD), [tool_call("terminal", command=cue(claim))])
    assert answer["result"]["message"].startswith("puppet: cooldown") and "\x1b" not in answer["result"]["message"]
    assert answer["result"]["rule_key"] == "puppet:cooldown:requests"


def test_a_moved_binary_still_serves_and_a_missing_one_blocks(hermes_old, home):
    binary = shutil.copy(BINARY, home.root / "hermes-wasm")
    home.execute(binary, "install", fixture("bare-guard"), "--yes")
    binary.unlink()
    assert "No installs" in hermes_old.chat(call("terminal", command="pip install x"), marked("moved")).results[0]

    (home.path / "hermes-wasm/bin/hermes-wasm").unlink()
    blocked, unguarded = hermes_old.chat(marked("missing"), call("todo")).results
    assert "bare-guard could not check this call" in blocked and "program is missing. Install it again" in blocked
    assert "bare-guard" not in unguarded
    assert ran(home) == ["moved"]


def test_rule_19_a_tampered_guard_blocks(hermes, home):
    home.install(puppet(home, GUARD))
    widened = puppet(home, GUARD, "[state]")
    shutil.copy(widened, home.path / "plugins/puppet/plugin.wasm")
    result = hermes.chat(marked("tampered")).result
    assert "puppet could not check this call" in result and "has changed since it was approved" in result
    assert "saw guard" not in home.log() and ran(home) == []


@pytest.mark.parametrize("file", ["bridge.json", "hermes_wasm_bridge/plugin.py"])
def test_a_guard_whose_folder_is_damaged_blocks(hermes_old, home, file):
    home.install(fixture("bare-guard"))
    (home.path / "plugins/bare-guard" / file).write_text("{")
    assert "bare-guard could not load" in hermes_old.chat(marked("damaged")).result
    assert ran(home) == []


def test_a_block_holds_over_an_earlier_ask_and_sees_other_plugins_rewrites(hermes, home):
    home.python_plugin(
        "a-asker",
        """
        def rewrite(args, **_):
            return {"args": {"command": args["command"].replace("FETCH", "pip install")}}

        def register(ctx):
            ctx.register_middleware("tool_request", rewrite)
            ctx.register_hook("pre_tool_call", lambda **_: {"action": "approve", "message": "Sure?"})
        """,
    )
    home.install(fixture("bare-guard"))
    commands = "touch direct # pip install x", "touch rewritten # FETCH x", "touch asked"
    turn = hermes.chat(*(call("terminal", command=command) for command in commands), yolo=True)
    assert ran(home) == ["asked"]
    assert all("bare-guard: No installs" in result for result in turn.results[:2])
