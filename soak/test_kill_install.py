"""Killing a command before each of its writes, or filling the disk, leaves a home that is whole and works."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from tests.harness import BINARY, ROOT, Home
from tests.host.installing import WIDER, blocks, guard, installed_bytes, snapshot

DAYS = '[settings.days]\ntype = "integer"\n'
WRITES = "write,fsync,mkdir,mkdirat,rename,renameat,renameat2,unlink,unlinkat,rmdir,linkat,fchmod,copy_file_range"
STATE = "plugin-data/guard/state.sqlite3"


def first_install(home):
    return ["install", guard(home, DAYS), "--yes", "--set", "days=2"]


def update(home):
    home.install(guard(home, DAYS), {"days": 1})
    (home.path / STATE).parent.mkdir(parents=True, exist_ok=True)
    (home.path / STATE).touch()
    return ["install", guard(home, DAYS + WIDER, version="2.0.0"), "--yes", "--allow-widening", "--set", "days=2"]


def take_over(home):
    home.python_plugin("guard", "def register(ctx): pass")
    return ["install", guard(home, DAYS), "--yes", "--take-over", "--set", "days=2"]


def give_back(home):
    home.cli(*take_over(home))
    return ["remove", "guard"]


def essentials(home):
    """What Hermes sees: the plugin's folder, and config.yaml."""
    return snapshot(home.path / "plugins/guard"), (home.path / "config.yaml").read_bytes()


def original_survives(home):
    return any("def register(ctx): pass" in path.read_text() for path in home.path.glob("plugins/**/__init__.py"))


def reset(home, saved):
    shutil.rmtree(home.path)
    # Links spare copying the binary. No command writes into a file that exists.
    shutil.copytree(saved, home.path, copy_function=os.link)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("exchange", [True, False], ids=["exchange", "two-renames"])
@pytest.mark.parametrize("scenario", [first_install, update, take_over, give_back])
def test_killed_before_each_write(home, scenario, exchange):
    command = scenario(home)
    saved, trace = shutil.copytree(home.path, home.root / "saved"), home.root / "trace"
    before, had_original, had_state = essentials(home), original_survives(home), (home.path / STATE).exists()
    # As on a file system that cannot exchange two folders.
    strace = ["strace", "-o", trace, f"--trace={WRITES}", *([] if exchange else ["--inject=renameat2:error=EINVAL"])]
    reset(home, saved)
    home.execute(*strace, BINARY, *command)
    after = essentials(home)
    calls = Counter(line.split("(")[0] for line in trace.read_text().splitlines() if "(" in line)
    if not exchange:
        del calls["renameat2"]

    seen = set()
    for name, total in calls.items():
        for number in range(1, total + 1):
            reset(home, saved)
            kill = f"--inject={name}:signal=KILL:when={number}"
            home.execute(*strace, kill, BINARY, *command, check=False)
            if not exchange:
                home.cli("doctor", check=False)

            folder, config = essentials(home)
            assert folder in (before[0], after[0]) and config in (before[1], after[1]), kill
            assert original_survives(home) == had_original and (home.path / STATE).exists() == had_state, kill
            assert "plugin.wasm" not in folder or blocks(home), kill
            seen.add(folder == after[0])

            # Where the plugin is gone already, a second `remove` is refused before it tidies.
            if home.cli(*command, check=command[0] != "remove").returncode:
                home.cli("doctor")
            assert essentials(home) == after and original_survives(home) == had_original, kill
            assert not list(home.path.glob("plugins/.hermes-wasm/[sp]*")), kill
    assert seen == {False, True}
    print(f"{calls.total()} kill points")


def update_on_ever_larger_disks(root):
    """Runs in a mount namespace of its own. Prints how many attempts ran out of space."""
    with Home(root) as home:
        command = update(home)
        old, before = installed_bytes(home), essentials(home)
        saved = shutil.copytree(home.path, root / "saved")
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", home.path], check=True)
        shutil.copytree(saved, home.path, dirs_exist_ok=True)
        filler = home.path / "filler"

        for failures in count():
            with filler.open("wb") as file:
                room = shutil.disk_usage(home.path).free - failures * 4096
                os.posix_fallocate(file.fileno(), 0, room)
            done = home.cli(*command, check=False)
            if done.returncode == 0:
                break
            assert done.returncode == 1 and "No space left" in done.stderr, done.stderr
            assert essentials(home) == before and (home.path / STATE).exists() and blocks(home)
            assert not list(home.path.rglob("*draft")) and not (home.path / "plugins/.hermes-wasm").exists()
        assert installed_bytes(home) != old and blocks(home)
        print(json.dumps(failures))


def test_a_full_disk_leaves_the_old_plugin_working(tmp_path):
    program = ["unshare", "--map-root-user", "--mount", sys.executable, "-m", "soak.test_kill_install", tmp_path]
    done = subprocess.run(program, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) > 10
    print(f"{done.stdout.strip()} sizes of disk")


if __name__ == "__main__":
    update_on_ever_larger_disks(Path(sys.argv[1]))
