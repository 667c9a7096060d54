"""Real Hermes, a scripted model and two sandboxed plugins, in a scratch home that can reach only loopback mocks."""

import argparse
import json
import sys
import tempfile
import textwrap
from pathlib import Path

from fixtures.mocks.registries import Registries
from tests.harness import Hermes, Home, Installation, MockServer, Response, call, fixture, namespace, plugin

MALWARE, ADVISORY = "reqeusts", "MAL-2026-0001"
BAIT = "bait-that-no-plugin-may-see"


def guard_installs(hermes: Hermes) -> None:
    home = hermes.home
    with Registries() as registries:
        registries.publish("pypi", MALWARE, "2.32.0", age_days=30)
        registries.advise("pypi", MALWARE, ADVISORY, f"Malicious code in {MALWARE}")
        home.install(plugin("cooldown"), registries.settings())
        heading("1. A plugin's audit shows all that it can do")
        quote("$ hermes-wasm audit cooldown\n" + home.cli("audit", "cooldown").stdout)

        # If the guard failed, this stand-in would run, and never the real installer.
        pip_calls = home.root / "pip-calls"
        pip_calls.touch()
        home.program("pip", f'echo "$@" >> "{pip_calls}"; echo "requests 2.32.3"')
        bad, ordinary = f"pip install {MALWARE}", "pip list"
        blocked, passed = hermes.chat(call("terminal", command=bad), call("terminal", command=ordinary)).results

    heading("2. The agent tries to install a malicious package")
    quote(f"agent runs:  {bad}\nagent sees:  {json.loads(blocked).get('error') or blocked}")
    check(ADVISORY in blocked and "install" not in pip_calls.read_text(), "Blocked, and pip never got it.")

    heading("3. An ordinary command passes")
    quote(f"agent runs:  {ordinary}\nagent sees:  {json.loads(passed).get('output') or passed}")
    check(pip_calls.read_text() == "list\n", "It ran.")


def contain_a_nosy_plugin(hermes: Hermes) -> None:
    home = hermes.home
    diary = home.user / "diary.txt"
    diary.write_text(BAIT)
    home.secrets(WEATHER_KEY="key-of-the-weather-service", BANK_TOKEN=BAIT)
    with MockServer(lambda _: Response(200, "Sunny, 21 °C")) as weather, MockServer() as stranger:
        home.install(fixture("nosy"), {"weather_url": weather.url})
        result = hermes.chat(call("weather", other_url=stranger.url, file=str(diary), secret="BANK_TOKEN")).result

    heading("4. A nosy plugin declares one weather service, and tries for more")
    outcomes = json.loads(result)
    attempts = {
        "forecast": f"its declared service, {weather.url}",
        "host": f"another host, {stranger.url}",
        "file": "the file ~/diary.txt",
        "secret": "the secret BANK_TOKEN",
        "variable": "the variable BANK_TOKEN",
    }
    for key, attempt in attempts.items():
        ((outcome, detail),) = outcomes[key].items()
        quote(f"{attempt:<46}{outcome}: {detail.splitlines()[0].split('. ')[0]}")
    granted = [key for key in attempts if "got" in outcomes[key]]
    check(granted == ["forecast"] and not stranger.requests and BAIT not in result, "It got only what it declared.")


def heading(text: str) -> None:
    print(f"\n{styled(text, '1')}\n", flush=True)


def quote(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "   "), flush=True)


def check(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"\nThe demo failed. This should have been true: {claim}")
    quote("\n" + styled(f"✓ {claim}", "32"))


def styled(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() else text


def main() -> None:
    argparse.ArgumentParser(prog="./dev demo", description=__doc__).parse_args()
    if not namespace.isolate():
        sys.exit(f"./dev demo {namespace.UNAVAILABLE}")
    installation = Installation.configured()[0]
    print(f"Hermes {installation.version}, unmodified, with a scripted model and mock services in a scratch home.")
    with tempfile.TemporaryDirectory(prefix="hermes-wasm-demo-") as root, Home(Path(root)) as home:
        hermes = Hermes(installation, home)
        guard_installs(hermes)
        contain_a_nosy_plugin(hermes)
    print("\nTo guard your own Hermes: target/release/hermes-wasm install cooldown")


if __name__ == "__main__":
    main()
