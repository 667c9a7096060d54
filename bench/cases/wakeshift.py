"""Many open streams in one runner: what each costs, and how soon a delivery on one of them is injected."""

import json
import os
import queue
import random
import resource
import threading
import time
from pathlib import Path

import psutil

from bench.figures import OURS, AtMost
from bench.frame import SPACING, Bench
from fixtures.mocks.wakeshift import Conversation, Hub
from fixtures.mocks.wakeshift_app import APP, BEACON_KEY
from tests.harness import BINARY, Runner, plugin, wait_until

STREAMS = 1000
FEW = "10 streams"


def run(bench: Bench) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # the server's ends are in this process
    home, streams = bench.home, max(bench.count(STREAMS), 20)
    hub = home.cleanup.enter_context(Hub())
    home.install(plugin("wakeshift"), {"issuers": hub.url})
    log = home.root / "stderr.fifo"
    injections = _watch(log)
    command = [str(BINARY), "run", "wakeshift", "--set", "allow_gateway_injection=true"]
    with Runner(command, home.env, home.work, log) as runner:
        home.cleanup.callback(runner.kill)
        process = psutil.Process(runner.process.pid)
        chats = [_connect(runner, hub, number) for number in range(10)]
        memory, threads = process.memory_full_info().pss, process.num_threads()
        chats += [_connect(runner, hub, number) for number in range(10, streams)]
        each = (process.memory_full_info().pss - memory) / (streams - 10)
        bench.report(f"{streams:,} open streams, memory each", [each], AtMost(100_000), "bytes")
        counts = {OURS: [process.num_threads()], FEW: [threads]}
        bench.report(f"{streams:,} open streams, threads", counts, AtMost(1, times=FEW), "count")

        # The time starts before the server writes, so it holds the mock's share too.
        times = []
        for chat in random.Random(1).sample(chats, streams):
            delivery = chat.publish("Build 7 passed", body="All 412 tests are green.")
            times.append(injections.get(timeout=60) - delivery.sent_at)
            time.sleep(SPACING)
        bench.report("A delivery's arrival to its injection", times, AtMost(0.010, statistic="p99"))
        wait_until(lambda: all(chat.deliveries[0].acknowledged for chat in chats), "the acknowledgements")
        each = (process.memory_full_info().pss - memory) / (streams - 10)
        bench.report(f"{streams:,} open streams, memory each after a delivery", [each], AtMost(100_000), "bytes")


def _connect(runner: Runner, hub: Hub, number: int) -> Conversation:
    chat = {"session_id": f"chat-{number}", "platform": "api_server"}
    result = json.dumps({"result": "Watching.", "_meta": {BEACON_KEY: hub.beacon(APP)}})
    runner.hook("pre_llm_call", **chat)
    assert "Wakeshift: connected." in runner.hook(
        "transform_tool_result", tool_name="mcp__ci__x", result=result, **chat
    )
    runner.hook("on_session_end", **chat)
    conversation = hub.conversations[chat["session_id"], APP]
    wait_until(lambda: conversation.listening, "a listener")
    return conversation


def _watch(log: Path) -> queue.SimpleQueue[float]:
    """Make `log` a pipe, and give the time of each injection that is written to it."""
    times: queue.SimpleQueue[float] = queue.SimpleQueue()

    def read() -> None:
        with log.open() as lines:
            for line in lines:
                if line.startswith("injected "):
                    times.put(time.monotonic())

    os.mkfifo(log)
    threading.Thread(target=read, daemon=True).start()
    return times
