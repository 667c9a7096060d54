"""What the allowlist, a bound secret and a named file cost, through `hermes-wasm run`."""

import json
from typing import Any

from bench.figures import OURS, AtMost
from bench.frame import Bench
from tests.harness import MockServer, Response

MANIFEST = """
    format = 1
    name = "puppet"
    version = "0.1.0"
    description = "Fetches with a bound secret."
    commands.puppet = { description = "Performs a JSON action." }
    settings.server = { type = "url" }
    secrets.BENCH_TOKEN = {}
    files.named = { kind = "file", path = "~/named" }

    [[network]]
    url = { setting = "server" }
    allow = ["GET /*"]
    credential = { secrets = ["BENCH_TOKEN"], place = { kind = "basic", user = "bench" } }
"""
SIZES = {"small": 100, "usual": 4_000_000, "tenfold": 40_000_000}


def run(bench: Bench) -> None:
    line = b'{"name": "a-package", "version": "1.2.3", "deprecated": false}\n'
    bodies = {f"/{name}": (line * (size // len(line) + 1))[:size] for name, size in SIZES.items()}
    (bench.home.user / "named").write_text("contents")
    plugin = bench.home.pack("puppet", MANIFEST)
    with (
        MockServer(lambda request: Response(200, bodies[request.path])) as server,
        bench.home.runner(plugin, {"server": server.url}, {"BENCH_TOKEN": "invented-token"}) as runner,
    ):

        def do(action: str, **arguments: object) -> Any:
            return json.loads(runner.command("puppet", json.dumps({"do": action, **arguments})))

        def fetch(name: str) -> None:
            assert do("exchange", url=f"{server.url}/{name}", discard=True)["bytes"] == SIZES[name]

        assert do("read-grant", grant="named")[0]["text"] == "contents"
        small = bench.time(lambda: fetch("small"), samples=500)
        usual, tenfold = bench.time(lambda: fetch("usual")), bench.time(lambda: fetch("tenfold"))
        named = bench.time(lambda: do("read-grant", grant="named"), samples=200)

    bench.report("Network: a request with a bound secret, to a local server", {OURS: small}, AtMost(0.002))
    bench.report_growth("Network: 40 MB scanned for a bound secret", usual, tenfold)
    bench.report("Files: check and read a named file", {OURS: named}, AtMost(0.005))
