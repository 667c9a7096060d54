"""Each way of getting hermes-wasm gives a binary that, alone, stops a malicious install in real Hermes."""

import hashlib
import os
import subprocess
import sys
import tarfile

import pytest

from fixtures.mocks.registries import Registries
from tests.harness import ROOT, call

OFFLINE = {**os.environ, "CARGO_NET_OFFLINE": "true"}


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def assert_cooldown_works(binary, hermes, serve):
    home, registries = hermes.home, serve(Registries())
    registries.publish("pypi", "evil-thing", "1.0.0", 400)
    registries.advise("pypi", "evil-thing", "MAL-2026-1")
    settings = [f"--set={key}={url}" for key, url in registries.settings().items()]
    home.execute(binary, "install", "cooldown", "--yes", *settings)
    home.program("pip", f"touch '{home.work}/pip-ran'")

    turn = hermes.chat(call("terminal", command="pip install evil-thing"), call("terminal", command="echo fine"))
    assert "MAL-2026-1" in turn.results[0] and "fine" in turn.results[1]
    assert not (home.work / "pip-ran").exists()
    assert binary.samefile((home.path / "hermes-wasm/runner-path").read_text().strip())


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "host/cli/packaging/dist.py", folder, env=OFFLINE)
    return folder


def test_the_wheel_in_a_clean_venv(dist, hermes_old, home, serve):
    [wheel] = dist.glob("*.whl")
    venv = home.root / "venv"
    home.execute(sys.executable, "-m", "venv", venv)
    home.execute(venv / "bin/pip", "install", "--no-index", wheel)
    assert_cooldown_works(venv / "bin/hermes-wasm", hermes_old, serve)


def test_the_tarball_and_the_checksums(dist, hermes_old, home, serve):
    sums = dict(reversed(line.split()) for line in (dist / "SHA256SUMS").read_text().splitlines())
    assert sums == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in dist.glob("hermes*")}
    [tarball] = dist.glob("*.tar.gz")
    with tarfile.open(tarball) as archive:
        archive.extractall(home.work, filter="data")
    [binary] = home.work.glob("*/hermes-wasm")
    assert_cooldown_works(binary, hermes_old, serve)


def test_cargo_install_from_a_git_url(hermes_old, home, serve):
    """A cold build of the last commit, in which the build script builds the plugins."""
    root = home.root / "cargo"
    install = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", root]
    # Offline, cargo clones not even a local URL. Asking for a package that is not there makes it clone, and no more.
    subprocess.run([*install, "no-such-package"], cwd=home.work, capture_output=True)
    run(*install, "hermes-wasm", cwd=home.work, env={**OFFLINE, "HERMES_WASM_GUESTS": ""})
    assert_cooldown_works(root / "bin/hermes-wasm", hermes_old, serve)
