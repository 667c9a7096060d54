"""Background tasks."""

import json

from fixtures.mocks.streams import Streams
from tests.harness import call, wait_until
from tests.host.puppets import GUARD, SCRIPT, TOOL, cue, do, puppet, results, say, steps, tool


def task(verb, action, name="work"):
    return tool(do(verb, name=name, payload=json.dumps(action)))


def test_a_task_streams_beside_calls_until_it_is_cancelled_or_the_input_ends(home, serve):
    server = serve(Streams())
    runner = home.runner(puppet(home, TOOL, "[tasks.work]", server.rule))
    first, second = (do("http", url=f"{server.url}/{path}") for path in "ab")
    started = [runner.send(task("spawn", action)) for action in (first, first, second)]
    assert results(started) == [True, False, True]
    wait_until(lambda: len(server.open) == 2)
    runner.send(task("cancel", first))
    wait_until(lambda: len(server.open) == 1)
    assert runner.close() == 0
    wait_until(lambda: not server.open)
    assert len(server.requests) == 2


def test_a_task_must_be_declared(home):
    [answer] = home.run(puppet(home, TOOL, "[tasks.work]"), [task("spawn", do("spin"), name="other")])
    assert "[tasks.other]" in answer["error"]


def test_a_payload_has_a_limit(home):
    lines = [tool(do("spawn", name="work", payload=json.dumps(say(1)).ljust(size))) for size in (65_536, 65_537)]
    fits, too_large = results(home.run(puppet(home, TOOL, "[tasks.work]"), lines))
    assert fits is True and "limit of 64 KiB" in too_large["error"]


def test_a_failing_task_starts_again_with_back_off_and_a_finished_one_does_not(home):
    runner = home.runner(puppet(home, TOOL, "[tasks.work]"))
    runner.send(task("spawn", do("log", message="finished")))
    runner.send(task("spawn", do("panic", message="a bug")))
    wait_until(lambda: "starts again in 2s" in runner.stderr and "finished" in runner.stderr)
    assert "starts again in 1s" in runner.stderr and runner.stderr.count("finished") == 1


def test_a_task_may_wait_without_end_but_not_compute(home):
    # A stalled thread counts as computing, so the limit leaves room for one.
    runner = home.runner(puppet(home, TOOL, "[tasks.work]"), flags=["--deadline", "4"])
    runner.send(task("spawn", steps(do("sleep", ms=4500), do("log", message="rested"))))
    wait_until(lambda: "rested" in runner.stderr)
    runner.send(task("spawn", do("spin")))
    wait_until(lambda: "limit of 4s of computing" in runner.stderr)


def test_tasks_are_limited_in_number(home):
    spawns = [do("spawn", name="work", payload=json.dumps(do("sleep", ms=600_000 + number))) for number in range(2049)]
    [[*started, refused]] = results(home.run(puppet(home, TOOL, "[tasks.work]"), [tool(steps(*spawns))]))
    assert started == [True] * 2048 and "limit of 2048 tasks" in refused["error"]


def test_tasks_start_in_a_gateway_only_and_follow_disable_enable_update_and_exit(hermes, home, serve):
    server = serve(Streams())
    sections = '[tasks.work]\nstart = "session"', SCRIPT, server.rule, TOOL
    home.install(puppet(home, *sections), {"script": json.dumps(do("http", url=server.url))})
    hermes.chat("done")
    assert server.requests == []

    def streams_become(count, requests):
        wait_until(lambda: (len(server.open), len(server.requests)) == (count, requests))

    gateway = hermes.gateway()
    streams_become(1, 1)
    home.cli("disable", "puppet")
    streams_become(0, 1)
    assert "disabled or removed" in gateway.chat(call("puppet", **do("context"))).result
    home.cli("enable", "puppet")
    streams_become(1, 2)
    home.cli("update", "puppet", puppet(home, 'author = "Updated"', *sections), "--yes")
    streams_become(1, 3)
    gateway.kill()
    streams_become(0, 3)


def test_a_live_guard_follows_update_and_remove(hermes_old, home):
    def guard(tool):
        return puppet(home, GUARD.replace("terminal", tool))

    def is_blocked(tool):
        return "puppet: no" in gateway.chat(call(tool, command="true", note=cue(say({"block": "no"})))).result

    home.install(guard("terminal"))
    gateway = hermes_old.gateway()
    assert is_blocked("terminal") and not is_blocked("todo")
    home.cli("update", "puppet", guard("todo"), "--yes", "--allow-widening")
    wait_until(lambda: is_blocked("todo"))
    assert not is_blocked("terminal")
    home.cli("remove", "puppet")
    wait_until(lambda: not is_blocked("todo"))
