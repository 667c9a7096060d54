"""alans-way's component. Its rules have tests of their own in components/alans-way/tests/."""

import hashlib
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from tests.harness import call, plugin, wait_until
from tests.plugins.stored_state import make_newer, versioned_values

CHAT = "agent:main:telegram:dm:42"
ALLOWED = {"allow_gateway_injection": "true"}
HOUR = time.gmtime().tm_hour
ALL_BUT_AN_HOUR = {"active_start": (HOUR - 2) % 24, "active_end": (HOUR - 3) % 24}


def seed_python_plugin(home, hours_ago=3, nudges=0, **settings):
    """Write what the Python plugin 0.7 would have stored, and return the file."""
    folder = home.path / "plugin-data" / f"agent-plugin-alans-way-{hashlib.sha256(b'alans-way').hexdigest()[:8]}"
    folder.mkdir(parents=True)
    then = time.time() - hours_ago * 3600
    settings = {"timezone": "UTC", "base_minutes": 120, "paused_until": "", **ALL_BUT_AN_HOUR, **settings}
    idle = {"session_key": CHAT, "bound_ts": then - 1e5, "last_activity_ts": then, "nudges": nudges}
    (folder / "state.json").write_text(json.dumps({"idle": {**idle, "settings": settings}}))
    return folder / "state.json"


def seed_version_0_6(home, **policy):
    path = home.path / "companion/proactivity/proactivity.sqlite3"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE policy (singleton INTEGER PRIMARY KEY, settings TEXT, revision INTEGER)")
        database.execute("INSERT INTO policy VALUES (1, ?, 3)", [json.dumps({"session_key": CHAT, **policy})])
    return path


def operate(runner, *arguments):
    return json.loads(runner.result({"cli": "proactivity", "args": list(arguments)})["stdout"])


def injected(runner):
    return [json.loads(line[9:]) for line in runner.stderr.splitlines() if line.startswith("injected ")]


def start_timer(runner):
    runner.hook("pre_llm_call", session_id="elsewhere", platform="cli")


def settled_status(runner):
    def status():
        report = operate(runner)
        return report if report["last_result"] not in (None, "pending") else None

    return wait_until(status, "the timer's first round")


def minutes_until(report):
    return (datetime.fromisoformat(report["next_check_in"]).timestamp() - time.time()) / 60


def test_the_audit_is_clean_and_says_that_the_skill_acts_outside_the_sandbox(home):
    audit = " ".join(home.cli("audit", plugin("alans-way"), "--strict").stdout.split())
    assert "ask the agent to run commands outside the sandbox" in audit


def test_a_user_of_the_python_plugin_keeps_their_place_and_gets_the_check_in_that_is_due(home):
    stored = seed_python_plugin(home, hours_ago=5, nudges=1)
    before = stored.read_bytes()
    home.install(plugin("alans-way"))
    with home.runner("alans-way", ALLOWED) as runner:
        start_timer(runner)
        assert settled_status(runner)["last_result"] == "accepted"
        [message] = injected(runner)
        assert message["chat"] == CHAT
        assert "[Proactive check-in] This chat has been quiet for 5 hours" in message["text"]

        runner.hook("pre_llm_call", session_id="42", platform="telegram", user_message=message["text"])
        runner.hook("on_session_end", session_id="42", completed=True)
        report = operate(runner)
        assert report["nudges_since_reply"] == 2
        assert minutes_until(report) == pytest.approx(8 * 60, abs=3)

    with home.runner("alans-way", ALLOWED) as runner:
        start_timer(runner)
        assert operate(runner)["nudges_since_reply"] == 2
        runner.hook("pre_llm_call", session_id="42", platform="telegram", user_message="[Proactive check-in] typed")
        report = operate(runner)
        assert report["nudges_since_reply"] == 0
        assert minutes_until(report) == pytest.approx(2 * 60, abs=3)
    assert injected(runner) == []
    assert stored.read_bytes() == before


def test_with_injection_off_nothing_is_sent_and_the_status_names_the_setting(home):
    seed_python_plugin(home)
    home.install(plugin("alans-way"))
    with home.runner("alans-way") as runner:
        start_timer(runner)
        report = settled_status(runner)
    assert (report["last_result"], report["nudges_since_reply"]) == ("refused: allow_gateway_injection is off", 1)
    assert "allow_gateway_injection" in report["needs"][0]
    assert injected(runner) == []


def test_version_0_6_is_imported_once_it_can_be_read(home):
    damaged = seed_version_0_6(home)
    damaged.write_text("not a database, and long enough to have its header read" * 10)
    home.install(plugin("alans-way"))
    with home.runner("alans-way") as runner:
        report = operate(runner)
        assert not report["bound"]
        assert "not imported" in report["last_error"]

        damaged.unlink()
        seed_version_0_6(home, enabled=False, timezone="Asia/Tokyo", quiet_start=21, quiet_end=9)
        report = operate(runner)
    assert (report["bound"], report["paused"], report["last_error"]) == (True, True, None)
    assert report["settings"].items() >= {"timezone": "Asia/Tokyo", "active_start": 9, "active_end": 21}.items()


def test_a_chat_binds_itself_and_the_model_can_only_make_it_quieter(home):
    with home.runner(plugin("alans-way"), ALLOWED) as runner:
        runner.hook("pre_llm_call", session_id="g", platform="telegram", session_key="agent:main:telegram:group:9")
        assert "Only a direct chat" in runner.command("proactivity", "bind")

        runner.hook("pre_llm_call", session_id="42", platform="telegram")
        assert "until the timezone is known" in runner.command("proactivity", "bind")
        refusal = json.loads(runner.tool("proactivity", action="set", timezone="Europe/Paris"))
        assert refusal["ask_user_to_send"] == "/proactivity tz Europe/Paris"
        assert "Europe/Paris, next at" in runner.command("proactivity", "tz Europe/Paris")
        assert json.loads(runner.tool("proactivity", action="set", level="less"))["level"] == "less"
        assert not json.loads(runner.tool("proactivity", action="set", level="more"))["ok"]

        runner.hook("pre_llm_call", session_id="43", platform="telegram")
        assert json.loads(runner.tool("proactivity", action="status")) == {"ok": True, "bound": True}
        assert "another chat" in runner.command("proactivity", "unbind")


def test_the_operator_binds_by_key_and_hermess_zone_applies(home):
    with home.runner(plugin("alans-way"), env={"HERMES_TIMEZONE": "Asia/Tokyo"}) as runner:
        refused = runner.result({"cli": "proactivity", "args": ["bind", "--session-key", "agent:main:slack:dm:1"]})
        assert (refused["exit_code"], json.loads(refused["stdout"])["ok"]) == (1, False)
        report = operate(runner, "bind", f"--session-key={CHAT}")
        assert report["settings"]["timezone"] == "Asia/Tokyo"
        assert report["next_check_in"].endswith("+09:00")
        assert not operate(runner, "unbind")["bound"]


def test_it_takes_over_from_a_python_plugin_in_real_hermes(hermes_new, home):
    idle = {"session_key": CHAT, "bound_ts": 1.8e9, "nudges": 3, "settings": {"timezone": "Asia/Tokyo"}}
    home.python_plugin("alans-way", f"def register(ctx): ctx.state.set('idle', {idle!r})")
    hermes_new.python("from hermes_cli.plugins import discover_plugins; discover_plugins()")
    home.cli("install", plugin("alans-way"), "--yes", "--take-over")
    report = json.loads(hermes_new.cli("proactivity", "set", "--settings", '{"level": "less"}').stdout)
    assert (report["bound"], report["nudges_since_reply"], report["level"]) == (True, 3, "less")
    assert report["settings"]["timezone"] == "Asia/Tokyo"


def test_install_says_that_an_old_hermes_cannot_run_it(hermes_old, home):
    done = home.install(plugin("alans-way"))
    assert "needs Hermes 0.22 or later, and this is 0.19.0" in done.stdout
    turn = hermes_old.chat(call("skill_view", name="alans-way:workspace-setup"))
    assert "--repo-ref ce51733b66291e69f616db48ae8799c0de50db43" in turn.result


def test_what_a_newer_version_stored_is_refused_and_left_alone(home):
    home.install(plugin("alans-way"))
    with home.runner("alans-way") as runner:
        assert operate(runner, "set", "--timezone", "UTC")["ok"]
        newer = make_newer(home, "alans-way")
        assert "update the plugin" in operate(runner, "set", "--timezone", "Asia/Tokyo")["error"]
    assert versioned_values(home, "alans-way") == newer
