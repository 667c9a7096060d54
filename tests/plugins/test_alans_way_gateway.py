"""alans-way in a real gateway. The shortest wait is a minute, and this spends it once."""

import json
import time
from datetime import datetime

from fixtures.mocks.signal_cli import SignalCli
from tests.harness import Stall, call, plugin, wait_until

CHECK_IN = "[Proactive check-in]"


def test_it_checks_in_once_backs_off_and_starts_over_after_a_reply(hermes_new, home, model, serve):
    signal = serve(SignalCli())
    home.secrets(**signal.variables())
    home.install(plugin("signal-notify"), {"notify_on": "question"})
    home.install(plugin("alans-way"))
    home.configure({"plugins.entries.alans-way.allow_gateway_injection": True, "timezone": "Asia/Tokyo"})
    gateway = hermes_new.gateway(api=False, telegram=True)
    telegram = gateway.telegram

    def command(line, answer, chat=42):
        before = len(telegram.sent)
        telegram.say(line, chat)
        return telegram.wait_for_text(answer, chat, after=before).text

    def status():
        # Without Hermes's start-up time, and from a third process.
        [answer] = home.run("alans-way", [{"cli": "proactivity", "args": []}], env={"HERMES_TIMEZONE": "Asia/Tokyo"})
        return json.loads(answer["result"]["stdout"])

    def seconds_until(report):
        return datetime.fromisoformat(report["next_check_in"]).timestamp() - time.time()

    gateway.telegram_chat("Hello.", prompt="Remember the garden.")
    assert "8:00-22:00 Asia/Tokyo, next at" in command("/proactivity bind", "Done.")
    command("/proactivity hours all", "all day")
    command("/proactivity more", "another chat", chat=43)

    # An interrupted turn has no reply, and must not leave the chat busy.
    stalled = model.script(Stall())
    telegram.say(stalled.prompt)
    stalled.wait()
    telegram.say("/stop")

    # What the model starts in a check-in is no reply from the user, and it cannot shorten its own wait.
    check_in = model.script(
        call("proactivity", action="set", timezone="UTC"),
        call("terminal", command="sleep 1; echo watered", background=True, notify_on_complete=True),
        "How is the garden?",
        prompt=CHECK_IN,
    )
    job_done = model.script("The job is done.", prompt="watered")
    hermes_new.cli("proactivity", "set", "--settings", '{"base_minutes": 1}')
    check_in.wait(150)
    telegram.wait_for_text("How is the garden?")
    assert "alans-way" in check_in.user_message
    assert "Remember the garden." in json.dumps(check_in.messages)
    assert json.loads(check_in.results[0])["ask_user_to_send"] == "/proactivity tz UTC"
    job_done.wait()
    telegram.wait_for_text("The job is done.")

    assert "2 hours" in command("/proactivity normal", "Done.")
    wait_until(lambda: status()["last_result"] != "pending", "the timer to note the outcome")
    report = status()
    assert (report["nudges_since_reply"], report["last_result"]) == (1, "accepted")
    assert 3.9 * 3600 < seconds_until(report) <= 4 * 3600

    questions = [{"question": "Roses or beans?", "choices": ["roses", "beans"]}]
    reply = model.script(call("clarify", questions=questions), "Beans it is.")
    telegram.say(reply.prompt)
    assert "Roses or beans?" in signal.wait_for_text("Hermes is asking [telegram").message
    question = wait_until(lambda: next((sent for sent in telegram.sent if sent.buttons), None), "the question")
    telegram.press(question, "2")
    telegram.wait_for_text("Beans it is.")
    # The hooks are queued in the gateway's runner, which a third process does not wait for.
    wait_until(lambda: status()["nudges_since_reply"] == 0, "the reply to be noted")
    report = status()
    assert report["nudges_since_reply"] == 0
    assert 1.9 * 3600 < seconds_until(report) <= 2 * 3600

    gateway.stop()
    assert sum(CHECK_IN in message for message in model.user_messages) == 1
    assert not any("garden" in sent.text for sent in telegram.sent if sent.chat != 42)
