"""Measurements, and the targets that they are held to."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

OURS = "hermes-wasm"

Unit = Literal["seconds", "bytes", "count"]
Statistic = Literal["median", "p99"]
Samples = Sequence[float]

SCALES: dict[Unit, list[tuple[float, str]]] = {
    "seconds": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "bytes": [(1e6, "MB"), (1e3, "KB"), (1, "B")],
    "count": [(1, "")],
}


def summarise(samples: Samples, statistic: Statistic = "median") -> float:
    return statistics.median(samples) if statistic == "median" else sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def show(value: float, unit: Unit) -> str:
    scale, suffix = next((scale for scale in SCALES[unit] if value >= scale[0]), SCALES[unit][-1])
    digits = ",.0f" if value / scale >= 100 else ".3g"
    return f"{value / scale:{digits}} {suffix}".strip()


@dataclass(frozen=True)
class AtMost:
    """`AtMost(0.002)` is a limit in the line's unit. `AtMost(0.5, times="Extism")` is a multiple of another figure."""

    limit: float
    times: str | None = None
    statistic: Statistic = "median"


@dataclass(frozen=True)
class Line:
    """Our samples under the key `OURS`, and those to compare them with."""

    name: str
    samples: Mapping[str, Samples] = field(repr=False)
    target: AtMost | None
    unit: Unit

    @property
    def score(self) -> float | None:
        """The figure that the target limits."""
        if not self.target:
            return None
        ours = summarise(self.samples[OURS], self.target.statistic)
        return ours / summarise(self.samples[self.target.times], self.target.statistic) if self.target.times else ours

    @property
    def met(self) -> bool | None:
        return self.score <= self.target.limit if self.target and self.score is not None else None
