"""ai-memory, and the bridge's memory provider, in real Hermes."""

import json
import math

import pytest

from fixtures.mocks.ai_memory import AiMemory, Handoff
from tests.harness import Terminal, call, plugin, wait_until
from tests.harness.process import runners

TOKEN = "invented-token-for-the-wiki"
MIRROR = "hermes-memory/memory.md"


@pytest.fixture
def wiki(home, serve):
    """The server, with the plugin installed and chosen."""
    wiki = serve(AiMemory(TOKEN))
    home.secrets(AI_MEMORY_AUTH_TOKEN=TOKEN)
    home.install(plugin("ai-memory"), {"server_url": wiki.url})
    home.configure({"memory.provider": "ai-memory"})
    return wiki


def remember(action, **arguments):
    return call("memory", action=action, target="memory", **arguments)


def test_a_turn_recalls_uses_the_tools_mirrors_and_is_captured(hermes, home, wiki):
    wiki.put("release.md", "# Release\nThe release is on Friday.")
    wiki.handoffs = [Handoff("Finish the parser.")]
    turn = hermes.chat(
        call("ai_memory_write", path="db.md", body="Use SQLite.", tags=["decision"]),
        call("ai_memory_search", query="sqlite"),
        call("ai_memory_status"),
        remember("add", content="Likes tea"),
        remember("add", content="Has two cats"),
        remember("replace" if hermes.is_old else "patch", old_text="Likes tea", content="Likes coffee"),
        "A PRIVATE REPLY",
        prompt="When is the release?",
    )
    assert "Release (release.md): # Release\nThe release is on Friday." in turn.user_message
    assert "Previous session handoff:\nFinish the parser." in turn.system_prompt
    written, found, status = map(json.loads, turn.results[:3])
    assert written == {"ok": True, "written": "db.md"}
    assert [hit["snippet"] for hit in found["results"]] == ["Use SQLite."]
    assert status["counts"]["pages_latest"] == 2
    assert wiki.body(MIRROR) == "Likes coffee\n§\nHas two cats"
    assert [(event.name, event.prompt, event.cwd) for event in wiki.events] == [
        ("user-prompt-submit", "When is the release?", str(home.work)),
        ("session-end", "", str(home.work)),
    ]
    assert not [request for request in wiki.requests if b"PRIVATE" in request.body]


def test_a_conversation_uses_background_recall_and_starts_afresh(hermes, home, wiki):
    (home.work / ".ai-memory.toml").write_text('workspace = "team"\nproject = "site"\n')
    wiki.put("release.md", "The release is on Friday.", scope="team/site")
    wiki.handoffs = [Handoff("Finish the parser.", "team/site")]
    home.configure({"approvals.destructive_slash_confirm": False, "plugins.enabled": [], "logging.level": "DEBUG"})
    with hermes.interactive() as cli:
        assert "parser" in cli.chat(prompt="Plan the release").system_prompt
        wiki.wait_for(lambda request: request.path == "/admin/search", count=2)
        wait_until(lambda: "searched ahead" in home.log(), "the background search")
        assert "Friday" in cli.chat(prompt="Carry on as agreed").user_message
        if not hermes.is_old:
            assert "ai-memory" in cli.screen.partition("Carry on as agreed")[2]

        cli.send("/new")
        wiki.wait_for(lambda request: b"session-end" in request.body)
        cli.wait_idle()
        assert "handoff" not in cli.chat(prompt="Something else").system_prompt

    first, second = wiki.events[0].session_id, wiki.events[-1].session_id
    assert first != second
    assert [(event.session_id, event.prompt or event.name) for event in wiki.events] == [
        (first, "Plan the release"),
        (first, "Carry on as agreed"),
        (first, "session-end"),
        (second, "Something else"),
        (second, "session-end"),
    ]
    assert {event.scope for event in wiki.events} == {"team/site"}


def test_no_turn_is_lost_while_the_server_is_down_or_hanging(hermes_old, wiki):
    wiki.stop()
    assert "One." in hermes_old.chat("One.", prompt="While down").output
    wiki.delay = math.inf
    wiki.start()
    assert "Two." in hermes_old.chat("Two.", prompt="While hanging").output
    wiki.stop()
    wiki.delay = 0
    wiki.start()
    hermes_old.chat(prompt="Back again")
    assert wiki.prompts == ["While down", "While hanging", "Back again"]


def test_a_turn_is_captured_though_hermes_exits_without_its_handlers(hermes_old, home, wiki):
    wiki.delay = 0.2
    hermes_old.cli("-z", home.model.script("Done.", prompt="Only this").prompt)
    wait_until(lambda: wiki.prompts == ["Only this"], "the capture", timeout=20)


def test_a_cron_job_recalls_but_writes_nothing_and_leaves_the_handoff(hermes_new, home, wiki):
    wiki.put("release.md", "The release is on Friday.")
    wiki.handoffs = [Handoff("Finish the parser.")]
    steps = call("ai_memory_write", path="a.md", body="A"), remember("add", content="Likes tea")
    turn = home.model.script(*steps, prompt="Check the release")
    created = hermes_new.cli("cron", "create", "every 1h", turn.prompt).stdout
    hermes_new.cli("cron", "run", created.partition("Created job:")[2].split()[0])
    assert "Friday" in turn.user_message
    assert "cannot write" in turn.results[0] and json.loads(turn.results[1])["success"]
    assert {request.path for request in wiki.requests} == {"/admin/search"}


def test_gateway_sessions_share_one_runner_and_outlive_it(hermes, home, wiki):
    gateway = hermes.gateway()
    gateway.chat(prompt="From Ana", session="ana")
    wait_until(lambda: wiki.prompts, "the first capture")  # sessions are not ordered against each other
    gateway.chat(prompt="From Bo", session="bo")
    wait_until(lambda: len(wiki.prompts) == 2, "both captures")
    [runner] = runners(gateway.process)
    runner.kill()
    wait_until(lambda: not runner.is_running(), "the runner's end")
    gateway.chat(prompt="Ana again", session="ana")
    wait_until(lambda: len(wiki.prompts) == 3, "the third capture")
    captured = [(event.session_id, event.prompt) for event in wiki.events if event.prompt]
    assert captured == [("ana", "From Ana"), ("bo", "From Bo"), ("ana", "Ana again")]


def test_the_setup_wizard_stores_only_what_was_typed(hermes, home, serve):
    wiki = serve(AiMemory(TOKEN))
    home.install(plugin("ai-memory"))
    wizard = Terminal(home, [hermes.executable, "memory", "setup"])
    wizard.expect("Built-in only")
    wizard.type("k\r")  # ours is the last before it
    for question, answer in [
        ("Project (", ""),
        ("Search this project", ""),
        ("The ai-memory server [http://127.0.0.1:49374]", wiki.url),
        ("Workspace (", "007"),
        ("An API key", ""),
        ("bearer token", TOKEN),
    ]:
        wizard.expect(question)
        wizard.type(answer + "\r")
    assert wizard.wait() == 0
    assert home.config["memory"]["provider"] == "ai-memory"
    assert home.config["plugins"]["entries"]["ai-memory"]["settings"] == {"server_url": wiki.url, "workspace": "007"}
    assert (home.path / ".env").read_text().split() == [f"AI_MEMORY_AUTH_TOKEN={TOKEN}"]
    assert "project here: 007/hermes-default" in hermes.cli("ai-memory", "status").stdout


@pytest.mark.parametrize("left_out", [{"plugins.enabled": []}, {"memory.provider": ""}], ids=["chosen", "enabled"])
def test_the_command_works_whether_chosen_or_enabled(hermes, home, wiki, left_out):
    home.configure(left_out)
    wiki.token = "another"
    refused = hermes.cli("ai-memory", "status", check=False)
    assert refused.returncode == 1
    assert refused.stdout.startswith("ai-memory server: unreachable (the server answered 401")


def test_the_other_subcommands_are_the_hosts(hermes_old, home, wiki):
    hermes_old.cli("ai-memory", "config-set", "project", "notes")
    shown = hermes_old.cli("ai-memory", "config").stdout
    assert "notes" in shown and wiki.url in shown and TOKEN not in shown

    refused = hermes_old.cli("ai-memory", "config-set", "auth_token", "typed-by-mistake", check=False)
    assert refused.returncode == 1
    assert "AI_MEMORY_AUTH_TOKEN" in refused.stderr and "typed-by-mistake" not in refused.stdout + refused.stderr

    home.configure({"plugins.enabled": []})
    hermes_old.cli("ai-memory", "link")
    assert home.config["plugins"]["enabled"] == ["ai-memory"]
    assert "up to date" in hermes_old.cli("ai-memory", "update").stdout


def test_a_sessions_end_never_overtakes_its_last_turn(hermes, wiki):
    hermes.python("""
        from plugins.memory import load_memory_provider

        for session, is_synced in [("finished", True), ("interrupted", False)]:
            provider = load_memory_provider("ai-memory")
            provider.initialize(session, platform="cli", agent_context="primary")
            provider.on_turn_start(1, "Last words")
            provider.on_session_end([])
            if is_synced:
                provider.sync_turn("Last words", "Bye.", session_id=session)
            provider.shutdown()
    """)
    for session, names in {"finished": ["user-prompt-submit", "session-end"], "interrupted": ["session-end"]}.items():
        assert [event.name for event in wiki.events if event.session_id == session] == names
