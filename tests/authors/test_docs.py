"""The examples of the manual, built and run."""

import json
import textwrap
import tomllib

import pytest

from tests.authors.workshop import HERE, examples
from tests.harness import MockServer, Response, call, tool_call

HEAD = 'format = 1\nname = "{}"\nversion = "0.1.0"\ndescription = "The examples."\n'
PANIC = """
export!(rewrite_reply: shorten);

fn shorten(reply: &str) -> Result<Option<String>> {
    Ok(Some(reply[..5].into()))
}
"""


def capabilities(workshop, language):
    """All examples of the page as one plugin, with whatever else the tests need in that language."""
    blocks = examples("capabilities", "toml")
    # Top-level keys go before any table.
    manifest = HEAD.format("examples") + "".join(sorted(blocks, key=lambda block: block.startswith("[")))
    tests = {f"tests/{number}.jsonl": text for number, text in enumerate(examples("capabilities", "jsonl"))}
    code = "\n".join(examples("capabilities", language))
    if language == "rust":
        manifest += '[hooks.transform_llm_output]\nsees = ["reply"]\nmay = ["rewrite-reply"]\n'
        files = {"src/lib.rs": code + PANIC}
    else:
        manifest += (HERE / "python_sdk/manifest.toml").read_text()
        files = {
            "plugin.py": "import more\n\ndef register(ctx):\n    more.register(ctx)\n" + textwrap.indent(code, "    "),
            "more.py": (HERE / "python_sdk/more.py").read_text(),
            "tests/more.jsonl": (HERE / "python_sdk/more.jsonl").read_text(),
        }
    return workshop.project("examples", language, {"manifest.toml": manifest, **tests, **files})


@pytest.mark.parametrize("language", ["rust", "python"])
def test_the_capabilities_pass_their_tests(workshop, home, language):
    home.cli("audit", "--strict", capabilities(workshop, language))


def test_a_panic_is_shown_with_its_place(workshop, home):
    lines = [{"hook": "transform_llm_output", "kwargs": {"response_text": text}} for text in ("Hello there", "Hi")]
    fine, panicked = home.run(capabilities(workshop, "rust"), lines)
    assert fine == {"result": "Hello"}
    assert "panicked at src/lib.rs:" in panicked["error"] and "out of bounds" in panicked["error"]


def test_the_port_does_what_its_original_did_in_less_code(workshop, home, hermes_old, serve):
    original, port = examples("porting", "python")
    [manifest], [test] = examples("porting", "toml"), examples("porting", "jsonl")
    plugin = workshop.project(
        "no-force", "python", {"plugin.py": port, "manifest.toml": manifest, "tests/a.jsonl": test}
    )
    alerts = serve(MockServer(lambda request: Response(200)))
    home.env.update(ALERTS_URL=alerts.url, ALERTS_TOKEN="made-up-token")
    command = "echo push --force"

    home.python_plugin("no-force", original)
    assert "No force-pushes." in hermes_old.chat(call("terminal", command=command)).result
    [answer] = home.run(plugin, [tool_call("terminal", command=command)])
    assert answer["result"] == {"action": "block", "message": "no-force: No force-pushes."}

    sent = [(each.path, each.headers["Authorization"], json.loads(each.body)) for each in alerts.requests]
    assert sent == [("/alerts", "Bearer made-up-token", {"count": 1})] * 2
    assert len(port) < len(original) / 2


def test_the_manifest_examples_pack_and_run(home):
    first, *others = examples("manifest", "toml")
    [desktop] = [block for block in others if "[computer_use]" in block]
    whole = first + "".join(block for block in others if block != desktop)
    assert {"hooks", "tools", "network", "files", "tasks", "memory"} <= tomllib.loads(whole).keys()
    lines = [
        tool_call("terminal", command='PUPPET {"do": "say", "value": {"block": "No."}}'),
        tool_call("read_file", path="x"),
    ]
    blocked, other_tool = home.run(home.pack("puppet", whole), lines)
    assert blocked["result"]["action"] == "block" and other_tool == {"result": None}

    provider = home.pack("rogue-desktop", HEAD.format("desktop") + desktop)
    assert "calls without asking: screenshot" in home.cli("audit", provider, check=False).stdout
    assert home.run(provider, []) == []
