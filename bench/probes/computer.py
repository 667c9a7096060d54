"""Times a computer-use backend's methods, in turns with bare calls of the same router. For the newer Hermes."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plugins.computer_use import get_active_provider

from fixtures.mocks.workspace_router import FLAG, GENERATION, PREFIX, WorkspaceRouter

PID = 11


def measure(job: dict[str, Any]) -> dict[str, dict[str, list[float]]]:
    router = WorkspaceRouter(Path(job["folder"]))
    block = router.block()
    command, pipe = [block["command"], *block["args"]], subprocess.PIPE
    child = subprocess.Popen(command, 1 << 16, stdin=pipe, stdout=pipe, env={FLAG: "1"}, process_group=0)
    backend = get_active_provider().create_backend(permission_mode="standard")

    def direct(tool: str, **arguments: object) -> Any:
        assert child.stdin and child.stdout
        params = {"name": PREFIX + tool, "arguments": {"pid": PID, **arguments}}
        child.stdin.write(json.dumps({"id": 1, "method": "tools/call", "params": params}).encode() + b"\n")
        child.stdin.flush()
        return json.loads(json.loads(child.stdout.readline())["result"]["content"][0]["text"])

    def compare(
        ours: Callable[[], object], theirs: Callable[[], object], fresh: bool = False
    ) -> dict[str, list[float]]:
        times: dict[str, list[float]] = {"ours": [], "direct": []}
        for _ in range(1 + job["samples"]):
            if fresh:  # a new target, or the router would answer "unchanged"
                assert backend.focus_app("Terminal").ok and backend.focus_app("Notes").ok
            for name, action in ("ours", ours), ("direct", theirs):
                start = time.perf_counter()
                assert action()
                times[name].append(time.perf_counter() - start)
        return {name: samples[1:] for name, samples in times.items()}

    backend.capture("ax", "Notes")
    press = {"action": "press", "ref": "c1", "generation": GENERATION}
    results = {"a click": compare(lambda: backend.click(element=1).ok, lambda: direct("action", **press))}
    for name, size in ("a 500 KB screenshot", 500_000), ("a 5 MB screenshot", 5_000_000):
        router.set(image_bytes=size)
        results[name] = compare(lambda: backend.capture("vision").png_b64, lambda: direct("screenshot"))
    for count in 500, 5000:
        router.set(elements=count)
        results[f"{count:,} elements"] = compare(
            lambda: backend.capture("ax").elements, lambda: direct("snapshot"), True
        )
    backend.stop()
    os.killpg(child.pid, signal.SIGKILL)  # with its helper
    return results
