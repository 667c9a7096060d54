"""Many calls from many threads, and kills during state writes."""

import json
import random
import time

from tests.harness import BINARY
from tests.host.puppets import GUARD, TOOL, do, puppet, results, steps, tool

LOAD = """
import json, logging, os, threading
from hermes_cli.plugins import discover_plugins, invoke_hook

discover_plugins()
logging.disable()
wrong = []

def usage():
    lists = (open(f"/proc/self/task/{task}/children").read() for task in os.listdir("/proc/self/task"))
    processes = [os.getpid(), *(child for children in lists for child in children.split())]
    pages = sum(int(open(f"/proc/{process}/statm").read().split()[1]) for process in processes)
    files = sum(len(os.listdir(f"/proc/{process}/fd")) for process in processes)
    return {"megabytes": pages * os.sysconf("SC_PAGESIZE") / 1e6, "files": files}

def chat(thread, calls):
    for number in range(calls):
        token = f"{thread}/{number}"
        action = {"do": "say", "value": {"block": token} if number % 2 else None}
        args = {"command": "PUPPET " + json.dumps(action)}
        answers = invoke_hook("pre_tool_call", tool_name="terminal", tool_call_id=token, args=args)
        if [answer["message"] for answer in answers] != [f"puppet: {token}"] * (number % 2):
            wrong.append([token, answers])
        if number % 10 == 0:
            action = {"do": "panic", "message": f"trap {token}."}
            [answer] = invoke_hook("pre_tool_call", tool_name="patch", args={"command": "PUPPET " + json.dumps(action)})
            if answer["action"] != "block" or action["message"] not in answer["message"]:
                wrong.append([token, answer])

def load(calls):
    threads = [threading.Thread(target=chat, args=(thread, calls // 16)) for thread in range(16)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    return usage()

print(json.dumps({"warm": load(20_000), "after": load(100_000), "wrong": wrong[:5]}))
"""


def test_100_000_calls_from_16_threads_beside_a_trapping_plugin(hermes_old, home):
    home.install(puppet(home, GUARD))
    home.install(puppet(home, GUARD.replace("terminal", "patch"), name="trapper"))
    report = json.loads(hermes_old.python(LOAD, timeout=1200))
    print(report)
    assert report["wrong"] == []
    # A few more calls may have been in flight at once, and each takes four ends of pipes and a baton.
    assert report["after"]["files"] <= report["warm"]["files"] + 16
    assert report["after"]["megabytes"] < report["warm"]["megabytes"] + 8


def test_a_kill_during_state_writes_loses_nothing_that_was_answered(home):
    home.install(puppet(home, TOOL, "[state]"))
    chance, count = random.Random(1), do("increment", key="count")
    churn = do("repeat", times=10**6, step=steps(count, do("set-large", key="large", bytes=300_000)))
    home.run("puppet", [tool(do("set-large", key="large", bytes=300_000))])
    for _ in range(100):
        runner = home.runner("puppet")
        [answered] = results([runner.send(tool(count))])
        runner.process.stdin.write(json.dumps(tool(churn)) + "\n")
        runner.process.stdin.flush()
        time.sleep(chance.uniform(0, 0.05))
        runner.kill()
        kept, large = results(home.run("puppet", [tool(do("get", key="count")), tool(do("get", key="large"))]))
        assert kept >= answered and large == "x" * 300_000


def test_a_full_disk_fails_a_state_write_and_keeps_what_was_stored(home):
    home.install(puppet(home, TOOL, "[state]"))
    (home.path / "plugin-data").mkdir(exist_ok=True)
    fill = [do("set-large", key=f"large {number}", bytes=300_000) for number in range(10)]
    actions = [do("set", key="kept", value=1), *fill, do("get", key="kept"), do("get", key="large 0")]
    script = """
        mount -t tmpfs -o size=1m tmpfs "$HERMES_HOME/plugin-data" && cat > lines
        for _ in 1 2; do "$0" run puppet < lines; done
        """
    lines = "".join(json.dumps(tool(action)) + "\n" for action in actions)
    done = home.execute("unshare", "--map-root-user", "--mount", "sh", "-c", script, BINARY, input=lines)
    answers = results(map(json.loads, done.stdout.splitlines()))
    for *_, last_write, kept, large in answers[: len(actions)], answers[len(actions) :]:
        assert "the disk is full" in last_write["error"] and (kept, large) == (1, "x" * 300_000)
