"""`hermes-wasm test`: what passes, what fails, and how it reads its files."""

import json

import pytest

from tests.harness import MockServer, Response

MANIFEST = """
format = 1
name = "puppet"
version = "0.1.0"
description = "Does as it is told."

[hooks.pre_tool_call]
tools = ["terminal"]
sees = ["tool-args"]
may = ["block"]

[hooks.pre_llm_call]
sees = ["user-message"]

[tools.act]
description = "Acts."

[state]

[settings.url]
type = "url"
default = "SERVER"

[secrets.BOUND]
optional = true

[secrets.READ]
read = true

[[network]]
url = { setting = "url" }
allow = ["GET /open/*"]
credential = { secrets = ["BOUND"], place = { kind = "header", name = "X-Key" } }
"""


def act(do, expect=None, **action):
    return {"tool": "act", "args": {"do": do, **action}, **(expect or {})}


def hook(name, action, **expect):
    cue = f"PUPPET {json.dumps(action)}"
    return {"hook": name, "kwargs": {"tool_name": "terminal", "args": {"c": cue}, "user_message": cue}, **expect}


@pytest.fixture
def server(serve):
    """What the manifest points at. No test's request may reach it."""
    return serve(MockServer(lambda request: Response(200, "real")))


@pytest.fixture
def check(home, server):
    plugin = home.pack("puppet", MANIFEST.replace("SERVER", server.url))

    def check(*files, env=None):
        names = [f"{number}.jsonl" for number in range(len(files))]
        for name, lines in zip(names, files, strict=True):
            text = lines if isinstance(lines, bytes) else "\n".join(map(json.dumps, lines)).encode()
            (home.work / name).write_bytes(text)
        done = home.cli("test", *names, "--plugin", plugin, check=False, env=env)
        return done.returncode, done.stdout + done.stderr

    return check


def test_a_mock_takes_the_servers_place_under_the_real_policy(check, server):
    status, output = check(
        [
            {"secrets": {"BOUND": "made-up-token"}},
            {"http": "GET *", "sent": {"headers": {"x-key": "made-up-token"}}, "body": "mocked made-up-token"},
            act("http", {"result": {"body": "mocked [*]"}}, url=f"{server.url}/open/a"),
            act("http", {"error": "*", "denied": "/closed"}, url=f"{server.url}/closed"),
        ],
        [{"settings": {"url": f"{server.url}/b"}}, act("http", {"error": "*"}, url=f"{server.url}/b/open/c")],
    )
    assert status == 1 and "ok 0.jsonl" in output, output
    assert f"FAILED 1.jsonl:2\n  no mock answers GET {server.url}/b/open/c" in output
    assert server.requests == []


def test_files_share_nothing_with_each_other_or_the_user(check, home):
    home.secrets(READ="from-the-home")
    lines = [
        act("get", {"result": "null"}, key="k"),
        act("set", key="k", value=1),
        act("get", {"result": "1"}, key="k"),
    ]
    unset = [act("secret", {"result": "null"}, name="READ")]
    given = [{"secrets": {"READ": "from-the-file"}}, act("secret", {"result": "*from-the-file*"}, name="READ")]
    status, output = check(lines, lines, unset, given, env={"READ": "from-the-environment"})
    assert status == 0 and "4 passed, 0 failed" in output, output


def test_each_way_to_fail_names_its_line_and_cause(check, server):
    url = f"{server.url}/open/a"
    block = {"result": {"action": "block"}}
    cases = [
        ([act("say", {"result": "1*3"}, value=124)], 'expected "1*3"\n       got "124"'),
        ([act("say", {"result": {"a": 2}}, value={"a": 1, "b": 2})], 'expected {"a":2}'),
        ([act("say", {"result": None}, value="x")], "expected null"),
        ([act("say", {"error": "x"}, value="x")], "expected an error"),
        ([act("fail", message="broke")], "got an error: broke"),
        ([act("fail", {"error": "other"}, message="broke")], "got an error: broke"),
        ([act("log", {"log": "other"}, message="this")], 'expected "other" in the log\n  warning puppet: this'),
        ([act("say", {"denied": "*"}, value="x")], "expected a denial"),
        ([act("all", steps=[{"do": "secret", "name": "BOUND"}])], "something was denied"),
        ([hook("pre_tool_call", {"do": "panic", "message": "oops"}, **block)], "oops"),
        ([hook("pre_llm_call", {"do": "fail", "message": "queued"})], "got an error: queued"),
        ([{"http": "GET *", "sent": {"body": "x"}}, act("http", url=url)], 'does not fit the "sent" of line 1'),
    ]
    unused = [{"http": f"GET {url}"}, act("say", value="x")]
    passing = [
        act("say", {"result": "1*3"}, value=123),
        act("say", {"result": {"a": 1.0}}, value={"a": 1, "b": 2}),
        act("fail", {"error": "broke"}, message="it broke badly"),
        act("log", {"log": "this"}, message="this"),
        hook("pre_tool_call", {"do": "say", "value": {"block": "No."}}, **block),
    ]
    status, output = check(*[lines for lines, _ in cases], unused, passing)
    *reports, last = output.split("FAILED ")[1:]
    for number, ((lines, cause), report) in enumerate(zip(cases, reports, strict=True)):
        assert report.startswith(f"{number}.jsonl:{len(lines)}\n") and cause in report
    assert last.startswith(f"{len(cases)}.jsonl:1\n  the plugin never made this request")
    assert status == 1 and f"1 passed, {len(cases) + 1} failed" in output


def test_a_file_from_windows_keeps_its_line_numbers(check):
    text = '\ufeff# A comment\r\n\r\n{"tool": "act",\r\n  // Another\r\n'
    text += ' "args": {"do": "say", "value": "#"}, "result": "*#*"}\r\n'
    assert check(text.encode())[0] == 0
    assert "FAILED 0.jsonl:7" in check((text + '\r\n{"tool": "none"}\r\n').encode())[1]


def test_a_wrong_file_is_refused_with_its_line(check):
    for text, message in [
        ('{"tool": "act"}\n\n{"tool": "act",}', "0.jsonl:3: it is not JSON"),
        ('{"tool": "act", "reslut": 1}', '0.jsonl:1: a tool line has no key "reslut"'),
        ('{"tool": "act", "error": true}', '0.jsonl:1: "error": invalid type'),
        ('{"tool": "act"}\n{"settings": {}}', "0.jsonl:2: settings and secrets hold for the whole file"),
        ('\n{"settings": {"url": 5}}\n{"tool": "act"}', "0.jsonl:2: "),
        ('{"secrets": {"OTHER": "x"}}\n{"tool": "act"}', "0.jsonl:1: the manifest has no secret named OTHER"),
        ('{"http": "/open/a"}', "must be a method and a URL"),
        ("# nothing yet", "has no call"),
    ]:
        status, output = check(text.encode())
        assert status == 1 and message in output, output
    assert "save it as UTF-8" in check('{"tool": "act"}'.encode("utf-16"))[1]
