"""The durable store with 10,000 keys and with 100,000, through `hermes-wasm run`."""

import json
import random
from typing import Any

from bench.figures import OURS, AtMost
from bench.frame import Bench

MANIFEST = """
    format = 1
    name = "puppet"
    version = "0.1.0"
    description = "Keeps many keys."
    commands.puppet = { description = "Performs a JSON action." }
    state = {}
"""
BATCH = 1000
SMALL = "10,000 keys"


def run(bench: Bench) -> None:
    bench.home.install(bench.home.pack("puppet", MANIFEST))
    choose = random.Random(0).randrange
    with bench.home.runner("puppet") as runner:

        def do(action: str, **arguments: object) -> Any:
            return runner.command("puppet", json.dumps({"do": action, **arguments}))

        def fill_and_time(batches: range) -> dict[str, list[float]]:
            for batch in batches:
                do("set-many", prefix=f"{batch}/", count=BATCH)
            assert len(json.loads(do("keys", prefix=""))) == batches.stop * BATCH

            def key() -> str:
                return f"{choose(batches.stop)}/{choose(BATCH)}"

            return {
                "get": bench.time(lambda: do("get", key=key()), samples=1000),
                "set": bench.time(lambda: do("set", key=key(), value=choose(BATCH)), samples=1000),
                "list": bench.time(lambda: do("keys", prefix="")),
            }

        usual, tenfold = fill_and_time(range(10)), fill_and_time(range(10, 100))

    for action in ("get", "set"):
        samples = {OURS: tenfold[action], SMALL: usual[action]}
        bench.report(f"State: {action} one of 100,000 keys", samples, AtMost(2, times=SMALL))
    bench.report_growth("State: list 100,000 keys", usual["list"], tenfold["list"])
