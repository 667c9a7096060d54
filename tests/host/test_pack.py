"""`hermes-wasm pack`."""

import json

import pytest

from tests.harness import fixture

MANIFEST = """\
format = 1
name = "packed"
version = "1.0.0"
description = "A test."

[hooks.pre_tool_call]
tools = ["terminal"]
may = ["block"]
"""


@pytest.fixture
def pack(home):
    def pack(manifest=MANIFEST, component=None, output="out.wasm"):
        path = home.work / "manifest.toml"
        path.write_bytes(manifest.encode() if isinstance(manifest, str) else manifest)
        component = component or fixture("bare-guard")
        return home.cli("pack", component, "--manifest", path, "-o", home.work / output, check=False)

    return pack


def test_the_manifest_is_replaced_even_in_place(home, pack):
    out = home.work / "out.wasm"
    assert pack().returncode == 0
    first = out.read_bytes()
    assert pack(MANIFEST.replace("1.0.0", "2.0.0"), component=out).returncode == 0
    assert json.loads(home.cli("audit", "--json", out).stdout)["version"] == "2.0.0"
    assert pack(component=out).returncode == 0
    assert out.read_bytes() == first
    assert first.count(b"hermes-manifest") == 1 and first.endswith(MANIFEST.encode())


def test_a_manifest_saved_on_windows_gives_the_same_plugin(home, pack):
    pack(output="unix.wasm")
    pack("\ufeff" + MANIFEST.replace("\n", "\r\n"), output="new/folder/windows.wasm")
    assert (home.work / "new/folder/windows.wasm").read_bytes() == (home.work / "unix.wasm").read_bytes()


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (MANIFEST.replace("may", "can"), "manifest.toml: line 8: hooks.pre_tool_call.can: unknown key"),
        (MANIFEST.replace("block", "add-context"), "manifest.toml: line 8: hooks.pre_tool_call.may: it cannot"),
        (MANIFEST.replace("format = 1", "format = 2"), "format 2 is newer"),
        (MANIFEST.replace('"packed"', '"packed'), "manifest.toml: line 2: "),
        (MANIFEST.encode("utf-16"), "manifest.toml: it is not UTF-8"),
        (MANIFEST + "#" * 2**20, "limit of 1 MiB"),
    ],
    ids=["unknown key", "wrong effect", "newer format", "syntax", "utf-16", "oversized"],
)
def test_a_bad_manifest_is_named_and_the_old_output_stays(home, pack, manifest, expected):
    (home.work / "out.wasm").write_text("old")
    done = pack(manifest)
    assert done.returncode == 1 and expected in done.stderr
    assert (home.work / "out.wasm").read_text() == "old"


def test_a_core_module_is_refused_with_the_target_to_build_for(home, pack):
    (home.work / "core.wasm").write_bytes(b"\0asm\1\0\0\0")
    done = pack(component=home.work / "core.wasm")
    assert done.returncode == 1 and "core.wasm: it is a core WebAssembly module" in done.stderr
    assert "wasm32-wasip2" in done.stderr and not (home.work / "out.wasm").exists()


def test_the_manifest_is_never_overwritten(home, pack):
    assert pack(output="manifest.toml").returncode == 1
    assert (home.work / "manifest.toml").read_text() == MANIFEST
