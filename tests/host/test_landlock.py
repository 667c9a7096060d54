"""Landlock holds native code inside a real runner to the plugin's own files, and leaves the plugin working."""

import ctypes
import json
import sys
from pathlib import Path

import pytest

from tests.harness import BINARY, MockServer, Response, call, fixture
from tests.host.dispatcher import dispatch
from tests.host.granted import Puppet, pack, private_tls, rule, steps

CREATE_RULESET, ASK_VERSION = 444, 1
VERSION = ctypes.CDLL(None).syscall(CREATE_RULESET, None, 0, ASK_VERSION) if sys.platform == "linux" else -1

FOLDERS = """
[state]
[settings.notes]
type = "path"
[settings.out]
type = "path"
[files.notes]
kind = "folder"
path = { setting = "notes" }
[files.out]
kind = "folder"
path = { setting = "out" }
writable = true
"""


def test_doctor_says_what_this_kernel_gives(home):
    expected = "Landlock confines" if VERSION > 0 else "WebAssembly is the only wall"
    assert expected in home.cli("doctor", check=False).stdout


@pytest.mark.skipif(VERSION < 1, reason="this kernel lacks Landlock")
def test_code_that_broke_out_of_the_engine_is_still_confined(hermes_old, home, serve):
    context, authority = private_tls(home)
    url = f"https://localhost:{serve(MockServer(lambda request: Response(200, 'secure'), tls=context)).port}"
    home.env["SSL_CERT_FILE"] = str(authority)
    writable = [home.user / "out/a", home.path / "plugin-data/puppet/a"]
    readable = [home.user / "notes/a", home.path / "hermes-wasm/consents/puppet.json"]
    hidden = [home.user / "private", home.path / ".env", home.path / "config.yaml", home.path / "plugin-data/other/a"]
    for path in [*writable, readable[0], *hidden]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    home.install(pack(home, FOLDERS + rule(url)), {"notes": home.user / "notes", "out": home.user / "out"})
    readable += [next((home.path / "hermes-wasm/compiled").iterdir()), home.path / "plugins/puppet/__init__.py"]

    files, report, probe = writable + readable + hidden, home.root / "report", home.root / "probe.so"
    defines = [f'-DREPORT="{report}"', "-DFILES=" + ",".join(f'"{path}"' for path in files)]
    home.execute("cc", "-shared", "-fPIC", *defines, "-o", probe, Path(__file__).with_name("landlock_probe.c"), "-ldl")

    def achieved():
        lines = set(report.read_text().splitlines())
        report.unlink()
        return lines

    # `run` is not confined, which shows that the probe can do all that it tries.
    assert Puppet(home, "puppet", env={"LD_PRELOAD": str(probe)}).fetch(f"{url}/")["body"] == "secure"
    everything = {f"{action} {path}" for action in ("read", "write") for path in files}
    assert achieved() == everything | {"start program", "bind port", "signal parent"}

    wrapper = home.program("probed-runner", f'LD_PRELOAD="{probe}" exec "{BINARY}" "$@"')
    (home.path / "hermes-wasm/runner-path").write_text(f"{wrapper}\n")
    work = [{"do": "exchange", "url": f"{url}/"}, {"do": "increment", "key": "count"}]
    work += [{"do": "write-file", "path": "/out/b", "text": "b"}]
    fetched, count, written = json.loads(hermes_old.chat(call("puppet_do", **steps(*work))).result)
    assert (fetched["body"], count, written) == ("secure", 1, None)
    assert url in (home.path / "hermes-wasm/activity/puppet/current.jsonl").read_text()

    granted = {f"read {path}" for path in writable + readable} | {f"write {path}" for path in writable}
    beyond_this_kernel = {line for line, since in [("bind port", 4), ("signal parent", 6)] if since > VERSION}
    assert achieved() == granted | beyond_this_kernel


@pytest.mark.skipif(VERSION < 1, reason="this kernel lacks Landlock")
def test_a_runner_that_had_to_compile_keeps_no_unconfined_thread(hermes_old, home):
    home.install(fixture("bare-guard"))
    [compiled] = (home.path / "hermes-wasm/compiled").iterdir()
    compiled.unlink()
    script = """
        from pathlib import Path
        assert guard("ls") == []
        def is_confined(thread):
            # Landlock sets this flag on each thread that it holds. One that has just ended may still be listed.
            with contextlib.suppress(OSError):
                return "NoNewPrivs:\\t1" in (thread / "status").read_text()
        while not all(map(is_confined, Path(f"/proc/{runners()[0]}/task").iterdir())):
            time.sleep(0.05)
        """
    dispatch(hermes_old, script)
    assert compiled.exists()
