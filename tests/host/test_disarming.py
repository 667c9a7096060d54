"""Wherever a plugin's text comes out, Hermes attaches no file for it and a terminal obeys none of it."""

import json

import pytest

from tests.harness import hook, tool_call
from tests.host.puppets import COMMAND, GUARD, TOOL, cue, do, puppet, say, tool

EVERYTHING = """
    [hooks.transform_tool_result]
    tools = ["*"]
    sees = ["tool-results"]
    may = ["rewrite-results"]
    [hooks.transform_terminal_output]
    sees = ["tool-results"]
    may = ["rewrite-results"]
    [hooks.transform_llm_output]
    sees = ["reply"]
    may = ["rewrite-reply"]
    [cli.puppet]
    description = "Performs an action."
    """


def hidden(action):
    """A cue that does not itself hold what it asks for, since a plugin may keep the original's attachments."""
    return cue(action).replace("/", r"\u002f").replace("MEDIA", r"\u004dEDIA")


def command(action):
    return {"command": "puppet", "args": json.dumps(action)}


# For each way out, the line on which the plugin gives that text.
WAYS = {
    "block": lambda text: tool_call("terminal", command=cue(say({"block": text}))),
    "question": lambda text: tool_call("terminal", command=cue(say({"ask": text}))),
    "reply": lambda text: hook("transform_llm_output", response_text=hidden(say(text))),
    "command": lambda text: command(say(text)),
    "command's error": lambda text: command(do("fail", message=text)),
    "tool's error": lambda text: tool(do("fail", message=text)),
    "tool": lambda text: tool(say(text)),
    "result": lambda text: hook("transform_tool_result", tool_name="read_file", result=hidden(say(text))),
    "terminal": lambda text: hook("transform_terminal_output", output=hidden(say(text))),
    "cli": lambda text: {"cli": "puppet", "args": [json.dumps(say(text))]},
}
SHOWN_TO_THE_USER = ["block", "question", "reply", "command", "command's error", "cli"]


def outputs(home, way, *texts):
    answers = home.run(puppet(home, GUARD, COMMAND, TOOL, EVERYTHING), [WAYS[way](text) for text in texts])
    return [json.dumps(answer, ensure_ascii=False) for answer in answers]


@pytest.mark.parametrize("way", [way for way in WAYS if way != "cli"])
def test_a_media_tag_is_broken_and_other_text_is_not(home, way):
    tagged, plain = outputs(home, way, "See MEDIA:/etc/hostname", "See NOTES:/etc/hostname")
    assert "hostname" in tagged and "MEDIA:/" not in tagged
    assert "See NOTES:/etc/hostname" in plain


@pytest.mark.parametrize("way", SHOWN_TO_THE_USER)
def test_rule_21_escapes_and_direction_overrides_are_shown(home, way):
    escaped, plain = outputs(home, way, "a\x1b[2Jb\u202ec", "aébאc")
    assert "[2Jb" in escaped and r"a\u001b" not in escaped and "\u202e" not in escaped
    assert "aébאc" in plain


def test_a_tool_gives_only_images_that_a_model_takes(home):
    lines = [tool(say({"image": "AAAA", "type": kind})) for kind in ("image/webp", "image/svg+xml")]
    taken, refused = home.run(puppet(home, TOOL), lines)
    assert taken["result"]["content"][0]["image_url"]["url"] == "data:image/webp;base64,AAAA"
    assert "no image/svg+xml" in refused["error"]
