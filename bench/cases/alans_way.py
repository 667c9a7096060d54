"""alans-way: what it adds to a turn, and how fast it answers."""

from bench.figures import OURS, AtMost
from bench.frame import Bench
from bench.inputs import IDS
from tests.harness import hook, plugin

START = hook("pre_llm_call", platform="telegram", user_message="Hello.", conversation_history=[], **IDS)
END = hook("on_session_end", platform="telegram", completed=True, interrupted=False, **IDS)

IDLE = "Python hooks that do nothing"
IDLE_PLUGIN = """
def register(ctx):
    for name in "pre_llm_call", "on_session_end":
        ctx.register_hook(name, lambda **_: None)
"""


def run(bench: Bench) -> None:
    if not bench.use_newer_hermes():
        return
    bench.home.install(plugin("alans-way"))
    bench.home.python_plugin("idle", IDLE_PLUGIN)
    times = bench.dispatch({OURS: ["alans-way"], IDLE: ["idle"]}, [[START, END]], samples=300)
    bench.report("alans-way: a turn's two hooks", times, AtMost(2, times=IDLE))

    with bench.home.runner("alans-way", env={"HERMES_TIMEZONE": "America/Chicago"}) as runner:
        runner.result(START)
        assert "next at" in runner.command("proactivity", "bind")
        bench.report("alans-way: /proactivity", bench.time(lambda: runner.command("proactivity"), 200), AtMost(0.002))
