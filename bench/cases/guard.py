"""The bare guard beside the same guard run in other ways."""

from bench.figures import OURS, AtMost
from bench.frame import CLOSE_RACE, Bench
from bench.inputs import BLOCKED, COMMANDS, IDS, heredoc, terminal
from bench.peers import ECHO, EXTISM, NATIVE, SHELL, WASMTIME
from tests.harness import fixture, hook


def run(bench: Bench) -> None:
    bench.home.install(fixture("bare-guard"))
    everyone = {OURS: ["bare-guard"], **bench.peers(EXTISM, WASMTIME, SHELL, NATIVE, ECHO)}
    small = [terminal(command) for command in COMMANDS]
    large = [terminal(heredoc(100_000, seed)) for seed in range(4)]
    for size, inputs, samples in ("small", small, CLOSE_RACE), ("100 KB", large, 1000):
        times = bench.dispatch(everyone, inputs, samples, canary=BLOCKED)
        bench.report(f"Guard, {size}", times, AtMost(0.5, times=EXTISM))
        bench.report(f"Guard, {size}, back to back", bench.dispatch(everyone, inputs, spacing=0, canary=BLOCKED))

    # After its first block, our guard adds the middleware that makes blocks hold on Hermes 0.19.0.
    whole = [terminal(command, "whole tool call") for command in COMMANDS]
    contenders = {name: everyone[name] for name in (OURS, EXTISM, NATIVE)}
    bench.report("A whole tool call, after a block", bench.dispatch(contenders, whole, canary=BLOCKED))

    other_tool = [hook("pre_tool_call", tool_name="read_file", args={"path": "notes.txt"}, **IDS)]
    times = bench.dispatch({name: everyone[name] for name in (OURS, NATIVE)}, other_tool, canary=BLOCKED)
    bench.report("A hook that the manifest filters out", times, AtMost(1.5, times=NATIVE))
