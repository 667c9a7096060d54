"""The bare guard in Python and JavaScript, beside Rust's: what an interpreter inside the sandbox costs."""

import re
import shutil

from bench.figures import OURS
from bench.frame import Bench
from bench.inputs import BLOCKED, COMMANDS, heredoc, terminal
from tests.harness import ROOT, fixture
from tests.harness.authoring import toolchains

RUST = "in Rust"
PYTHON = """
def register(ctx):
    def check(args):
        if "pip install" in args["command"]:
            return {"action": "block", "message": "No installs, please."}

    ctx.register_hook("pre_tool_call", check)
"""
JAVASCRIPT = """
export const guard = {
  check(call) {
    const isInstall = call.arguments[0].value.val.includes("pip install");
    return isInstall ? { tag: "block", val: "No installs, please." } : { tag: "pass" };
  },
};
"""


def run(bench: Bench) -> None:
    bench.home.install(fixture("bare-guard"))
    measure(bench, "Python", "plugin.py", PYTHON)
    if shutil.which("node"):
        measure(bench, "JavaScript", "plugin.js", JAVASCRIPT)
    else:
        print("A case is left out: it needs Node.js.")


def measure(bench: Bench, language: str, file: str, source: str) -> None:
    name = language.lower()
    project = bench.home.work / name
    project.mkdir()
    manifest = (ROOT / "fixtures/guests/bare-guard/manifest.toml").read_text()
    (project / "manifest.toml").write_text(re.sub("(?m)^name = .*", f'name = "{name}"', manifest))
    (project / file).write_text(source)
    plugin = project / f"{name}.wasm"
    bench.report(f"{language}: build", bench.time(lambda: bench.home.cli("build", project, env=toolchains()), 1))
    bench.report(f"{language}: size", {OURS: [plugin.stat().st_size]}, unit="bytes")
    # Each build differs, so its compiled code stays out of the shared cache.
    bench.home.env.pop("HERMES_WASM_CACHE", None)
    bench.report(f"{language}: install, which compiles", bench.time(lambda: bench.home.install(plugin), 1))

    contenders = {OURS: [name], RUST: ["bare-guard"]}
    small, large = [terminal(command) for command in COMMANDS], [terminal(heredoc(100_000, 0))]
    for size, inputs in {"small": small, "100 KB": large}.items():
        bench.report(f"{language}: guard, {size}", bench.dispatch(contenders, inputs, 300, canary=BLOCKED))

    job = {"call": BLOCKED, "message": "No installs", "idle": 0.1}
    starts = {
        key: [bench.probe("start", {**job, "plugins": plugins}) for _ in range(bench.count(3))]
        for key, plugins in contenders.items()
    }
    bench.report(f"{language}: first answer", {key: [s["first_answer"] for s in all_] for key, all_ in starts.items()})
    bench.report(
        f"{language}: memory (PSS)", {key: [s["pss"] for s in all_] for key, all_ in starts.items()}, unit="bytes"
    )
