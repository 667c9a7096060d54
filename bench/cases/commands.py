"""`audit`, `install` and `list`, from the start of the process to its end."""

import tempfile
from functools import partial
from pathlib import Path

from bench.figures import show
from bench.frame import Bench
from tests.harness import Home, fixture


def run(bench: Bench) -> None:
    def install(guest: Path) -> float:
        # A new home each time, or the compiled code would be there already.
        with Home(Path(tempfile.mkdtemp(dir=bench.home.root))) as home:
            return bench.time(lambda: home.cli("install", guest, "--yes"), samples=1)[0]

    for guest in (fixture("bare-guard"), fixture("puppet")):
        size = show(guest.stat().st_size, "bytes")
        bench.report(f"audit, {size}", bench.time(partial(bench.home.cli, "audit", guest, check=False), samples=50))
        bench.report(f"install, {size}", [install(guest) for _ in range(bench.count(10))])

    bench.install_copies("bare-guard", 5)
    usual = bench.time(lambda: bench.home.cli("list"), samples=50)
    bench.report("list, 5 plugins", usual)
    bench.install_copies("bare-guard", 50)
    bench.report_growth("list, 50 plugins", usual, bench.time(lambda: bench.home.cli("list"), samples=50))
