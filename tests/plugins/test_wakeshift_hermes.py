"""The plugin in real Hermes, with an MCP app and a Wakeshift server of our own."""

import pytest

from fixtures.mocks.wakeshift import KEYS, REDEEM, Hub
from fixtures.mocks.wakeshift_app import APP, HERMES_TOOL, App
from tests.harness import call, plugin, wait_until
from tests.plugins.wakeshift_chat import kill_runner, leave_python_state

ALLOW = "plugins.entries.wakeshift.allow_gateway_injection"
WATCH = call(HERMES_TOOL, branch="main")


@pytest.fixture
def app(hermes_new, home, serve):
    app = serve(App(serve(Hub())))
    # As for someone who comes from the Python plugin, whose setting is kept.
    home.python_plugin("wakeshift", "def register(ctx): pass")
    home.configure({**app.config, "plugins.entries.wakeshift.settings.issuers": app.hub.url})
    home.cli("install", plugin("wakeshift"), "--yes", "--take-over")
    return app


def wakes(model, conversation, subject, after):
    """Check that a message starts one turn, in the chat of the turn `after`, and is acknowledged."""
    turn = model.script(f"Noted: {subject}", prompt=subject)
    conversation.publish(subject)
    turn.wait()
    assert "<wakeshift_message" in turn.user_message and after.prompt in str(turn.messages)
    wait_until(lambda: conversation.deliveries[-1].acknowledged, "the acknowledgement")
    assert sum(subject in message for message in model.user_messages) == 1
    return turn


def saw_a_beacon(model, app):
    return any(beacon.encode() in request.body for beacon in app.beacons for request in model.requests)


def test_the_gateway_wakes_api_and_telegram_chats(hermes_new, app, home, model):
    gateway = hermes_new.gateway(telegram=True)
    bystander = gateway.chat("Nothing to do with builds.", session="other")
    subscribed = gateway.chat(WATCH)
    assert "Wakeshift: this chat is listening" in subscribed.result and ALLOW in subscribed.result
    work = app.hub.conversation("work")

    held = work.publish("Build 1 passed")
    wait_until(lambda: "messages wait until" in home.log(), "the plugin to hold the message")
    assert not held.acknowledged and "Build 1" not in str(model.user_messages)
    home.configure({ALLOW: True})
    wait_until(lambda: held.acknowledged and "Build 1" in str(model.user_messages), "the held message")
    assert bystander.prompt not in str(wakes(model, work, "Build 2 passed", after=subscribed).messages)

    # Parallel calls are redeemed one after the other, each naming the link before it.
    in_telegram = gateway.telegram_chat([WATCH, call(HERMES_TOOL, branch="next")], "Watching both.")
    assert ["Wakeshift: connected." in result for result in in_telegram.results] == [True, True]
    [telegram] = (each for each in app.hub.conversations.values() if each is not work)
    wakes(model, telegram, "Build 3 passed", after=in_telegram)
    gateway.telegram.wait_for_text("Noted: Build 3 passed")

    gateway.stop()
    inherited = app.hub.open("other", APP)
    leave_python_state(home, inherited, "api_server", delivered=inherited.publish("Build 0 passed"), server="my_ci")
    gateway.start()
    wakes(model, inherited, "Build 6 passed", after=bystander)
    wakes(model, work, "Build 4 passed", after=subscribed)
    wakes(model, telegram, "Build 5 passed", after=in_telegram)
    gateway.telegram.wait_for_text("Noted: Build 5 passed")

    assert "Wakeshift: connected." in gateway.chat(WATCH).result
    assert app.calls[-1] == {"branch": "main", "harness": "hermes", "session_key": work.session_key}
    assert sum("<wakeshift_message" in message for message in model.user_messages) == 6
    assert not saw_a_beacon(model, app)


def test_the_interactive_cli_is_woken(hermes_new, app, home, model):
    with hermes_new.interactive() as cli:
        subscribed = cli.chat(WATCH)
        assert ALLOW in subscribed.result and len(app.hub.requests_to(REDEEM)) == 1
        conversation = app.hub.conversation()
        held = conversation.publish("Build 1 passed")
        wait_until(lambda: "messages wait until" in home.log(), "the plugin to hold the message")
        cli.send("/wakeshift")
        cli.expect("listening, 1 waiting")
        assert not held.acknowledged

        turn = model.script("Noted the first.", prompt="Build 1 passed")
        home.configure({ALLOW: True})
        assert subscribed.prompt in str(cli.finish(turn).messages)
        cli.expect("Noted the first.")
        wait_until(lambda: held.acknowledged, "the acknowledgement")
        kill_runner(cli.process)
        cli.finish(wakes(model, conversation, "Build 2 passed", after=subscribed))
    assert sum("<wakeshift_message" in message for message in model.user_messages) == 2
    assert not saw_a_beacon(model, app)


def test_a_one_shot_chat_is_told_that_it_cannot_be_woken(hermes_new, app, home):
    home.configure({ALLOW: True})
    assert "cannot be woken" in hermes_new.chat(WATCH).result
    assert [request.path for request in app.hub.requests] == [KEYS, REDEEM]


def test_installing_on_an_older_hermes_says_so(hermes_old, home, serve):
    done = home.install(plugin("wakeshift"), {"issuers": serve(Hub()).url})
    assert "0.22" in (said := done.stdout + done.stderr) and hermes_old.version in said
