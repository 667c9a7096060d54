"""What queued hooks cost the agent, and how soon signal-notify's text leaves."""

import time

from bench.figures import OURS, AtMost
from bench.frame import SPACING, Bench
from bench.inputs import source_text
from fixtures.mocks.signal_cli import SignalCli
from tests.harness import hook, plugin
from tests.harness.runner import Json, Runner


def run(bench: Bench) -> None:
    signal = bench.home.cleanup.enter_context(SignalCli())
    bench.home.secrets(**signal.variables())
    bench.home.install(plugin("signal-notify"))

    turns = [_turn(f"turn-{number}", source_text(2000, number)) for number in range(bench.count(200))]
    times = bench.dispatch({OURS: ["signal-notify"]}, turns, samples=200)
    assert signal.texts
    bench.report("signal-notify, a turn's three queued hooks", times, AtMost(0.001))

    with bench.home.runner("signal-notify") as runner:
        usual, tenfold = (_delays(bench, runner, signal, size) for size in (10_000, 100_000))
    bench.report("signal-notify, a 10 KB reply's end to its text", usual, AtMost(0.010))
    bench.report_growth("signal-notify, a 100 KB reply's end to its text", usual, tenfold)


def _turn(turn_id: str, reply: str) -> list[Json]:
    ids = {"session_id": "session", "turn_id": turn_id, "platform": "cli"}
    return [
        hook("pre_llm_call", user_message="Go.", **ids),
        hook("post_llm_call", assistant_response=f"{turn_id} {reply}", **ids),
        hook("on_session_end", completed=True, interrupted=False, **ids),
    ]


def _delays(bench: Bench, runner: Runner, signal: SignalCli, size: int) -> list[float]:
    delays = []
    for number in range(bench.count(100)):
        lines, sent = _turn(f"{size}-{number}", source_text(size, number)), len(signal.requests)
        time.sleep(SPACING)
        start = time.monotonic()
        for line in lines:
            runner.result(line)
        delays.append(signal.wait_for(count=sent + 1).time - start)
    return delays
