"""Times a memory provider's calls as Hermes makes them, turn after turn."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from plugins.memory import load_memory_provider

from bench.probes import Warnings


def measure(job: dict[str, Any]) -> dict[str, list[float]]:
    warnings = Warnings()
    times: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, call: Callable[..., Any], *arguments: object) -> Any:
        time.sleep(job["spacing"])
        start = time.perf_counter()
        answer = call(*arguments)
        times[name].append(time.perf_counter() - start)
        return answer

    provider = load_memory_provider(job["provider"])
    for number, message in enumerate(job["messages"]):
        if number % job["turns_a_session"] == 0:
            timed("initialize", provider.initialize, f"session-{number}")
        assert timed("prefetch", provider.prefetch, message), f"nothing was recalled for {message!r}"
        timed("on_memory_write", provider.on_memory_write, "add", "memory", message)
        timed("sync_turn", provider.sync_turn, message, "Done.")
        timed("queue_prefetch", provider.queue_prefetch, message)
    provider.on_session_end([])
    warnings.check()
    return times
