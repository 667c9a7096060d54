"""plugin-state."""

import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.harness import wait_until
from tests.host.puppets import TOOL, do, puppet, results, tool


def perform(home, plugin, *actions):
    return results(home.run(plugin, map(tool, actions)))


def test_state_needs_its_grant(home):
    assert perform(home, puppet(home, TOOL, "[state]"), do("set", key="k", value=1), do("get", key="k")) == [None, 1]
    [refused] = perform(home, puppet(home, TOOL), do("set", key="k", value=1))
    assert "denied" in refused["error"] and "[state]" in refused["error"]


@pytest.mark.parametrize("store", ["durable", "memory"])
def test_keys_are_listed_by_prefix_deleted_and_expire(home, store):
    runner = home.runner(puppet(home, TOOL, "[state]"))

    def act(action, **fields):
        return results([runner.send(tool(do(action, store=store, **fields)))])[0]

    for key in "b", "a/2", "a/😀", "a/1", "a%", "a0":
        act("set", key=key, value=key, lifetime_ms=2**63)
    act("delete", key="a/2")
    assert act("keys", prefix="a/") == ["a/1", "a/😀"]
    assert act("keys", prefix="a%") == ["a%"]
    act("set", key="a/1", value="brief", lifetime_ms=50)
    wait_until(lambda: act("get", key="a/1") is None)
    assert act("keys", prefix="") == ["a%", "a/😀", "a0", "b"]


def test_rule_17_state_has_limits(home):
    fill = [do("set-large", key=f"k{number}", bytes=7 << 20, store="memory") for number in range(5)]
    *stored, full, _, again, long_key, large = perform(
        home,
        puppet(home, TOOL, "[state]"),
        *fill,
        do("delete", key="k0", store="memory"),
        fill[-1],
        do("set", key="k" * 1025, value=1),
        do("set-large", key="k", bytes=8 << 20),
    )
    assert stored == [None] * 4 and again is None
    assert "limit of 32 MiB" in full["error"]
    assert "limit of 1024 bytes" in long_key["error"] and "limit of 8 MiB" in large["error"]


def test_rule_11_state_is_the_plugins_own_and_owner_only(home):
    for name in "first", "second":
        home.install(puppet(home, TOOL.replace("puppet", name), "[state]", name=name))
    home.run("first", [{"tool": "first", "args": do("set", key="k", value="mine")}])
    read = [results(home.run(name, [{"tool": name, "args": do("get", key="k")}])) for name in ("first", "second")]
    assert read == [["mine"], [None]]
    folder = home.path / "plugin-data/first"
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [folder, *folder.iterdir()])


def test_eight_processes_lose_no_update(home):
    home.install(puppet(home, TOOL, "[state]"))
    count = do("repeat", times=200, step=do("increment", key="count"))
    with ThreadPoolExecutor(8) as pool:
        lasts = [last for [last] in pool.map(lambda _: perform(home, "puppet", count), range(8))]
    assert max(lasts) == 1600 and perform(home, "puppet", do("get", key="count")) == [1600]


def test_state_of_a_newer_format_is_refused_and_left_alone(home):
    home.install(puppet(home, TOOL, "[state]"))
    perform(home, "puppet", do("set", key="k", value=1))

    def set_format(version):
        with closing(sqlite3.connect(home.path / "plugin-data/puppet/state.sqlite3")) as database:
            database.execute(f"PRAGMA user_version = {version}")

    set_format(2)
    assert "Upgrade hermes-wasm" in perform(home, "puppet", do("set", key="k", value=2))[0]["error"]
    set_format(1)
    assert perform(home, "puppet", do("get", key="k")) == [1]
