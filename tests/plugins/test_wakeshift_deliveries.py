"""From a delivery to one turn, whatever the stream does."""

import json

import pytest

from fixtures.mocks.wakeshift import ACK, MOST_ATTEMPTS, POLL, STREAM, Delivery, Hub, error
from fixtures.mocks.wakeshift_app import APP
from tests.harness import Response, plugin, wait_until
from tests.plugins.stored_state import make_newer
from tests.plugins.wakeshift_chat import Chats, leave_python_state


@pytest.fixture
def hub(serve):
    return serve(Hub())


@pytest.fixture
def chats(home, hub):
    return Chats(home, hub)


@pytest.fixture
def installed(home, hub):
    """Starts runners that share their state."""
    home.install(plugin("wakeshift"), {"issuers": hub.url})

    def start(**options):
        chats = Chats(home, hub, installed=True, **options)
        chats.begin_turn("unrelated")  # the first turn starts the tasks
        return chats

    return start


def listening(conversation):
    wait_until(lambda: conversation.listening, "a listener")
    return conversation


def subjects(text):
    elements = (line.partition(">")[2].partition("<")[0] for line in text.split("\n") if line.startswith("<wakeshift"))
    return [json.loads(element)["text"] for element in elements]


def test_a_delivery_starts_one_turn_in_its_own_chat(chats):
    first, second = chats.connect("s1"), chats.connect("s2")
    text = chats.receive(second.publish("Build 7 passed", data={"green": True}), session="s2")
    assert '<wakeshift_message from="app/builds" via="Wakeshift" app="builds" trust="external">' in text
    chats.receive(first.publish("Build 8 failed"))
    assert [(each["chat"][-2:], subjects(each["text"])) for each in chats.injected] == [
        ("s2", ["Build 7 passed"]),
        ("s1", ["Build 8 failed"]),
    ]


def test_what_arrives_during_a_turn_waits_and_shares_the_next(chats):
    conversation = chats.connect()
    earlier = conversation.publish("earlier")
    chats.receive(earlier)
    chats.begin_turn()
    waiting = []
    for subject, emit in [("one", "a"), ("two", "b"), ("one again", "a")]:
        waiting.append(conversation.publish(subject, attrs={"$emit": emit}))
        chats.wait_for_status(f"{len(waiting)} waiting")
    repeats = [conversation.enqueue(Delivery(earlier.event, APP, id)) for id in (earlier.id, "another-subscription")]
    wait_until(lambda: all(repeat.acknowledged for repeat in repeats), "the repeats to be acknowledged")
    assert len(chats.injected) == 1 and not any(delivery.acknowledged for delivery in waiting)
    chats.end_turn()
    assert subjects(chats.receive(*waiting)) == ["one", "two"]
    assert len(chats.injected) == 2


def test_a_messaging_chat_keeps_its_link_when_it_gets_a_new_session(chats, hub):
    telegram = {"platform": "telegram", "session_key": "agent:main:telegram:dm:42"}
    chats.runner.hook("pre_llm_call", session_id="s1", **telegram)
    chats.show(hub.beacon(APP))
    chats.runner.hook("pre_llm_call", session_id="s2", **telegram)
    assert chats.fill({}, session="s2")["session_key"] == hub.conversation("s1").session_key
    assert chats.show(hub.beacon(APP, thread="s1"), session="s2").startswith("Wakeshift: connected.")
    chats.end_turn("s2")
    chats.receive(hub.conversation("s1").publish("still yours"))
    assert [each["chat"] for each in chats.injected] == [telegram["session_key"]]


def test_a_rotated_link_is_used_from_then_on_and_after_a_restart(installed, hub):
    chats = installed()
    conversation = listening(chats.connect())
    conversation.rotate()
    conversation.expired.add(conversation.tokens[0])
    chats.receive(conversation.publish("before"))
    chats.runner.kill()
    conversation.expired.add(conversation.tokens[1])  # as after a night's sleep: it renews once
    assert subjects(installed().receive(conversation.publish("after"))) == ["after"]
    assert len(conversation.tokens) == 3


def test_held_messages_outlive_their_attempts_and_a_restart(installed, hub):
    chats = installed(allowed=False)
    chats.begin_turn()
    assert "allow_gateway_injection true" in chats.show(hub.beacon(APP))
    chats.end_turn()
    delivery = hub.conversation().publish("held")
    chats.wait_for_status("1 waiting")
    chats.runner.kill()
    assert chats.injected == [] and not delivery.acknowledged
    delivery.attempts = MOST_ATTEMPTS
    assert subjects(installed().receive(delivery)) == ["held"]


def test_a_lost_acknowledgement_repeats_no_turn(installed, hub):
    chats = installed()
    hub.faults[ACK] = lambda _: error(500, "internal")
    delivery = chats.connect().publish("once")
    hub.wait_for(lambda request: request.path == ACK, count=2)
    chats.runner.kill()
    del hub.faults[ACK]
    again = installed()
    wait_until(lambda: delivery.acknowledged)
    assert (len(chats.injected), again.injected) == (1, [])


def test_an_expired_token_on_an_acknowledgement_keeps_the_link(chats, hub):
    conversation = listening(chats.connect())
    conversation.expired.add(conversation.tokens[0])
    delivery = conversation.publish("slept on")
    hub.wait_for(lambda request: request.path == ACK)
    conversation.cut()
    chats.receive(delivery)
    assert len(chats.injected) == 1


def test_one_refused_id_does_not_hold_up_the_others(chats, hub):
    conversation = chats.connect()
    chats.begin_turn()
    first, refused, last = (conversation.publish(subject) for subject in "abc")
    hub.faults[ACK] = lambda request: error(400, "bad_request") if refused.id.encode() in request.body else None
    chats.wait_for_status("3 waiting")
    chats.end_turn()
    assert subjects(chats.receive(first, last)) == ["a", "b", "c"]


@pytest.mark.parametrize("answer", [Response(403, "No streams here"), Response(406), Response(200, "<html>")])
def test_polls_stand_in_for_a_stream_that_does_not_get_through(chats, hub, answer):
    hub.faults[STREAM] = lambda _: answer
    conversation = chats.connect()
    chats.receive(conversation.publish("first"))
    hub.wait_for(lambda request: request.query.get("wait") == "25000ms", count=1 + (answer.status != 403))
    listening(conversation).rotate()
    assert subjects(chats.receive(conversation.publish("second"))) == ["second"]
    assert conversation.tokens[-1] in hub.requests_to(ACK)[-1].headers["Authorization"]
    assert len(hub.requests_to(STREAM)) == 1


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(chats, hub):
    hub.fail(STREAM, error(503, "at_capacity", **{"Retry-After": "2"}))
    chats.receive(chats.connect().publish("later"))
    refused, accepted = hub.requests_to(STREAM)
    assert accepted.time - refused.time >= 2


def test_a_last_message_is_delivered_and_the_chat_can_subscribe_again(chats, hub):
    conversation = listening(chats.connect())
    chats.begin_turn()
    delivery = conversation.publish("the only one")
    conversation.close("once")
    chats.wait_for_status("ended, 1 waiting")
    chats.end_turn()
    assert subjects(chats.receive(delivery)) == ["the only one"]
    assert len(hub.requests_to(STREAM)) == 1
    assert subjects(chats.receive(chats.connect().publish("anew"))) == ["anew"]


def test_a_revoked_link_ends(chats, hub):
    conversation = listening(chats.connect())
    conversation.revoked.update(conversation.tokens)
    conversation.cut()
    chats.wait_for_status("ended")
    assert [request.query["wait"] for request in hub.requests_to(POLL)] == ["0ms"]


@pytest.mark.parametrize("reason", ["replaced", "update_required"])
def test_a_listener_that_is_told_to_stop_waits_for_the_chats_next_turn(chats, hub, reason):
    conversation = listening(chats.connect())
    chats.receive(conversation.publish("first"))
    conversation.close(reason)
    delivery = conversation.publish("second") if reason == "replaced" else None
    chats.wait_for_status("paused")
    assert len(hub.requests_to(STREAM)) == 1
    chats.begin_turn()
    chats.end_turn()
    assert subjects(chats.receive(delivery or conversation.publish("second"))) == ["second"]


def test_an_issuer_that_is_no_longer_trusted_hears_nothing_more(installed, hub, serve):
    chats = installed()
    listening(chats.connect())
    chats.runner.kill()
    before = len(hub.requests)
    again = installed(issuers=serve(Hub()).url)
    wait_until(lambda: "stopped listening" in again.runner.stderr)
    assert len(hub.requests) == before


@pytest.mark.parametrize("platform", ["api_server", "cli"])
def test_the_python_plugins_links_pins_and_history_carry_over(installed, home, hub, platform):
    conversation = hub.open("s1", APP)
    old, new = conversation.publish("old"), conversation.publish("new")
    leave_python_state(home, conversation, platform, delivered=old)
    chats = installed()
    if platform == "cli":
        chats.begin_turn(platform="cli")
        chats.end_turn()
    wait_until(lambda: old.acknowledged and new.acknowledged)
    assert [subjects(each["text"]) for each in chats.injected] == [["new"]]
    chats.begin_turn(platform=platform)
    assert chats.fill({})["session_key"] == conversation.session_key
    assert "pinned" in chats.show(hub.beacon("mail"))

    conversation.rotate()
    hub.wait_for(lambda request: conversation.tokens[1] in request.headers.get("Authorization", ""))
    listening(conversation)  # served after the kill, that request would displace the next runner's
    conversation.revoked.add(conversation.tokens[0])
    chats.runner.kill()
    again = installed()
    again.begin_turn(platform=platform)
    again.end_turn()
    assert subjects(again.receive(conversation.publish("newer"))) == ["newer"], "the old link is taken only once"


def test_the_python_plugins_damaged_pins_refuse_beacons_until_they_are_mended(installed, home, hub):
    pins = home.path / "wakeshift" / "servers.json"
    pins.parent.mkdir()
    pins.write_text('{"servers": ')
    chats = installed()
    chats.begin_turn()
    assert "mend or delete wakeshift/servers.json" in chats.show(hub.beacon(APP))
    pins.unlink()
    assert chats.show(hub.beacon(APP)).startswith("Wakeshift: connected.")


def test_data_of_a_newer_version_is_refused(installed, home, hub):
    with installed().runner as first:
        first.command("wakeshift")
    make_newer(home, "wakeshift")
    assert "from a newer version" in installed().show(hub.beacon(APP))
    assert hub.requests == []
