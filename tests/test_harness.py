"""The harness itself, checked with an ordinary Python plugin, so that a failure here is never the product's."""

import json
import socket

from tests.harness import Reject, Stall, call

ASKS_ABOUT_TOUCH = """
    def guard(args, **_):
        if "touch" in args["command"]:
            return {"action": "approve", "message": "Touching needs a yes.", "rule_key": "asker"}

    def register(ctx):
        ctx.register_hook("pre_tool_call", guard)
        ctx.register_command("greet", lambda name: f"Hello, {name}!")
"""


def touch(name):
    return call("terminal", command=f"touch {name}")


def test_only_loopback_has_a_route(hermes_old):
    with open("/proc/net/route") as routes:
        assert routes.readlines()[1:] == []
    socket.create_connection(("127.0.0.1", hermes_old.model.port)).close()


def test_one_shot_chat_shows_what_the_model_and_the_user_saw(hermes, home):
    home.program("pip", "echo $((6 * 7))")
    turn = hermes.chat(call("terminal", command="pip"), "That is the answer.")
    assert json.loads(turn.result)["output"] == "42"
    assert "That is the answer." in turn.output


def test_interactive_chat_answers_approvals_and_interrupts(hermes, home):
    home.python_plugin("asker", ASKS_ABOUT_TOUCH)
    with hermes.interactive() as cli:
        turn = cli.begin(touch("allowed"), touch("denied"))
        assert "Touching needs a yes." in cli.answer("once")
        cli.answer("deny")
        assert "BLOCKED" in cli.finish(turn).results[1]
        assert [path.name for path in home.work.iterdir()] == ["allowed"]

        cli.send("/greet Ada")
        cli.expect("Hello, Ada!")

        cli.begin(Stall())
        cli.interrupt()
        for step, text in (Reject(400, "out of credit"), "out of credit"), ("Back again.", "Back again."):
            turn = cli.begin(step)
            cli.expect(text)  # the idle prompt can be drawn before a turn's last lines
            assert text in cli.finish(turn).output


def test_gateway_serves_the_api_and_telegram_across_a_restart(hermes, home):
    home.python_plugin("asker", ASKS_ABOUT_TOUCH)
    gateway = hermes.gateway(telegram=True)
    first = gateway.chat("Noted.")
    assert first.output == "Noted."

    turn = home.model.script(touch("allowed"), "Touched.")
    gateway.telegram.say(turn.prompt)
    assert "Touching needs a yes." in gateway.answer("once")
    gateway.telegram.wait_for_text("Touched.")
    assert (home.work / "allowed").exists()

    gateway.stop()
    gateway.start()
    assert first.prompt in str(gateway.chat().messages)
    assert gateway.telegram_chat("Still here.").output == "Still here."
