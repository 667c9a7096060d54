"""`hermes-wasm run`: one answer for each line, whatever the line holds."""

import json

import pytest

from tests.harness import fixture, hook, hook_trace, tool_call
from tests.host.puppets import COMMAND, TOOL, cue, do, puppet, results, say, tool

INSTALL = tool_call("terminal", command="pip install x")


def test_a_bad_line_gets_an_error_that_names_it_and_the_rest_go_on(home):
    bad = {
        "{": "not JSON",
        "[1]": "expected an object",
        '{"hook": 7}': "must be a name",
        '{"hook": "pre_tool_cal"}': "pre_tool_cal",
        '{"hook": "pre_tool_call", "kwargs": []}': "must be an object",
        '{"hook": "pre_tool_call", "kwarg": {}}': "kwarg",
        '{"command": "nothing"}': "declares no command",
        '{"tool": "nothing", "args": "text"}': "must be an object",
        "[" * 1000: "not JSON",
    }
    *errors, last = home.run(fixture("bare-guard"), [*bad, INSTALL])
    for number, (answer, cause) in enumerate(zip(errors, bad.values(), strict=True), 1):
        assert answer["error"].startswith(f"line {number}: ") and cause in answer["error"]
    assert last["result"]["action"] == "block"


def test_a_file_saved_on_windows_gives_the_same_answers(home):
    line = json.dumps(INSTALL)
    clean = home.cli("run", fixture("bare-guard"), input=f"{line}\n{line}\n").stdout
    assert home.cli("run", fixture("bare-guard"), input=f"\ufeff{line}\r\n\r\n{line}").stdout == clean
    assert clean.count("block") == 2


def test_what_the_manifest_does_not_declare_gets_no_opinion(home):
    lines = [*hook_trace(), tool_call("write_file", command="pip install x"), tool_call("terminal", command=7)]
    assert home.run(fixture("bare-guard"), lines) == [{"result": None}] * len(lines)


def test_a_wrong_setting_is_named(home):
    done = home.cli("run", fixture("bare-guard"), "--set", "colour=red", check=False)
    assert done.returncode != 0 and "colour" in done.stderr


def test_a_missing_export_is_named(home):
    manifest = 'format = 1\nname = "x"\nversion = "1"\ndescription = "x"\n' + COMMAND
    done = home.cli("run", home.pack("bare-guard", manifest), check=False)
    assert done.returncode != 0 and "needs the export `commands`" in done.stderr


def test_only_an_installed_plugin_keeps_state(home):
    plugin, count = puppet(home, TOOL, "[state]"), [tool(do("increment", key="count"))]
    assert [results(home.run(plugin, count)) for _ in range(2)] == [[1], [1]]
    assert not (home.path / "plugin-data").exists()
    home.install(plugin)
    assert [results(home.run("puppet", count)) for _ in range(2)] == [[1], [2]]


@pytest.mark.parametrize(("rewrites", "allowed"), [('["timeout"]', True), ('["workdir"]', False)])
def test_only_the_named_arguments_are_sent_and_rewritten(home, rewrites, allowed):
    manifest = f"""
        [hooks.tool_request]
        tools = ["term*"]
        sees = ["tool-args"]
        arguments = ["command"]
        may = ["rewrite-args"]
        rewrites = {rewrites}
        """
    arguments = {"command": cue(say({"timeout": 5})), "stdin": "private"}
    with home.runner(puppet(home, manifest)) as runner:
        answer = runner.send(hook("tool_request", tool_name="terminal", args=arguments))
    assert "PUPPET" in runner.stderr and "private" not in runner.stderr
    if allowed:
        assert answer["result"]["args"] == {**arguments, "timeout": 5}
    else:
        assert 'rewrites = ["timeout"]' in answer["error"]


@pytest.mark.parametrize("seen", ["session", "chat", "sender", "time-zone", "working-folder", "tool-schemas", None])
def test_each_context_getter_needs_its_class(home, seen):
    getters = {
        "session": {"session_id": "s", "turn_id": "t", "call_id": "c", "platform": "cli", "profile": "default"},
        "chat": {"chat": {"id": "cli:s", "platform": "cli", "direct": True}},
        "sender": {"sender": "42"},
        "time-zone": {"time_zone": "Asia/Tokyo"},
        "working-folder": {"working_folder": str(home.work)},
        "tool-schemas": {"tool_schema": {"name": "get"}, "tool_server": "notes"},
    }
    context = {"turn_id": "t", "tool_call_id": "c", "sender_id": "42", "tool_name": "mcp__notes__get"}
    lines = [
        hook("pre_llm_call", session_id="s", platform="cli"),
        {**tool(do("context")), "kwargs": {**context, "tool_schema": {"name": "get"}}},
    ]
    plugin = puppet(home, f"sees = {json.dumps([seen] if seen else [])}", TOOL)
    [given] = results(home.run(plugin, lines, env={"HERMES_TIMEZONE": "Asia/Tokyo"})[1:])
    assert {name: value for name, value in given.items() if value is not None} == getters.get(seen, {})


def test_an_exception_in_an_exit_reason_is_not_passed_off_as_status(home):
    plugin = puppet(home, '[hooks.on_session_end]\nsees = ["status"]')
    with home.runner(plugin) as runner:
        runner.hook("on_session_end", turn_exit_reason="local_processing_error(private text)")
        runner.hook("on_session_end", turn_exit_reason="max_iterations_reached(4/4)")
    assert "local_processing_error" in runner.stderr and "private" not in runner.stderr
    assert "max_iterations_reached(4/4)" in runner.stderr
