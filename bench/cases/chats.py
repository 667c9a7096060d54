"""Sixteen chats at once, one of which waits on a slow server."""

import json

from bench.figures import OURS, AtMost
from bench.frame import SPACING, Bench
from bench.inputs import COMMANDS, terminal
from tests.harness import MockServer, Response

MANIFEST = """
    format = 1
    name = "puppet"
    version = "0.1.0"
    description = "A guard that can wait on a server."
    settings.server = { type = "url" }
    hooks.pre_tool_call = { tools = ["terminal"], sees = ["tool-args"], may = ["block"] }
    network = [{ url = { setting = "server" }, allow = ["GET /slow"] }]
"""
CALM = "none waiting"


def run(bench: Bench) -> None:
    with MockServer(lambda _: Response()) as server:
        server.delay = 5
        bench.home.install(bench.home.pack("puppet", MANIFEST), {"server": server.url})
        job = {
            "plugins": ["puppet"],
            "chats": 16,
            "samples": bench.count(800),
            "spacing": SPACING,
            "call": terminal(COMMANDS[0]),
            "slow_call": terminal("PUPPET " + json.dumps({"do": "http", "url": f"{server.url}/slow"})),
        }
        times = bench.probe("chats", job)
    samples = {OURS: times["waiting"], CALM: times["calm"]}
    bench.report("15 chats while another waits on a server", samples, AtMost(2, times=CALM, statistic="p99"))
