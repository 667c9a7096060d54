"""What a memory provider costs a turn, and how fast ai-memory catches up after an outage. The mock's time counts."""

import time

from bench.figures import AtMost
from bench.frame import SPACING, Bench
from fixtures.mocks.ai_memory import AiMemory
from tests.harness import plugin


def run(bench: Bench) -> None:
    wiki = bench.home.cleanup.enter_context(AiMemory())
    wiki.put("release.md", "# Release\nThe release is on Friday.")
    bench.home.install(plugin("ai-memory"), {"server_url": wiki.url})

    messages = [f"When is release {number}?" for number in range(bench.count(200))]
    job = {"provider": "ai-memory", "messages": messages, "turns_a_session": 5, "spacing": 4 * SPACING}
    times = bench.probe("memory", job)
    assert sorted(wiki.prompts) == sorted(messages)
    bench.report("Memory provider, a new session in a running Hermes", times["initialize"][1:])
    bench.report("Memory provider, recall from a local server", times["prefetch"], AtMost(0.010))
    bench.report("Memory provider, capturing a turn", times["sync_turn"], AtMost(0.001))
    bench.report("Memory provider, mirroring an entry", times["on_memory_write"], AtMost(0.001))

    turns = bench.count(1000)
    usual, tenfold = ([_catch_up(bench, wiki, count)] for count in (turns // 10, turns))
    bench.report_growth(f"ai-memory, sending {turns:,} turns after an outage", usual, tenfold)


def _catch_up(bench: Bench, wiki: AiMemory, turns: int) -> float:
    wiki.stop()
    with bench.home.runner("ai-memory") as runner:
        for number in range(turns):
            runner.result({"memory": "sync_turn", "kwargs": {"user_content": f"Message {number}"}})
        runner.result({"cli": "ai-memory", "args": ["--help"]})  # waits for the queue
    wiki.start()
    wiki.events.clear()
    with bench.home.runner("ai-memory") as runner:
        runner.result({"cli": "ai-memory", "args": ["--help"]})
        start = time.monotonic()
        runner.result({"memory": "initialize"})
        last = wiki.wait_for(lambda request: request.time > start and b'"Message %d"' % (turns - 1) in request.body)
        runner.result({"memory": "on_session_end"})
    assert len(wiki.prompts) == turns
    return last.time - start
