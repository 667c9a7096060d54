"""Packs the puppet fixture with a test's own manifest, and writes its actions."""

import json
import re
import textwrap

COMMAND = '[commands.puppet]\ndescription = "Performs an action."\n'
TOOL = '[tools.puppet]\ndescription = "Performs an action."\n'
SCRIPT = '[settings.script]\ntype = "string"\n'
GUARD = '[hooks.pre_tool_call]\ntools = ["terminal"]\nsees = ["tool-args"]\nmay = ["block", "ask"]\n'


def puppet(home, *sections, name="puppet"):
    """Top-level keys go in the first section."""
    head = f'format = 1\nname = "{name}"\nversion = "0.1.0"\ndescription = "A fixture."\n'
    return home.pack("puppet", head + "\n".join(map(textwrap.dedent, sections)))


def do(action, **fields):
    return {"do": action, **fields}


def say(value):
    return do("say", value=value)


def steps(*actions):
    return do("all", steps=actions)


def cue(action):
    """Text on which a hook that sees it performs the action."""
    return f"PUPPET {json.dumps(action)}"


def tool(action):
    return {"tool": "puppet", "args": action}


def results(answers):
    """What each of a run's tool lines gave, or its error."""
    return [json.loads(answer["result"]) if "result" in answer else answer for answer in answers]


def observed(log, name="puppet"):
    """The hook calls that reached the puppet's observer."""
    return [json.loads(line) for line in re.findall(rf"{name}: saw observer (.*)", log)]
