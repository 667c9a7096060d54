"""Runs a script in Hermes's interpreter, with the installed plugins loaded."""

import textwrap

PRELUDE = """
import contextlib, json, logging, os, signal, sys, time
from hermes_cli.plugins import discover_plugins, invoke_hook

logging.getLogger("hermes_wasm").addHandler(logging.StreamHandler(sys.stdout))
logging.getLogger("hermes_wasm").setLevel(logging.INFO)

def guard(command, tool="terminal", **arguments):
    return invoke_hook("pre_tool_call", tool_name=tool, args={"command": command, **arguments})

def runners():
    found = []
    for process in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{process}/stat") as status:
            if int(status.read().rpartition(")")[2].split()[1]) == os.getpid():
                found.append(int(process))
    return found

discover_plugins()
"""


def dispatch(hermes, script, *arguments, setup=""):
    return hermes.python(setup + PRELUDE + textwrap.dedent(script), *arguments)
