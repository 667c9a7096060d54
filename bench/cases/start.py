"""What plugins cost a Hermes that has just started, and one that is idle."""

from collections.abc import Sequence
from typing import Any

from bench.figures import OURS, AtMost
from bench.frame import Bench
from bench.inputs import BLOCKED
from bench.peers import EXTISM
from tests.harness import fixture


def run(bench: Bench) -> None:
    def start(plugins: Sequence[str], idle: float = 0) -> Any:
        return bench.probe("start", {"plugins": plugins, "call": BLOCKED, "message": "No installs", "idle": idle})

    bench.home.install(fixture("bare-guard"))
    contenders = {OURS: ["bare-guard"], **bench.peers(EXTISM)}
    rounds = [{name: start(plugins) for name, plugins in contenders.items()} for _ in range(1 + bench.count(20))]
    # The first round fills the caches of bytecode and of Extism's compiled code.
    times = {name: [starts[name]["first_answer"] for starts in rounds[1:]] for name in contenders}
    bench.report("First answer, from loading the plugin", times, AtMost(0.5, times=EXTISM))

    five = bench.install_copies("idler", 5)
    starts = [start(five) for _ in range(1 + bench.count(20))][1:]
    bench.report("register(), for each of five plugins", [s["register"] / len(five) for s in starts], AtMost(0.002))
    bench.report("Processes that register() starts", [s["started"] for s in starts], AtMost(0), "count")

    idle = start(five, idle=bench.count(10))
    bench.report("Memory of five running plugins (PSS)", [idle["pss"]], AtMost(30e6), "bytes")
    bench.report("Their CPU time in an idle second", [idle["idle_cpu"]], AtMost(0))
