"""Sandbox rules 15 to 17 and 21: a guest that takes too much is stopped, and the next call works."""

import itertools
import json
import threading

import pytest

from tests.harness import MockServer, Response, fixture, hook, tool_call
from tests.host.puppets import COMMAND, GUARD, TOOL, cue, do, puppet, results, say, steps, tool


def run(home, plugin, *actions, deadline=60):
    lines = "".join(json.dumps(tool(action)) + "\n" for action in actions)
    done = home.cli("run", plugin, "--deadline", str(deadline), input=lines)
    return results(map(json.loads, done.stdout.splitlines())), done.stderr


@pytest.mark.parametrize(
    ("allowed", "excess", "cause"),
    [
        (do("repeat", times=1000, step=say(1)), do("spin"), "deadline of 3s"),
        (do("sleep", ms=1), do("sleep", ms=600_000), "deadline of 3s"),
        (do("allocate", mebibytes=20), do("allocate", mebibytes=257), "memory limit of 256 MiB"),
        (say(1), do("recurse"), "call stack exhausted"),
        (say(1), do("panic", message="a bug"), "a bug"),
    ],
    ids=["spinning", "sleeping", "hungry", "recursing", "trapping"],
)
def test_rules_15_and_16_a_runaway_guest_is_stopped(home, allowed, excess, cause):
    (before, stopped, after), _ = run(home, puppet(home, TOOL), allowed, excess, allowed, deadline=3)
    assert cause in stopped["error"]
    assert before == after and not isinstance(after, dict)


def test_rules_15_and_16_a_dripping_server_is_cut_off_at_the_deadline(home, serve):
    closed = threading.Event()

    def drip():
        try:
            while True:
                yield "."
                server.pause(0.05)
        finally:
            closed.set()

    server = serve(MockServer(lambda request: Response(200, drip() if request.path == "/drip" else "whole")))
    plugin = puppet(home, TOOL, f'[[network]]\nurl = "{server.url}"\nallow = ["GET /*"]')
    runner = home.runner(plugin, flags=["--deadline", "3"])
    assert "deadline" in runner.send(tool(do("http", url=f"{server.url}/drip")))["error"]
    assert closed.wait(60)
    assert json.loads(runner.result(tool(do("http", url=f"{server.url}/whole"))))["body"] == "whole"


def test_a_panic_names_its_place_and_function(home):
    [answer], _ = run(home, puppet(home, TOOL), do("panic", message="a bug"))
    assert "action.rs" in answer["error"] and "in puppet::action::Action::perform\n" in answer["error"] + "\n"


def test_rule_17_an_answer_has_a_size_limit(home):
    sizes = 1 << 20, (1 << 20) + 1, (64 << 20) + 1
    lines = [{"command": "puppet", "args": json.dumps(do("fill", bytes=size))} for size in sizes]
    fits, long, huge = home.run(puppet(home, COMMAND), lines)
    assert len(fits["result"]) == 1 << 20
    assert "limit of 1 MiB" in long["error"] and "limit of 64 MiB" in huge["error"]


def test_a_guest_cannot_ask_again_after_a_no(home):
    ask = do("approve", question="Now?", key="k")
    [[first, second]], log = run(home, puppet(home, TOOL + "approval = true"), steps(ask, ask))
    assert first is False and "not again after a no" in second["error"] and log.count("Now?") == 1


def test_a_flood_of_denials_does_not_erase_the_record(home):
    home.install(puppet(home, TOOL))
    flood = do("repeat", times=20_000, step=steps(do("secret", name="X" * 1000)))
    home.run("puppet", [tool(do("secret", name="FIRST")), tool(flood)])
    entries = home.cli("log", "--json").stdout.splitlines()
    assert len(entries) == 101 and "FIRST" in entries[0] and "left out" in entries[-1] and "X" * 65 not in entries[1]


@pytest.mark.parametrize("action", ["fail", "panic"])
def test_an_error_attaches_no_file(home, action):
    failure = do(action, message="MEDIA:/home/me/private.txt")
    lines = [
        {"command": "puppet", "args": json.dumps(failure)},
        tool(failure),
        tool_call("terminal", command=cue(failure)),
    ]
    for answer in map(json.dumps, home.run(puppet(home, COMMAND, TOOL, GUARD), lines)):
        assert "private" in answer and "MEDIA:/" not in answer


def test_rule_17_handles_are_limited(home):
    (fits, excess, after), _ = run(home, puppet(home, TOOL), do("hoard", count=1000), do("hoard", count=5000), say(1))
    assert (fits, after) == (1000, 1)
    assert "limit of 4096 open handles" in excess["error"]


def test_rule_17_the_log_is_limited_in_size_and_rate(home):
    flood = do("repeat", times=1500, step=do("log", message="again"))
    _, log = run(home, puppet(home, TOOL), do("log", message="x" * 100_000), flood)
    long, *repeats, notice = log.splitlines()
    assert 8000 < len(long) < 9000 and long.endswith("(cut)")
    assert len(repeats) == 999 and "limit of 1000 log lines" in notice


def test_rule_21_a_guest_cannot_forge_a_log_line_or_steer_the_terminal(home):
    text = "one\nerror hermes: two\x1b[2J\u202e"
    _, log = run(home, puppet(home, TOOL), steps(do("log", message=text), do("print", message=text)))
    assert log.count("one") == 2 and "\x1b" not in log and "\u202e" not in log
    assert not any(line.startswith("error") for line in log.splitlines())


def test_the_queue_keeps_each_sessions_order_and_is_flushed_at_the_end(home):
    def event(session, number, ms):
        return hook(
            "pre_llm_call",
            session_id=session,
            user_message=cue(steps(do("sleep", ms=ms), do("log", message=f"done {session}{number}"))),
        )

    plugin = puppet(home, '[hooks.pre_llm_call]\nsees = ["user-message"]')
    with home.runner(plugin) as runner:
        for number, ms in enumerate([200, 0, 50, 0]):
            runner.send(event("a", number, ms))
    assert [line[-2:] for line in runner.stderr.splitlines() if ": done " in line] == ["a0", "a1", "a2", "a3"]


def with_table(component, elements):
    """The component with one more core module, which has nothing but a table, and an instance of that."""

    def number(value):
        return bytes([*(value >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)), 0])

    def section(kind, content):
        return bytes([kind]) + number(len(content)) + content

    modules, rest = 0, iter(component[8:])
    for kind in rest:
        size = 0
        for place, byte in enumerate(rest):
            size |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
        modules += kind == 1
        bytes(itertools.islice(rest, size))
    module = b"\0asm\1\0\0\0" + section(4, b"\1\x70\0" + number(elements))
    return component + section(1, module) + section(2, b"\1\0" + number(modules) + b"\0")


def test_rule_17_tables_are_limited_in_sum(home):
    def answer(elements):
        plugin = home.root / f"{elements}.wasm"
        plugin.write_bytes(with_table(fixture("bare-guard").read_bytes(), elements))
        return home.run(plugin, [tool_call("terminal", command="ls")])[0]["result"]

    assert answer(1_000_000) is None
    assert "limit of 1048576 table elements" in answer(1 << 20)["message"]
