"""An observer hook, a large tool result, and all the hooks of a recorded turn with five plugins."""

import itertools

from bench.figures import OURS, AtMost
from bench.frame import Bench
from bench.inputs import BLOCKED, source_text, tool_result
from bench.peers import EXTISM
from tests.harness import hook_trace
from tests.harness.runner import Json


def run(bench: Bench) -> None:
    one = {OURS: bench.install_copies("idler", 1), **bench.peers(EXTISM)}
    observed = [tool_result("post_tool_call", "read_file", source_text(2000, seed)) for seed in range(8)]
    bench.report("An observer hook", bench.dispatch(one, observed, canary=BLOCKED), AtMost(0.25, times=EXTISM))

    bench.report("An observer hook, 50 ms after the last", bench.dispatch(one, observed, 100, 0.05, BLOCKED))

    def rewrite(size: int) -> dict[str, list[float]]:
        result = tool_result("transform_tool_result", "mcp__notes__get", source_text(size))
        canary = tool_result("transform_tool_result", "mcp__notes__get", source_text(size) + "password")
        return bench.dispatch(one, [result], samples=40, canary=canary)

    usual, tenfold = rewrite(1_000_000), rewrite(10_000_000)
    bench.report("A 1 MB tool result", usual)
    bench.report_growth("A 10 MB tool result", usual[OURS], tenfold[OURS])

    five = {OURS: bench.install_copies("idler", 5), **bench.peers(EXTISM, copies=5)}
    for messages in (10, 2000):
        times = bench.dispatch(five, [recorded_turn(messages)], samples=60, canary=BLOCKED)
        bench.report(f"A turn with five plugins, {messages:,} messages", times, AtMost(0.25, times=EXTISM))


def recorded_turn(messages: int) -> list[Json]:
    """The trace's first turn, with a history of that many messages."""
    trace = hook_trace()
    turn = trace[: [call["hook"] for call in trace].index("on_session_end") + 1]
    recorded = next(call["kwargs"]["conversation_history"] for call in turn if call["hook"] == "post_llm_call")
    history = list(itertools.islice(itertools.cycle(recorded), messages))
    for call in turn:
        for key in {"conversation_history", "request_messages"} & call["kwargs"].keys():
            call["kwargs"][key] = history
    return turn
