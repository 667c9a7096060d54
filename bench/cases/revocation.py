"""How long a running gateway keeps a plugin's stream open after the operator's command."""

import json
import random
import time

from bench.figures import AtMost
from bench.frame import Bench
from fixtures.mocks.streams import Streams
from tests.harness import wait_until

MANIFEST = """
format = 1
name = "puppet"
version = "{version}"
description = "Holds a stream open."
tasks.work.start = "gateway"
settings.script.type = "string"
{rule}
"""


def run(bench: Bench) -> None:
    home = bench.home
    server = home.cleanup.enter_context(Streams())
    versions = [home.pack("puppet", MANIFEST.format(version=number, rule=server.rule)) for number in range(6)]
    home.install(versions[0], {"script": json.dumps({"do": "http", "url": server.url})})
    bench.hermes.gateway()
    chance = random.Random(0)

    def until_closed(*command: str) -> float:
        wait_until(lambda: server.open)
        # The bridge looks once a second, so where in that second the command falls must vary.
        time.sleep(chance.random())
        streams = set(server.open)
        home.cli(*command)
        start = time.perf_counter()
        wait_until(lambda: not streams & server.open)
        return time.perf_counter() - start

    updates = [until_closed("update", "puppet", str(version), "--yes") for version in versions[1:]]
    disablings = []
    for _ in updates:
        disablings.append(until_closed("disable", "puppet"))
        home.cli("enable", "puppet")
    slowest = {"update": max(updates), "disable": max(disablings), "remove": until_closed("remove", "puppet")}
    for command, seconds in slowest.items():
        bench.report(f"`{command}` to a closed stream, at worst", [seconds], AtMost(2))
