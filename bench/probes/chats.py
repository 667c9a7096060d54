"""Times the guard calls of many chats at once, with and without one more chat that waits on a slow call."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.probes import invoke, load, manifests

ROUNDS = 4


def measure(job: dict[str, Any]) -> dict[str, list[float]]:
    load(manifests(job["plugins"]))

    def chat(number: int) -> list[float]:
        call = {**job["call"], "kwargs": {**job["call"]["kwargs"], "session_id": f"chat-{number}"}}
        times = []
        time.sleep(job["spacing"] * number / job["chats"])
        for _ in range(job["samples"] // ROUNDS):
            time.sleep(job["spacing"])
            start = time.perf_counter()
            answers = invoke(call)
            times.append(time.perf_counter() - start)
            assert not answers, answers
        return times

    times: dict[str, list[float]] = {"calm": [], "waiting": []}
    with ThreadPoolExecutor(job["chats"]) as pool:

        def others() -> list[float]:
            return [seconds for times in pool.map(chat, range(job["chats"] - 1)) for seconds in times]

        others()  # fills the pool of instances
        for _ in range(ROUNDS):
            times["calm"] += others()
            slow = pool.submit(invoke, job["slow_call"])
            times["waiting"] += others()
            assert not slow.done(), f"the slow call ended early, with {slow.result()}"
            assert not slow.result(), slow.result()
    return times
