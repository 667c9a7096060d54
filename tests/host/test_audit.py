"""`hermes-wasm audit`, on real components. The wording and each kind of remark are tested in host/policy."""

import hashlib
import json
import re

import pytest

from tests.harness import BINARY, ROOT, Terminal, fixture, plugin

BUNDLED = sorted(path.parent.name for path in ROOT.glob("components/*/manifest.toml"))
GUARD = (ROOT / "fixtures/guests/bare-guard/manifest.toml").read_text()
NOSY = (ROOT / "fixtures/guests/nosy/manifest.toml").read_text()


def audit(home, *arguments, **options):
    done = home.cli("audit", "--json", *arguments, check=False, **options)
    return done.returncode, json.loads(done.stdout)


def codes(remarks):
    return [remark["code"] for remark in remarks]


@pytest.mark.parametrize("name", BUNDLED)
def test_each_bundled_plugin_is_sound_and_fits_one_screen(home, name):
    lines = home.cli("audit", "--strict", plugin(name)).stdout.splitlines()
    assert lines[-1].startswith("Sound")
    assert sum(1 + len(line) // 120 for line in lines) <= 50


def test_the_json_has_the_real_hash_imports_and_exports(home):
    status, report = audit(home, "--strict", fixture("bare-guard"))
    assert (status, report["verdict"]) == (0, "sound")
    assert report["sha256"] == hashlib.sha256(fixture("bare-guard").read_bytes()).hexdigest()
    assert report["exports"] == ["hermes:plugin/guard@0.1.0"]
    assert any(name.startswith("wasi:cli/") for name in report["imports"])


def test_http_in_the_code_needs_a_network_rule(home):
    def undeclared(manifest):
        status, report = audit(home, home.pack("nosy", manifest))
        return status, [finding["code"] for finding in report["findings"] if "wasi:http" in finding["message"]]

    assert undeclared(NOSY)[1] == []
    assert undeclared(NOSY.split("[[network]]")[0]) == (1, ["undeclared-import"])


def test_a_hook_without_its_export_is_a_finding(home):
    status, report = audit(home, home.pack("bare-guard", GUARD + "[hooks.post_llm_call]\n"))
    assert (status, codes(report["findings"])) == (1, ["missing-export"])


def test_a_warning_fails_only_under_strict(home):
    packed = home.pack("bare-guard", GUARD + "[state]\n")
    status, report = audit(home, packed)
    assert (status, codes(report["warnings"])) == (0, ["unused-grant"])
    assert audit(home, "--strict", packed)[0] == 1


def test_the_urls_in_effect_and_the_proxy_are_shown_without_secrets(home):
    home.configure({"plugins.entries.nosy.settings.weather_url": "https://stored.test/v1/"})
    home.secrets(WEATHER_KEY="hunter2", HTTPS_PROXY="http://me:hunter2@proxy.test:3128")
    text = home.cli("audit", fixture("nosy"), check=False).stdout
    assert "https://stored.test/v1 (setting weather_url): GET /today" in text
    assert "http://proxy.test:3128" in text and "hunter2" not in text

    _, report = audit(home, fixture("nosy"), "--set", "weather_url=http://other.test")
    assert [entry["url"] for entry in report["network"]] == ["http://other.test"]
    assert "plain-http" in codes(report["warnings"])

    page = home.cli("audit", "--markdown", fixture("nosy"), check=False).stdout
    assert page.startswith("## Disclosure\n") and "GET /today" in page and ".test" not in page


def test_a_broken_config_is_only_a_note(home):
    (home.path / "config.yaml").write_text("plugins: [")
    status, report = audit(home, "--strict", fixture("bare-guard"))
    assert status == 0 and "config.yaml" in report["notes"][0]


def test_an_authors_text_cannot_draw_on_the_terminal(home):
    why = r"\u001b[2J\u202e\nSound: the code and the manifest agree." + "x" * 1500
    packed = home.pack("bare-guard", GUARD + f'why = "{why}"\n[hooks.post_llm_call]\n')
    text = home.cli("audit", packed, check=False).stdout
    assert r"\u{1b}[2J\u{202e}\nSound" in text and "x" * 400 not in text
    assert not re.search("[\x1b\u202e]|^Sound", text, re.MULTILINE)
    assert text.index("The author says") < text.index("[2J")


def test_a_terminal_gets_the_same_words_wrapped(home):
    piped = home.cli("audit", plugin("cooldown")).stdout
    terminal = Terminal(home, [BINARY, "audit", plugin("cooldown")])
    terminal.expect("the manifest agree")
    terminal.wait()
    assert "".join(terminal.screen.split()) == "".join(piped.split())
    assert all(
        line.startswith(("  ", "cooldown", "Enforced", "The ", "Sound")) for line in terminal.screen.splitlines()
    )


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\0asm\1\0\0\0", "core WebAssembly module"),
        (b"\0asm\x0d\0\1\0", "without a manifest"),
        (b"\0asm\x0d\0\1\0\1\x7f", "cut short"),
        (b"PK\3\4", "archive"),
        (GUARD.encode(), "looks like a manifest"),
        (None, "limit of 128 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_plugin_gets_its_likely_cause(home, contents, cause):
    path = home.work / "download.wasm"
    with path.open("wb") as file:
        file.truncate(2**36) if contents is None else file.write(contents)
    done = home.cli("audit", path, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "download.wasm" in done.stderr and cause in done.stderr


def test_a_missing_file_or_name_is_unreadable(home):
    for missing in ["gone.wasm", "gone"]:
        done = home.cli("audit", missing, check=False)
        assert done.returncode == 2 and missing in done.stderr


def test_the_diff_fails_on_a_widening_alone(home):
    old, new = fixture("bare-guard"), home.pack("bare-guard", GUARD.replace('["terminal"]', '["*"]'))
    wider = home.cli("audit", old, "--diff", new, check=False)
    assert wider.returncode == 1 and "+ block a tool call in pre_tool_call for all tools" in wider.stdout
    status, report = audit(home, new, "--diff", old)
    assert (status, report["widens"], report["added"]) == (0, False, [])
    assert "block a tool call in pre_tool_call for all tools" in report["removed"]


def test_without_a_plugin_all_are_listed_and_python_ones_as_unsandboxed(home):
    assert "No plugin is installed" in home.cli("audit").stdout
    home.install(fixture("bare-guard"))
    home.python_plugin("legacy", "def register(ctx): pass")
    table = home.cli("audit").stdout
    assert re.search(r"bare-guard +Sound +tool-args +block", table)
    assert re.search(r"legacy +Unsandboxed Python", table)

    (home.path / "plugins/bare-guard/plugin.wasm").write_bytes(home.pack("bare-guard", GUARD + "[state]").read_bytes())
    status, report = audit(home)
    assert (status, report["sandboxed"], report["unsandboxed"][0]["name"]) == (1, [], "legacy")
    assert "changed since it was approved" in report["broken"][0]["error"]
    assert home.cli("audit", "bare-guard", check=False).returncode == 2


def test_the_manuals_sample_is_a_real_audit(home):
    sample = (ROOT / "docs/audit.md").read_text().split("```console\n")[1].split("```")[0]
    real = home.cli("audit", fixture("bare-guard")).stdout
    assert sample.split("\n", 2)[2].split() == real.split("\n", 1)[1].split()
