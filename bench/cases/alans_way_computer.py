"""alans-way-computer beside plain Python that makes the same calls of the same router."""

from bench.figures import OURS, AtMost
from bench.frame import Bench
from fixtures.mocks.workspace_router import WorkspaceRouter
from tests.harness import plugin

NAME = "alans-way-computer"
DIRECT = "Python, no sandbox"


def run(bench: Bench) -> None:
    if not bench.use_newer_hermes():
        return
    router = WorkspaceRouter(bench.home.root / "router")
    bench.home.install(plugin(NAME))
    bench.home.configure({"computer_use.backend": NAME, "mcp_servers.workspace_browser": router.block()})

    times = bench.probe("computer", {"folder": str(router.folder), "samples": bench.count(100)})
    for name, target in [
        ("a 5 MB screenshot", AtMost(1.25, times=DIRECT)),
        ("a 500 KB screenshot", None),
        ("500 elements", AtMost(0.02)),
        ("a click", AtMost(0.005)),
    ]:
        bench.report(f"{NAME}: {name}", {OURS: times[name]["ours"], DIRECT: times[name]["direct"]}, target)
    bench.report_growth(f"{NAME}: 5,000 elements", times["500 elements"]["ours"], times["5,000 elements"]["ours"])
