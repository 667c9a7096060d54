"""What `new` writes, from an empty folder to real Hermes, as docs/first-plugin.md tells it."""

import json
import shlex
import shutil

import pytest

from tests.authors.workshop import JS, SOURCES, examples
from tests.harness import BINARY, MockServer, Response, call

LANGUAGES = ["rust", "python", JS]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_new_project_passes_its_test_and_a_strict_audit(workshop, home, language):
    plugin = workshop.template(language)
    home.cli("audit", "--strict", plugin)
    home.execute("git", "init", "--quiet", plugin.parent)
    tracked = home.execute("git", "-C", plugin.parent, "ls-files", "--others", "--exclude-standard").stdout.split()
    assert SOURCES[language] in tracked
    assert not [path for path in tracked if path.startswith(".hermes-wasm") or path.endswith(".wasm")]


def test_new_projects_make_an_allowed_request_in_hermes_and_are_refused_another(workshop, home, hermes, serve):
    github = serve(MockServer(lambda request: Response.json({"stargazers_count": 7})))
    tools = []
    for language in ["rust", "python", *(["js"] if shutil.which("node") else [])]:
        plugin = workshop.template(language)
        home.install(plugin, {"api_url": github.url})
        tools.append(f"{plugin.stem.replace('-', '_')}_stars")

    turn = hermes.chat(*[call(tool, owner=owner, repo=tool) for tool in tools for owner in ("NousResearch", "else")])

    assert [json.loads(result) for result in turn.results[::2]] == [{"stars": 7}] * len(tools)
    assert all("error" in json.loads(result) for result in turn.results[1::2])
    assert [request.path for request in github.requests] == [f"/repos/NousResearch/{tool}" for tool in tools]
    denials = home.cli("log", "--denied").stdout
    assert all(f"/repos/else/{tool}" in denials for tool in tools)


@pytest.mark.parametrize("language", SOURCES)
def test_the_first_plugin_page_shows_what_new_writes(home, language):
    home.cli("new", "hello", "--lang", language)
    for path, fence in {SOURCES[language]: language, "manifest.toml": "toml", "tests/stars.jsonl": "jsonl"}.items():
        assert examples("first-plugin", fence) == [(home.work / "hello" / path).read_text()]


def test_the_first_plugin_page_has_the_commands_that_are_tested(workshop, home):
    start, by_hand = examples("first-plugin", "sh")
    assert [shlex.split(line)[:5] for line in start.splitlines()[:4]] == [
        ["hermes-wasm", "new", "hello", "--lang", "python"],
        ["cd", "hello"],
        ["hermes-wasm", "test"],
        ["hermes-wasm", "install", "hello.wasm"],
    ]
    (home.bin / "hermes-wasm").symlink_to(BINARY)
    (home.work / "hello.wasm").symlink_to(workshop.template("python"))
    done = home.execute("sh", "-c", by_hand)
    assert "Denied" in json.loads(done.stdout)["error"]
    assert 'allow = ["GET /repos/else/other"]' in done.stderr


@pytest.mark.parametrize(
    ("language", "error", "place"),
    [
        ("python", "KeyError: 'owner'", 'File "plugin.py", line 8, in stars\ninfo hello:     url = f"{ctx.get'),
        pytest.param("js", "Error: the server answered 500", "plugin.js:9:", marks=JS.marks),
    ],
    ids=["python", "js"],
)
def test_an_exception_is_shown_with_its_place(workshop, home, serve, language, error, place):
    github = serve(MockServer(lambda request: Response(500)))
    plugin = workshop.template(language)
    args = {} if language == "python" else {"owner": "NousResearch", "repo": "x"}
    line = json.dumps({"tool": f"{plugin.stem.replace('-', '_')}_stars", "args": args})
    done = home.cli("run", plugin, "--set", f"api_url={github.url}", input=line)
    assert json.loads(done.stdout) == {"error": f"line 1: {error}"}
    assert place in done.stderr
    assert "hermes_plugin" not in done.stderr and "entry.js" not in done.stderr
