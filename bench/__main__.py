"""Measures hermes-wasm beside its peers, and writes target/bench.json and target/bench.svg."""

import argparse
import importlib
import json
import os
import pkgutil
import platform
import sys
import tempfile
import traceback
from pathlib import Path

from bench import cases, output
from bench.figures import Line
from bench.frame import Bench
from tests.harness import Home, Installation, namespace
from tests.harness.artifacts import TARGET


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(cases.__path__)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these of: {', '.join(known)}")
    parser.add_argument("--quick", action="store_true", help="take a tenth of the samples")
    options = parser.parse_args()
    wanted = [name.replace("-", "_") for name in options.names] or [""]
    chosen = [case for case in known if any(name in case for name in wanted)]
    if not chosen:
        parser.error(f"no such case; there are {', '.join(known)}")
    if not namespace.isolate():
        sys.exit(f"./dev bench {namespace.UNAVAILABLE}")

    hermes = Installation.configured()[0]
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"Hermes {hermes.version}, Python {platform.python_version()}, {machine}\n\n{output.HEADING}")
    lines: list[Line] = []
    failed = []

    def add(line: Line) -> None:
        lines.append(line)
        print(output.table_rows(line), flush=True)

    for case in chosen:
        try:
            with tempfile.TemporaryDirectory() as root, Home(Path(root)) as home:
                importlib.import_module(f"bench.cases.{case}").run(Bench(hermes, home, options.quick, add))
        except Exception:
            traceback.print_exc()
            failed.append(case)

    results = {"hermes": hermes.version, "machine": machine, "quick": options.quick, "failed": failed}
    (TARGET / "bench.json").write_text(json.dumps({**results, "lines": list(map(output.as_json, lines))}, indent=2))
    (TARGET / "bench.svg").write_text(output.chart(lines))
    verdicts = [line.met for line in lines if line.target]
    print(f"\n{verdicts.count(True)} of {len(verdicts)} targets met. Wrote target/bench.json and target/bench.svg.")
    if failed:
        print(f"These cases failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
