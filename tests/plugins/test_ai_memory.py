"""ai-memory through `hermes-wasm run`, against the server's mock."""

import json
import math
import re

import pytest

from fixtures.mocks.ai_memory import AiMemory, Event, Handoff
from tests.harness import Response, plugin, wait_until
from tests.plugins.stored_state import make_newer

TOKEN = "invented-token-for-the-wiki"
MIRROR = "hermes-memory/memory.md"


class Agent:
    """Calls the provider as Hermes does."""

    def __init__(self, runner, session_id, **context):
        self.runner = runner
        self.session_id = session_id
        self.memory("initialize", **{"platform": "cli", "agent_context": "primary", **context})

    def memory(self, method, **kwargs):
        return self.runner.result({"memory": method, "kwargs": {"session_id": self.session_id, **kwargs}})

    def recall(self, message):
        return self.memory("prefetch", query=message)["text"]

    def finish_turn(self, message):
        self.memory("sync_turn", user_content=message, assistant_content="SECRET REPLY", messages=["SECRET HISTORY"])

    def remember(self, action, content="", target="memory", **old):
        self.memory("on_memory_write", action=action, target=target, content=content, **old)

    def tool(self, name, **args):
        return json.loads(self.runner.tool(f"ai_memory_{name}", **args))

    def status(self):
        return self.runner.result({"cli": "ai-memory", "args": ["status"]})

    def end(self):
        self.memory("on_session_end", messages=["SECRET HISTORY"])
        assert self.runner.close() == 0


@pytest.fixture
def wiki(home, serve):
    wiki = serve(AiMemory(TOKEN))
    home.env |= {"AI_MEMORY_SERVER_URL": wiki.url, "AI_MEMORY_AUTH_TOKEN": TOKEN}
    return wiki


@pytest.fixture
def start(home, wiki):
    """Start a runner and a session in it. An installed plugin keeps its state from one to the next."""

    def start(session_id="one", settings=None, env=None, **context):
        installed = (home.path / "plugins/ai-memory").exists()
        runner = home.runner("ai-memory" if installed else plugin("ai-memory"), settings, env)
        return Agent(runner, session_id, **context)

    return start


def test_the_audit_says_where_messages_go(home, wiki):
    audit = home.cli("audit", plugin("ai-memory"), "--strict").stdout
    assert re.search(rf"It can send this to 127.0.0.1:{wiki.port}:\s+your messages", audit)
    assert "replies" not in audit and "history" not in audit


def test_recall_gives_plain_text_from_this_project_alone(start, wiki):
    wiki.put("release.md", "# Release\nShip on Friday.")
    wiki.put("other.md", "# Other\nShip never.", scope="acme/secret")
    message = 'When do we "ship" deploy()?'
    assert start().recall(message) == "Release (release.md): # Release\nShip on Friday."
    assert "Ship never." in start(settings={"search_scope": "Global"}).recall(message)


def test_a_project_that_does_not_exist_yet_recalls_nothing_quietly(start):
    agent = start()
    assert agent.recall("anything") == ""
    assert agent.tool("search", query="anything") == {"ok": True, "results": []}
    assert "failed" not in agent.runner.stderr


def test_the_next_turn_uses_the_background_search_though_the_server_now_hangs(start, wiki):
    wiki.put("release.md", "The release is on Friday.")
    agent = start()
    agent.memory("queue_prefetch", query="Plan the release")
    wait_until(lambda: "searched ahead" in agent.runner.stderr, "the background search")
    wiki.delay = math.inf
    assert "Friday" in agent.recall("Go on with that")


def test_hits_on_the_current_message_come_before_the_prepared_ones(start, wiki):
    wiki.put("release.md", "The release is on Friday.")
    wiki.put("database.md", "The database is SQLite.")
    agent = start()

    def both_are_recalled():
        searches = agent.runner.stderr.count("searched ahead")
        agent.memory("queue_prefetch", query="release")
        wait_until(lambda: agent.runner.stderr.count("searched ahead") > searches, "the background search")
        return "SQLite.\n\nrelease (release.md)" in agent.recall("database")

    # A loaded machine can miss the quick search's short wait.
    wait_until(both_are_recalled)


def test_only_the_users_messages_are_captured_and_the_end_comes_last(start, wiki, home):
    agent = start(cwd=str(home.work))
    agent.finish_turn("First")
    agent.memory("on_pre_compress", messages=["SECRET HISTORY"])
    agent.finish_turn("Zweite Frage: ü")
    agent.end()
    expected = [("user-prompt-submit", "First"), ("pre-compact", ""), ("user-prompt-submit", "Zweite Frage: ü")]
    assert wiki.events == [
        Event(name, "hermes/hermes-default", "one", str(home.work), prompt)
        for name, prompt in [*expected, ("session-end", "")]
    ]
    assert not [request for request in wiki.requests if b"SECRET" in request.body]


@pytest.mark.parametrize("outage", ["down", "hanging", "wrong token"])
def test_what_the_server_missed_is_sent_once_after_a_crash(home, start, wiki, outage):
    home.install(plugin("ai-memory"))
    if outage == "down":
        wiki.stop()
    wiki.delay = math.inf if outage == "hanging" else 0
    agent = start(env={"AI_MEMORY_AUTH_TOKEN": "a-stale-token"} if outage == "wrong token" else None)
    messages = [f"Message {number}" for number in range(40)]
    for message in messages:
        agent.finish_turn(message)
    agent.memory("on_session_switch", previous_session_id="one", reset=True)
    agent.memory("system_prompt_block")  # waits for the queue
    agent.runner.kill()
    assert not wiki.events

    wiki.stop()
    wiki.delay = 0
    wiki.start()
    restarted = start("two")
    wait_until(lambda: "waiting to be sent: 0" in restarted.status()["stdout"], "an empty outbox")
    assert wiki.prompts == messages


def test_a_turn_whose_answer_was_lost_is_stored_once(start, wiki):
    wiki.answers_to_lose = 1
    agent = start()
    agent.finish_turn("Once")
    wait_until(lambda: "kept for later" in agent.runner.stderr, "the failure")
    agent.end()
    assert len([request for request in wiki.requests if b"Once" in request.body]) == 2
    assert wiki.prompts == ["Once"]


def test_delivery_resumes_by_itself_where_a_busy_server_stopped(start, wiki):
    wiki.capacity = 0
    agent = start()
    for message in "ABC":
        agent.finish_turn(message)
    agent.remember("add", "Likes tea")
    wait_until(lambda: wiki.body(MIRROR), "the mirror, which waits for no event")
    wiki.capacity = 2
    agent.finish_turn("D")
    wait_until(lambda: wiki.prompts == ["A", "B"])
    wiki.capacity = None
    wait_until(lambda: wiki.prompts == ["A", "B", "C", "D"], "the retry")


def test_an_event_that_the_server_fails_on_holds_back_only_its_session(start, wiki):
    wiki.fails_on = lambda event: event.prompt == "Poison"
    first = start()
    first.finish_turn("Poison")
    first.finish_turn("After")
    second = Agent(first.runner, "two")
    second.finish_turn("Elsewhere")
    wait_until(lambda: wiki.prompts == ["Elsewhere"])

    wiki.fails_on = lambda _: False
    second.end()
    assert wiki.prompts == ["Elsewhere", "Poison", "After"]


def test_a_server_without_batches_gets_single_events(start, wiki):
    wiki.has_batches = False
    agent = start()
    agent.finish_turn("Hello")
    agent.end()
    assert [event.name for event in wiki.events] == ["user-prompt-submit", "session-end"]


def test_what_a_newer_version_stored_is_left_alone(home, start, wiki):
    home.install(plugin("ai-memory"))
    wiki.capacity = 0
    agent = start()
    agent.finish_turn("Kept")
    agent.end()
    make_newer(home, "ai-memory")

    wiki.capacity = None
    agent = start("two")
    wait_until(lambda: "update the plugin" in agent.runner.stderr, "the refusal")
    assert "waiting to be sent: 2" in agent.status()["stdout"]
    assert not wiki.events


def test_the_mirror_follows_every_edit_and_keeps_other_entries(start, wiki):
    wiki.put(MIRROR, "From last year\n")
    agent = start()
    agent.remember("add", "Likes tea")
    agent.remember("add", "Has two cats")
    agent.remember("add", "Lives in Porto")
    agent.remember("replace", "Likes coffee", fragment="tea")
    agent.remember("remove", previous="Has two cats")
    agent.remember("add", "Is called Ana", target="user")
    agent.end()
    assert wiki.body(MIRROR) == "From last year\n§\nLikes coffee\n§\nLives in Porto"
    assert wiki.body("hermes-memory/user.md") == "Is called Ana"
    assert wiki.pages["hermes/hermes-default", MIRROR].tags == ["hermes", "mirror"]


@pytest.mark.parametrize("answer", [Response(404, "Not Found"), Response(500), Response(200, "<html>")])
def test_a_mirror_page_that_cannot_be_read_is_not_overwritten(start, wiki, monkeypatch, answer):
    wiki.put(MIRROR, "Precious")
    agent = start()
    with monkeypatch.context() as patch:
        patch.setattr(wiki, "_read_page", lambda _: answer)
        agent.remember("add", "New")
        wait_until(lambda: "kept for later" in agent.runner.stderr, "the failure")
        assert wiki.body(MIRROR) == "Precious"
    agent.end()
    assert wiki.body(MIRROR) == "Precious\n§\nNew"


def test_two_hermes_processes_lose_no_mirror_entry(home, start, wiki):
    home.install(plugin("ai-memory"))
    wiki.delay = 0.02
    agents = [start("one"), start("two")]
    entries = [f"Fact {number}" for number in range(10)]
    for number, entry in enumerate(entries):
        agents[number % 2].remember("add", entry)
    for agent in agents:
        agent.memory("system_prompt_block")  # waits for the queue
    for agent in agents:
        agent.end()
    third = start("three")
    wait_until(lambda: "waiting to be sent: 0" in third.status()["stdout"], "an empty outbox")
    assert sorted(wiki.body(MIRROR).split("\n§\n")) == entries


def test_the_handoff_is_taken_once_and_lasts_until_a_fresh_start(start, wiki):
    wiki.handoffs = [Handoff("Older."), Handoff("Finish the parser.")]
    agent = start()
    introduction, handoff = agent.memory("system_prompt_block").split("\n\n")
    assert "long-term memory" in introduction
    assert handoff == "Previous session handoff:\nFinish the parser."

    agent.session_id = "compressed"
    agent.memory("on_session_switch", previous_session_id="one", reset=False)
    assert agent.memory("system_prompt_block").endswith(handoff)
    agent.session_id = "new"
    agent.memory("on_session_switch", previous_session_id="compressed", reset=True)
    assert agent.memory("system_prompt_block") == introduction
    assert len(wiki.requests_to("/handoff")) == 1


@pytest.mark.parametrize(
    ("context", "writes"),
    [
        ({"agent_context": "primary"}, True),
        ({"agent_context": "cron"}, False),
        ({"agent_context": "subagent"}, False),
        ({"platform": "cron"}, False),
    ],
)
def test_only_a_primary_session_writes_or_takes_the_handoff(start, wiki, context, writes):
    wiki.put("release.md", "The release is on Friday.")
    wiki.handoffs = [Handoff("Finish the parser.")]
    agent = start(**context)
    assert ("parser" in agent.memory("system_prompt_block")) == writes
    assert "Friday" in agent.recall("release")
    agent.finish_turn("Hello")
    agent.remember("add", "Likes tea")
    agent.memory("on_pre_compress")
    written = agent.runner.send({"tool": "ai_memory_write", "args": {"path": "a.md", "body": "A"}})
    agent.end()
    if writes:
        assert (wiki.prompts, wiki.body(MIRROR), wiki.body("a.md")) == (["Hello"], "Likes tea", "A")
    else:
        assert "cannot write" in json.dumps(written)
        assert {request.path for request in wiki.requests} == {"/admin/search"}


def test_the_three_tools_answer(start, wiki):
    agent = start()
    assert agent.tool("write", path="db.md", body="# DB\nUse SQLite.", tags=["x"]) == {"ok": True, "written": "db.md"}
    assert wiki.pages["hermes/hermes-default", "db.md"].tags == ["x"]

    [hit] = agent.tool("search", query="sqlite", max_results="many")["results"]
    assert (hit["path"], hit["title"], hit["snippet"], hit["rank"]) == ("db.md", "DB", "# DB\nUse SQLite.", -1)
    assert wiki.requests[-1].query["limit"] == "5"
    assert agent.tool("status")["counts"]["pages_latest"] == 1


def test_tool_errors_name_their_cause(start, wiki):
    wiki.personal_key = "aim_personal-key"
    root, guest = start(), start(env={"AI_MEMORY_AUTH_TOKEN": "", "AI_MEMORY_API_KEY": wiki.personal_key})
    for agent, tool, args, cause in [
        (root, "write", {"path": "../x.md", "body": ""}, "422: invalid path"),
        (root, "write", {"path": "x.md"}, "body is required"),
        (root, "write", {"path": "x.md", "body": "", "tags": "a"}, "tags must be a list"),
        (guest, "search", {"query": "x"}, "403: only root may use the admin API (check AI_MEMORY_AUTH_TOKEN)"),
    ]:
        assert cause in json.dumps(agent.runner.send({"tool": f"ai_memory_{tool}", "args": args}))
    assert not wiki.pages


def test_three_failures_pause_recall_until_the_server_answers_again(start, wiki):
    wiki.put("release.md", "The release is on Friday.")
    wiki.stop()
    agent = start()
    assert [agent.recall("release") for _ in range(3)] == [""] * 3
    wiki.start()
    assert agent.recall("release") == ""
    assert not wiki.requests

    agent.finish_turn("Hello")
    assert "Friday" in wait_until(lambda: agent.recall("release"), "the end of the pause")


def test_a_hanging_server_costs_a_turn_its_recall_and_nothing_more(start, wiki):
    wiki.delay = math.inf
    agent = start()
    assert agent.recall("release") == ""
    assert "recall failed: timed out" in agent.runner.stderr


def test_the_marker_picks_the_project_and_the_briefing(home, start, wiki):
    checkout, folder = home.user / "api", home.user / "api/src/deep"
    folder.mkdir(parents=True)
    home.execute("git", "init", "--quiet", checkout)
    home.execute("git", "-C", checkout, "remote", "add", "origin", "git@example.test:Acme/API.git")
    (checkout / ".ai-memory.toml").write_text(
        '\ufeffworkspace = "team"\r\n[briefing]\r\ninject_on_session_start = true\r\nmax_chars = 2000\r\n'
    )
    (folder / ".ai-memory.toml").write_text('[capture]\nignore_paths = ["*.pem"]\n')
    wiki.put("style.md", "# House style", scope="team/acme-api")
    assert "House style" in start(cwd=str(folder)).memory("system_prompt_block")
    assert wiki.requests[-1].query["briefing_budget"] == "2000"

    start(cwd=str(folder), env={"AI_MEMORY_PROJECT": "mine"}).tool("write", path="a.md", body="A")
    start(cwd=str(home.user), agent_identity="work").tool("write", path="b.md", body="B")
    assert (wiki.body("a.md", "team/mine"), wiki.body("b.md", "hermes/hermes-work")) == ("A", "B")


def test_the_python_plugins_file_keeps_working_and_variables_override_it(home, start, wiki):
    del home.env["AI_MEMORY_SERVER_URL"], home.env["AI_MEMORY_AUTH_TOKEN"]
    stored = {"server_url": wiki.url + "/", "auth_token": TOKEN, "workspace": "team", "project": "old", "unknown": 1}
    (home.path / "ai-memory.json").write_text("\ufeff" + json.dumps(stored))
    home.install(plugin("ai-memory"))
    start().tool("write", path="a.md", body="A")
    start(env={"AI_MEMORY_PROJECT": "new", "AI_MEMORY_WORKSPACE": ""}).tool("write", path="a.md", body="A")
    assert list(wiki.pages) == [("team/old", "a.md"), ("team/new", "a.md")]


def test_status_shows_a_split_between_the_shell_and_the_gateway_and_fails_with_the_server(home, start, wiki):
    home.install(plugin("ai-memory"))
    start(platform="telegram").end()
    agent = start("two", env={"AI_MEMORY_PROJECT": "stray"})
    status = agent.status()
    assert status["exit_code"] == 0
    assert status["stdout"].startswith("ai-memory server: reachable\n  version: 3.0.0\n  pages: 1\n")
    assert "here: hermes/stray\n  project of the last telegram session: hermes/hermes-default" in status["stdout"]

    wiki.stop()
    status = start("three").status()  # the other runner may not have noticed yet that its connection was cut
    assert status["exit_code"] == 1
    assert status["stdout"].startswith("ai-memory server: unreachable (could not connect")
