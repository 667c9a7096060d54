"""200 deliveries to a real gateway, while the stream, the runner and the gateway are killed at seeded random points."""

import os
import random
import time
from collections import Counter
from contextlib import suppress

from fixtures.mocks.wakeshift import Hub
from fixtures.mocks.wakeshift_app import HERMES_TOOL, App
from tests.harness import call, plugin, wait_until
from tests.plugins.wakeshift_chat import kill_runner

DELIVERIES = 200
KILLS = {"stream": 30, "runner": 20, "gateway": 10}
SESSIONS = ["one", "two", "three", "four"]
SEED = int(os.environ.get("SOAK_SEED", "1"))


def test_no_delivery_is_lost_or_repeated(hermes_new, home, model, serve):
    app = serve(App(serve(Hub())))
    home.install(plugin("wakeshift"), {"issuers": app.hub.url})
    home.configure({**app.config, "plugins.entries.wakeshift.allow_gateway_injection": True})
    gateway = hermes_new.gateway()
    for session in SESSIONS:
        assert "Wakeshift: connected." in gateway.chat(call(HERMES_TOOL), session=session).result

    chance = random.Random(SEED)
    victims = list(Counter(KILLS).elements())
    kills = dict(zip(chance.sample(range(DELIVERIES), len(victims)), victims, strict=True))
    sent = {}
    for number in range(DELIVERIES):
        conversation = app.hub.conversation(chance.choice(SESSIONS))
        if number in kills:
            # Start from calm, so that the kill meets this delivery on its way rather than in a queue.
            wait_until(lambda: all(delivery.acknowledged for _, delivery in sent.values()), "the backlog", 300)
        subject = f"Build {number:03} passed"
        sent[subject] = conversation.thread, conversation.publish(subject)
        time.sleep(0.001 * 1000 ** chance.random())  # the steps take from a millisecond to a second
        match kills.get(number):
            case "stream":
                conversation.cut()
            case "runner":
                kill_runner(gateway.process)
            case "gateway":
                gateway.kill()
                gateway.start()

    def unseen():
        seen = "\n".join(model.user_messages)
        return [subject for subject in sent if subject not in seen]

    wait_until(lambda: all(delivery.acknowledged for _, delivery in sent.values()), "every acknowledgement", 300)
    with suppress(TimeoutError):
        wait_until(lambda: not unseen())
    assert unseen() == []

    # The model sees a killed turn's message again with the next one, so repeats are counted in the transcripts.
    found = Counter()
    for session in SESSIONS:
        messages = gateway.api("GET", f"/api/sessions/{session}/messages")["data"]
        text = "\n".join(str(message["content"]) for message in messages if message["role"] == "user")
        found.update({(session, subject): text.count(subject) for subject in sent})
    assert +found == Counter((session, subject) for subject, (session, _) in sent.items())
