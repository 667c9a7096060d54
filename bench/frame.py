"""What a case is given: a scratch home, real Hermes, ways to measure, and `report`.

def run(bench: Bench) -> None:
    bench.home.install(fixture("bare-guard"))
    contenders = {OURS: ["bare-guard"], **bench.peers(EXTISM)}
    times = bench.dispatch(contenders, [tool_call("terminal", command="ls")])
    bench.report("The guard", times, AtMost(0.5, times=EXTISM))
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bench import peers
from bench.figures import OURS, AtMost, Line, Samples, Unit
from tests.harness import ROOT, Hermes, Home, Installation
from tests.harness.runner import Json

SPACING = 0.005  # an agent's hooks come between model requests, on cold caches
CLOSE_RACE = 5000  # samples. The machine's speed drifts, and it takes many rounds to tell close contenders apart.
GROWTH = AtMost(12, times="a tenth the size")  # linear, with room for noise


class Bench:
    def __init__(self, installation: Installation, home: Home, quick: bool, on_line: Callable[[Line], None]) -> None:
        self.home = home
        self.hermes = Hermes(installation, home)
        self.quick = quick
        self._on_line = on_line

    def report(
        self, name: str, samples: Samples | Mapping[str, Samples], target: AtMost | None = None, unit: Unit = "seconds"
    ) -> None:
        """Add a line: our samples alone, or those of several contenders with ours under `OURS`."""
        self._on_line(Line(name, samples if isinstance(samples, Mapping) else {OURS: samples}, target, unit))

    def report_growth(self, name: str, usual: Samples, tenfold: Samples) -> None:
        """Add a line that holds ten times the input to about ten times the cost."""
        self.report(name, {OURS: tenfold, str(GROWTH.times): usual}, GROWTH)

    def use_newer_hermes(self) -> bool:
        """Go on with the newer Hermes, or say that there is none."""
        newer = next((found for found in Installation.configured() if not found.is_old), None)
        if newer:
            self.hermes = Hermes(newer, self.home)
        else:
            print("A case is left out: it needs Hermes 0.22 (see ./dev community-hermes).")
        return newer is not None

    def count(self, samples: int) -> int:
        """How many samples to take, where a full run takes `samples`."""
        return max(samples // 10, min(samples, 2)) if self.quick else samples

    def time(self, action: Callable[[], object], samples: int = 20) -> list[float]:
        """The seconds that each of several runs of `action` takes."""
        times = []
        for _ in range(self.count(samples)):
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
        return times

    def peers(self, *names: str, copies: int = 1) -> dict[str, list[str]]:
        """Install peers, and return them as contenders."""
        return {name: peers.install(self.home, name, copies) for name in names}

    def install_copies(self, guest: str, copies: int) -> list[str]:
        """Install a fixture under several names, and return them."""
        manifest = (ROOT / "fixtures/guests" / guest / "manifest.toml").read_text()
        names = [f"{guest}-{number}" for number in range(copies)]
        for name in names:
            if not (self.home.path / "plugins" / name).exists():
                self.home.install(self.home.pack(guest, re.sub("(?m)^name = .*", f'name = "{name}"', manifest)))
        return names

    def dispatch(
        self,
        contenders: Mapping[str, Sequence[str]],
        inputs: Sequence[Json | list[Json]],
        samples: int = 1000,
        spacing: float = SPACING,
        canary: Json | None = None,
    ) -> dict[str, list[float]]:
        """Time hook calls through Hermes's dispatcher, each contender with only its own plugins loaded.

        An input is one `hook(...)` line, or a list of them that is timed as a whole. The inputs take turns, and so do
        the contenders. No contender may have an opinion on an input or log a warning, and each must have one on
        `canary`: that shows that the plugins are at work.
        """
        job = {
            "contenders": contenders,
            "inputs": [calls if isinstance(calls, list) else [calls] for calls in inputs],
            "samples": self.count(samples),
            "spacing": spacing,
            "canary": canary,
        }
        return dict(self.probe("dispatch", job))

    def probe(self, name: str, job: object) -> Any:
        """Run `measure(job)` of bench/probes/NAME.py in Hermes's interpreter, and return its result."""
        script = f"import json, sys, bench.probes.{name} as p; print(json.dumps(p.measure(json.load(sys.stdin))))"
        env = {"PYTHONPATH": f"{ROOT}:{peers.PACKAGES}"}
        return json.loads(self.hermes.python(script, input=json.dumps(job), env=env, timeout=1800))
