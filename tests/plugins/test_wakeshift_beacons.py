"""Which beacons connect a chat, and what the model is told."""

import json
import time

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fixtures.mocks.wakeshift import KEYS, REDEEM, STREAM, Hub, error
from fixtures.mocks.wakeshift_app import APP, BEACON_KEY
from tests.harness import Disconnect, Response, plugin, wait_until
from tests.plugins.wakeshift_chat import Chats

CONNECTED, FAILED = "Wakeshift: connected.", "Wakeshift: could not connect"


@pytest.fixture
def hub(serve):
    return serve(Hub())


@pytest.fixture
def chats(home, hub):
    chats = Chats(home, hub)
    chats.begin_turn()
    return chats


def test_a_beacon_is_redeemed_for_the_chat_and_its_stream_is_opened(chats, hub):
    assert chats.show(hub.beacon(APP, tool="watch", call="call-1")).startswith(CONNECTED)
    [redeem] = hub.requests_to(REDEEM)
    assert redeem.json() | {"ticket": ""} == {"ticket": "", "thread": "s1", "call": "call-1"}
    assert redeem.headers["X-Wakeshift-Connector"] == "wakeshift-hermes/2026.11.11.0749+hermes-wasm hermes"
    assert "Authorization" not in redeem.headers
    stream = hub.wait_for(lambda request: request.path == STREAM)
    assert stream.headers["Authorization"] == f"Bearer {hub.conversation().tokens[-1]}"


def test_bad_beacons_are_removed_and_connect_nothing(chats, hub, serve):
    stranger = serve(Hub())
    bad = {
        "forged": hub.beacon(APP, signer=Ed25519PrivateKey.generate()),
        "expired": hub.beacon(APP, exp=int(time.time()) - 2),
        "wrong chat": hub.beacon(APP, thread="s2"),
        "wrong call": hub.beacon(APP, call="call-2"),
        "wrong tool": hub.beacon(APP, tool="other"),
        "wrong issuer": stranger.beacon(APP),
        "redeemed elsewhere": hub.beacon(APP, redeem=stranger.url + REDEEM),
        "no beacon at all": "a.b.c",
    }
    assert {name: chats.show(beacon) for name, beacon in bad.items()} == dict.fromkeys(bad, "")
    nested = json.dumps({"result": {"_meta": {BEACON_KEY: hub.beacon(APP)}, "rows": 3}})
    assert json.loads(chats.rewrite(nested)) == {"result": {"rows": 3}}
    assert hub.requests_to(REDEEM) == stranger.requests == []
    assert chats.show(hub.beacon(APP, thread="s1")).startswith(CONNECTED)


def test_a_replayed_beacon_connects_no_other_chat(chats, hub):
    beacon = hub.beacon(APP)
    assert chats.show(beacon).startswith(CONNECTED)
    chats.begin_turn("s2")
    assert chats.show(beacon, "s2").startswith(FAILED)
    assert list(hub.conversations) == [("s1", APP)]


def test_other_results_are_left_alone(chats):
    assert chats.rewrite(json.dumps({"result": f"See {BEACON_KEY}.", "_meta": {"other": 1}})) is None


def test_a_clock_that_runs_ahead_does_not_refuse_fresh_beacons(chats, hub):
    hub.clock_offset = -3600
    assert chats.show(hub.beacon(APP, exp=int(time.time()) - 3700)) == ""
    assert chats.show(hub.beacon(APP)).startswith(CONNECTED)


def test_keys_are_fetched_once_and_unknown_ones_not_at_once_again(chats, hub):
    hub.fail(KEYS, Response(503))
    started = time.monotonic()
    assert chats.show(hub.beacon(APP)).startswith(CONNECTED)
    assert chats.show(hub.beacon(APP)).startswith(CONNECTED)
    assert len(hub.requests_to(KEYS)) == 2
    hub.keys["second"] = Ed25519PrivateKey.generate()
    assert wait_until(lambda: chats.show(hub.beacon(APP)), "the new key").startswith(CONNECTED)
    [_, _, refetch] = hub.requests_to(KEYS)
    assert refetch.time - started >= 9


def test_a_redeem_is_repeated_only_if_the_ticket_cannot_be_spent(chats, hub):
    def drop(_):
        raise Disconnect

    hub.faults[REDEEM] = drop
    assert chats.show(hub.beacon(APP)).startswith(FAILED)
    hub.fail(REDEEM, error(503, "unavailable"))
    assert chats.show(hub.beacon(APP)).startswith(FAILED)
    assert len(hub.requests_to(REDEEM)) == 2
    hub.fail(REDEEM, Response(502, "Bad gateway"))
    assert chats.show(hub.beacon(APP)).startswith(CONNECTED)


def test_refusals_get_their_own_notes(chats, hub, serve):
    stranger = serve(Hub())
    hub.fail(REDEEM, error(409, "conversation_taken"), Response.json({"url": f"{stranger.url}{STREAM}?link=a"}))
    assert "already has a connection" in chats.show(hub.beacon(APP))
    assert chats.show(hub.beacon(APP)).startswith(FAILED)
    hub.minimum_version = (2099,)
    assert '"This connector is too old."' in chats.show(hub.beacon(APP))
    assert hub.requests_to(STREAM) == stranger.requests == []


def test_a_call_outside_a_direct_chat_is_not_connected(chats, hub):
    assert "cannot start a turn here" in chats.show(hub.beacon(APP), session="never-had-a-turn")
    chats.runner.hook("pre_llm_call", session_id="many", platform="telegram", session_key="agent:main:telegram:group:7")
    assert "only direct chats" in chats.show(hub.beacon(APP), session="many")
    assert hub.requests_to(REDEEM) == []


def test_a_server_and_its_app_are_pinned_until_the_user_frees_them(chats, hub):
    assert chats.show(hub.beacon(APP)).startswith(CONNECTED)
    assert "/wakeshift unpin ci" in chats.show(hub.beacon("mail"))
    assert "/wakeshift unpin ci" in chats.show(hub.beacon(APP), tool="mcp__renamed__watch")
    assert len(hub.requests_to(REDEEM)) == 1
    assert "no longer pinned" in chats.runner.command("wakeshift", "unpin ci")
    assert chats.show(hub.beacon(APP), tool="mcp__renamed__watch").startswith(CONNECTED)


def test_issuers_may_be_several(home, hub, serve):
    second = serve(Hub())
    chats = Chats(home, hub, issuers=[hub.url, second.url + "/"])
    chats.begin_turn()
    assert [chats.show(each.beacon(APP))[: len(CONNECTED)] for each in (hub, second)] == [CONNECTED] * 2
    assert "session_key" not in chats.fill({}), "two servers know this app, so no key is the right one"


def test_arguments_are_filled_with_this_chats_key_for_this_app(chats, hub):
    assert chats.fill({"branch": "main", "harness": "other"}) == {"branch": "main", "harness": "hermes"}
    key = chats.connect().session_key
    for blank in ({}, {"session_key": " "}, {"session_key": 7}):
        assert chats.fill(blank) == {"session_key": key, "harness": "hermes"}
    assert chats.fill({"session_key": "given"})["session_key"] == "given"
    assert chats.fill({}, schema={"properties": {"session_key": {}}}) == {"session_key": key}
    assert chats.fill({}, schema={"properties": {"harness": {}}}) == {}
    chats.begin_turn("s2")
    assert chats.fill({}, session="s2") == chats.fill({}, tool="mcp__other__watch") == {"harness": "hermes"}


def test_the_audit_finds_nothing(home):
    assert "app.wakeshift.ai" in home.cli("audit", plugin("wakeshift")).stdout
