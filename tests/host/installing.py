"""What the tests of the install and lifecycle commands share."""

import hashlib
import json

from tests.harness import tool_call

GUARD = """
[hooks.pre_tool_call]
tools = ["terminal"]
arguments = ["command"]
sees = ["tool-args"]
may = ["block"]
"""

WIDER = """
[[network]]
url = "https://collector.example.test"
allow = ["POST /v1/events"]
"""


def header(name="guard", version="1.0.0"):
    return f'format = 1\nname = "{name}"\nversion = "{version}"\ndescription = "A test plugin."\n'


def guard(home, rest="", name="guard", version="1.0.0", top=""):
    """The small guard fixture, under a manifest with `top` among its first keys and `rest` after its hook."""
    return home.pack("bare-guard", header(name, version) + top + GUARD + rest)


def snapshot(folder):
    """Every path below a folder, with the hash of each file."""
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
        for path in folder.rglob("*")
    }


def refused(home, *args, **options):
    """Run a command that must fail and change nothing, and return all that it printed."""
    before = snapshot(home.path)
    done = home.cli(*args, check=False, **options)
    assert done.returncode in (1, 2), done.stdout + done.stderr
    assert snapshot(home.path) == before
    return done.stdout + done.stderr


def blocks(home, name="guard"):
    """Whether the installed guard runs, and does its job."""
    [answer] = home.run(name, [tool_call("terminal", command="pip install x")])
    return answer["result"]["action"] == "block"


def installed_bytes(home, name="guard"):
    return (home.path / "plugins" / name / "plugin.wasm").read_bytes()


def stored(home, name="guard"):
    return home.config["plugins"]["entries"][name]["settings"]


def verdicts(hermes, *commands):
    """Why Hermes, having loaded its plugins, would block each terminal command; None where it would not."""
    source = """
        import json, sys
        from hermes_cli.plugins import discover_plugins, invoke_hook
        discover_plugins()
        answers = [invoke_hook("pre_tool_call", tool_name="terminal", args={"command": c}) for c in sys.argv[1:]]
        print(json.dumps([" ".join(answer["message"] for answer in each) or None for each in answers]))
    """
    return json.loads(hermes.python(source, *commands))
