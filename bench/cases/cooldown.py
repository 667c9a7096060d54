"""cooldown: what it adds to commands that install nothing, and how long its look-ups take."""

import itertools

from bench.figures import OURS, AtMost
from bench.frame import CLOSE_RACE, Bench
from bench.inputs import BLOCKED, COMMANDS, heredoc, terminal
from bench.peers import EXTISM
from fixtures.mocks.registries import Ecosystem, Registries
from tests.harness import plugin

REQUEST_SECONDS = 0.1
INSTALLERS: dict[Ecosystem, str] = {"npm": "npm install", "pypi": "pip install"}


def run(bench: Bench) -> None:
    registries = bench.home.cleanup.enter_context(Registries())
    bench.home.install(plugin("cooldown"), registries.settings())

    def dispatch(name: str, commands: list[str], target: AtMost | None = None) -> None:
        inputs = [terminal(command) for command in commands]
        times = bench.dispatch({"cooldown": ["cooldown"]}, inputs, 400, canary=terminal("pip install invented"))
        bench.report(f"cooldown, {name}", times["cooldown"], target)

    ordinary = [terminal(command) for command in COMMANDS]
    beside = bench.dispatch({OURS: ["cooldown"], **bench.peers(EXTISM)}, ordinary, CLOSE_RACE, canary=BLOCKED)
    bench.report("cooldown, ordinary commands", beside, AtMost(1, times=EXTISM))
    dispatch("a command that must be parsed", ['git commit -m "Fix the build" && npm test'])
    dispatch("100 KB heredoc", [heredoc(100_000, seed) for seed in range(4)], AtMost(0.0026))
    dispatch("100 KB heredoc, parsed", [f"{heredoc(100_000, seed)}\nnpm test" for seed in range(4)], AtMost(0.0026))

    registries.delay = REQUEST_SECONDS
    runner = bench.home.runner("cooldown")
    serial = itertools.count()

    def fresh_command(flagged: bool) -> str:
        """Twenty packages that no cache has seen. Flagged ones need every round of look-ups."""
        commands = []
        for ecosystem, installer in INSTALLERS.items():
            names = [f"package-{next(serial)}" for _ in range(10)]
            for name in names:
                registries.publish(ecosystem, name)
                if flagged:
                    registries.publish(ecosystem, name, "2.0.0", age_days=1)
                    registries.advise(ecosystem, name, f"GHSA-{name}", "An ordinary flaw")
            commands.append(f"{installer} {' '.join(names)}")
        return " && ".join(commands)

    def check(command: str, flagged: bool) -> list[float]:
        def answer() -> None:
            assert bool(runner.tool_call("terminal", command=command)) == flagged

        return bench.time(answer, 1)

    check(fresh_command(False), False)
    for name, flagged in {"20 uncached packages": False, "20 uncached young packages": True}.items():
        commands = [fresh_command(flagged) for _ in range(bench.count(10))]
        times = [time for command in commands for time in check(command, flagged)]
        bench.report(f"cooldown, {name}, 100 ms a request", times, AtMost(0.5))
    bench.report("cooldown, 20 cached packages", [time for command in commands for time in check(command, True)])
