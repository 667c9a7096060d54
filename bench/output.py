"""The figures as a table, as JSON and as a chart."""

import dataclasses
from collections.abc import Sequence
from html import escape

from bench.figures import OURS, Line, show, summarise
from bench.peers import EXTISM

ROW = "{:<52} {:>9} {:>9}  {}"
HEADING = ROW.format("", "median", "p99", "target")
ENOUGH_FOR_P99 = 100


def table_rows(line: Line) -> str:
    """Our figures with the verdict, and under them those of the others."""
    rows = []
    for name, samples in sorted(line.samples.items(), key=lambda item: item[0] != OURS):
        p99 = show(summarise(samples, "p99"), line.unit) if len(samples) >= ENOUGH_FOR_P99 else ""
        label, verdict = (line.name, _verdict(line)) if name == OURS else (f"    {name}", "")
        rows.append(ROW.format(label, show(summarise(samples), line.unit), p99, verdict).rstrip())
    return "\n".join(rows)


def _verdict(line: Line) -> str:
    if not (target := line.target):
        return ""
    outcome = ("met" if line.met else "MISSED") + (" at p99" if target.statistic == "p99" else "")
    if target.times:
        return f"{outcome}: {line.score:.2f} × {target.times} (at most {target.limit})"
    return f"{outcome} (at most {show(target.limit, line.unit)})"


def as_json(line: Line) -> dict[str, object]:
    figures = {
        name: {"median": summarise(samples), "p99": summarise(samples, "p99"), "samples": len(samples)}
        for name, samples in line.samples.items()
    }
    target = dataclasses.asdict(line.target) if line.target else None
    return {"name": line.name, "unit": line.unit, "figures": figures, "target": target, "met": line.met}


def chart(lines: Sequence[Line]) -> str:
    """A pair of bars for each line that has Extism in it, each pair on a scale of its own."""
    compared = [line for line in lines if EXTISM in line.samples]
    left, longest, pitch, top = 330, 330, 42, 44
    shapes = [
        '<text x="12" y="24" font-weight="bold">Median time through Hermes\'s dispatcher (shorter is better)</text>'
    ]
    for row, line in enumerate(compared):
        y = top + row * pitch
        medians = {name: summarise(line.samples[name]) for name in (OURS, EXTISM)}
        shapes.append(f'<text x="{left - 10}" y="{y + 20}" text-anchor="end">{escape(line.name)}</text>')
        for offset, name, colour in ((0, OURS, "#1f6feb"), (16, EXTISM, "#afb8c1")):
            width = longest * medians[name] / max(medians.values())
            label = f"{name} {show(medians[name], line.unit)}"
            shapes.append(f'<rect x="{left}" y="{y + offset}" width="{width:.1f}" height="14" fill="{colour}"/>')
            shapes.append(f'<text x="{left + width + 6:.1f}" y="{y + offset + 11}" font-size="11">{label}</text>')
    size = f'width="{left + longest + 140}" height="{top + len(compared) * pitch}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
