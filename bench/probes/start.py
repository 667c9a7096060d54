"""Loads plugins into a new process, makes one call, and looks at the processes that this leaves."""

import time
from pathlib import Path
from typing import Any

import psutil

from bench.probes import Warnings, invoke, load, manifests


def measure(job: dict[str, Any]) -> dict[str, float]:
    warnings, chosen, hermes = Warnings(), manifests(job["plugins"]), psutil.Process()
    start = time.perf_counter()
    load(chosen)
    register = time.perf_counter() - start
    started = len(hermes.children())

    start = time.perf_counter()
    answers = invoke(job["call"])
    first_call = time.perf_counter() - start
    assert [job["message"] in answer["message"] for answer in answers] == [True] * len(chosen), answers
    warnings.check()
    figures = {"register": register, "started": started, "first_answer": register + first_call}

    if idle := job.get("idle"):
        runners = hermes.children(recursive=True)
        time.sleep(3)  # the runner's timer keeps going for a second after a call
        before = _cpu_seconds(runners)
        time.sleep(idle)
        figures["idle_cpu"] = (_cpu_seconds(runners) - before) / idle
        figures["pss"] = sum(runner.memory_full_info().pss for runner in runners)
    return figures


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    threads = (stat for process in processes for stat in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))
    return sum(int(stat.read_text().split()[0]) for stat in threads) / 1e9
