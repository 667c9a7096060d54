"""signal-notify in real Hermes."""

import math
import re

import pytest

from fixtures.mocks.signal_cli import HOME_CHANNEL, SignalCli
from tests.harness import Reject, Stall, call, plugin, wait_until
from tests.harness.terminal import PROMPT


@pytest.fixture
def signal(home, serve):
    signal = serve(SignalCli())
    home.secrets(**signal.variables())
    home.install(plugin("signal-notify"))
    return signal


def without_session(message):
    return re.sub(r" \[cli …\w{8}\]", "", message)


def test_each_way_that_a_turn_stops_sends_its_text(hermes, home, signal):
    (home.work / "build").mkdir()
    with hermes.interactive() as cli:
        cli.chat("All  finished.")
        cli.chat(Reject(400, "out of credit"))
        cli.begin(Stall())
        cli.interrupt()

        turn = cli.begin(call("terminal", command="rm -rf build"), "Left alone.")
        signal.wait_for_text("🔐")
        cli.answer("deny")
        cli.finish(turn)

        question = {"question": "Which branch?", "choices": ["main", "next"]}
        turn = cli.begin(call("clarify", **(question if hermes.is_old else {"questions": [question]})), "On main.")
        signal.wait_for_text("❓")
        cli.expect("Which branch?")
        # The tool's preview can show those words before Hermes takes an answer.
        wait_until(lambda: cli.before_cursor == f"? {PROMPT} ", "the question's prompt")
        cli.type("\r")
        cli.finish(turn)

    finished, rejected, interrupted, approval, left_alone, asking, last = map(without_session, signal.messages)
    assert finished == "⏸ Hermes paused\nAll finished."
    assert re.fullmatch(r"❌ Hermes errored\n\w+ \(HTTP 400\): .*out of credit.*", rejected)
    assert re.fullmatch(r"⏹ Hermes stopped\ninterrupted\w*", interrupted)
    assert re.fullmatch(r"🔐 Hermes needs approval\n.*rm -rf build.*", approval)
    assert re.fullmatch(r"❓ Hermes is asking\n.*Which branch\?.*", asking)
    assert (left_alone, last) == ("⏸ Hermes paused\nLeft alone.", "⏸ Hermes paused\nOn main.")
    assert {text.recipient for text in signal.texts} == {HOME_CHANNEL}


def test_the_last_text_survives_exit_and_follows_the_python_plugins_settings(hermes, home, signal):
    settings = {"recipient": "+12025550142", "notify_on": "Paused, failed", "reply_chars": "5"}
    home.configure({"plugins.entries.signal-notify.settings": settings})
    signal.delay = 1
    hermes.chat("Goodbye for now.")
    [text] = signal.texts
    assert (text.recipient, without_session(text.message)) == ("+12025550142", "⏸ Hermes paused\nGood…")


def test_the_last_text_survives_an_exit_without_handlers(hermes_old, home, signal):
    hermes_old.cli("-z", home.model.script("Only this.").prompt)
    signal.wait_for_text("Only this.", timeout=20)


def test_turns_go_on_while_signal_cli_hangs(hermes_old, home, signal):
    signal.delay = math.inf
    gateway = hermes_old.gateway()
    assert gateway.chat("One.").output == "One."
    signal.wait_for()
    assert gateway.chat("Two.").output == "Two."
    assert "timed out" not in home.log()
    signal.stop()


def test_the_test_command_exits_with_the_outcome(hermes_old, signal):
    assert hermes_old.cli("signal-notify", "test", "Hello", "there").stdout == "Sent.\n"
    assert signal.messages == ["Hello there"]

    signal.failures[HOME_CHANNEL] = "IDENTITY_FAILURE"
    failed = hermes_old.cli("signal-notify", "test", check=False)
    assert failed.returncode == 1
    assert "safety number" in failed.stderr
