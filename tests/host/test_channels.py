"""The channels between bridge and runner, with a baton and without."""

import json
import os
import re

import pytest

from tests.harness import fixture
from tests.host.dispatcher import dispatch
from tests.host.puppets import GUARD, TOOL, cue, do, puppet, say

KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))

# With this personality, which `setarch --uname-2.6` also sets, a runner is told that Linux is at version 2.6.
OLD_KERNEL = "import ctypes; ctypes.CDLL(None).personality(0x20000)"


@pytest.fixture(params=["this kernel", "an old kernel"])
def kernel(request):
    return request.param


@pytest.fixture
def run(hermes_old, kernel):
    setup = OLD_KERNEL if kernel == "an old kernel" else ""
    return lambda script, *arguments: dispatch(hermes_old, script, *arguments, setup=setup)


def test_a_new_enough_kernel_gives_a_baton_that_no_child_inherits(run, home, kernel):
    home.install(fixture("bare-guard"))
    script = """
        import subprocess
        assert guard("ls") == [] and guard("pip install x")
        for process in os.getpid(), "self":
            files = subprocess.run(["ls", "-l", f"/proc/{process}/fd"], capture_output=True, close_fds=False).stdout
            print(files.count(b"seccomp notify"))
        """
    assert run(script).split() == ["1" if kernel == "this kernel" and KERNEL >= (6, 12) else "0", "0"]


def test_calls_and_answers_of_any_size_arrive_whole(run, home):
    home.install(puppet(home, TOOL))
    script = """
        from tools.registry import registry
        # Around the sizes of a page, of a pipe and of the runner's buffer, and far past them.
        for size in [0, 3_000_000, *(edge - less for edge in (4096, 65536, 262144) for less in range(0, 120, 3))]:
            text = ("0123456789" * (size // 10 + 1))[:size]
            assert json.loads(registry.dispatch("puppet", {"do": "say", "value": [text]})) == [text], size
        print("whole")
        """
    assert run(script) == "whole\n"


def test_a_call_can_put_a_question_to_its_thread(run, home):
    home.install(puppet(home, TOOL + "approval = true"))
    script = """

        from tools.registry import registry
        from tools.terminal_tool import set_approval_callback
        os.environ["HERMES_INTERACTIVE"] = "1"
        for choice in "once", "deny":
            set_approval_callback(lambda *_, **__: choice)
            print(registry.dispatch("puppet", json.loads(sys.argv[1])))
        """
    assert run(script, json.dumps(do("approve", question="May I?", key="k"))).split() == ["true", "false"]


def test_signals_to_either_end_change_no_answer(run, home):
    home.install(fixture("bare-guard"))
    script = """
        import random, subprocess
        guard("ls")
        signal.signal(signal.SIGUSR1, lambda *_: None)
        storm = f"kill -STOP {runners()[0]} && kill -CONT {runners()[0]} && kill -USR1 {os.getpid()}"
        shell = subprocess.Popen(["sh", "-c", f"while {storm}; do :; done"])
        commands = random.Random(1).choices(["ls", "pip install x"], k=10_000)
        blocked = [{"action": "block", "message": "bare-guard: No installs, please."}]
        print(sum(guard(command) != ([] if command == "ls" else blocked) for command in commands), shell.poll())
        shell.kill()
        shell.wait()
        os.kill(runners()[0], signal.SIGCONT)
        """
    assert run(script) == "0 None\n"


@pytest.mark.parametrize(
    ("interruption", "outcome"),
    [
        ("os.kill(runners()[0], signal.SIGKILL)", "so it was blocked: its runner ended with status -9"),
        ("signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)", "interrupted"),
    ],
    ids=["the runner dies", "Ctrl+C"],
)
def test_a_waiting_call_can_be_cut_short_and_the_next_is_answered(run, home, interruption, outcome):
    home.install(puppet(home, GUARD))
    script = f"""
        import threading
        hang, block = sys.argv[1:]
        signal.signal(signal.SIGINT, signal.default_int_handler)
        assert guard("ls") == []
        interrupt = lambda record: "waiting now" != record.args[-1] or {interruption}
        logging.getLogger("hermes_wasm").addFilter(interrupt)
        try:
            print(guard(hang))
        except KeyboardInterrupt:
            print("interrupted")
        assert guard(block)[0]["message"] == "puppet: no" and guard("ls") == []
        """
    hang = do("all", steps=[do("log", message="waiting now"), do("sleep", ms=600_000)])
    assert outcome in run(script, cue(hang), cue(say({"block": "no"})))
