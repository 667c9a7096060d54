"""Times hook calls for several contenders, which take turns in short runs and in a shuffled order."""

import itertools
import random
import time
from typing import Any

from hermes_cli import middleware, plugins

from bench.probes import Warnings, invoke, load, manifests, use

FEWEST_ROUNDS = 20
LONGEST_RUN = 50
WHOLE_PATH = "whole tool call"


def measure(job: dict[str, Any]) -> dict[str, list[float]]:
    warnings = Warnings()
    managers = {name: load(manifests(names)) for name, names in job["contenders"].items()}
    for name, manager in managers.items():
        use(manager)
        assert not job["canary"] or invoke(job["canary"]), f"{name} has no opinion on the canary"
        for call in itertools.chain(*job["inputs"]):
            answers = _function(call)(call["hook"], **call["kwargs"])
            assert not answers, f"{name} answers {answers}"

    times: dict[str, list[float]] = {name: [] for name in managers}
    inputs = {name: itertools.cycle(job["inputs"]) for name in managers}
    order = random.Random(0)
    rounds = max(min(FEWEST_ROUNDS, job["samples"]), job["samples"] // LONGEST_RUN)
    for _ in range(rounds):
        for name in order.sample(list(managers), len(managers)):
            use(managers[name])
            for _ in range(job["samples"] // rounds):
                times[name].append(sum(_time(call, job["spacing"]) for call in next(inputs[name])))
    warnings.check()
    return times


def _time(call: dict[str, Any], spacing: float) -> float:
    function, hook, kwargs = _function(call), call["hook"], call["kwargs"]
    if spacing:
        time.sleep(spacing)
    start = time.perf_counter()
    function(hook, **kwargs)
    return time.perf_counter() - start


def _function(call: dict[str, Any]) -> Any:
    return _whole_path if call["hook"] == WHOLE_PATH else plugins.invoke_hook


def _whole_path(_: str, tool_name: str, args: dict[str, Any], **ids: str) -> object:
    """Everything that Hermes runs before a tool, middleware included, around a tool that does nothing."""
    args = middleware.apply_tool_request_middleware(tool_name, args, **ids).payload
    refusal = plugins.resolve_pre_tool_block(tool_name, args, **ids)
    return refusal or middleware.run_tool_execution_middleware(tool_name, args, lambda _: "", **ids)
