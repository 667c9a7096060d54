"""The test data of Wakeshift's makers, where a copy lies beside the project. It is not ours to include."""

import json

from fixtures.mocks.wakeshift import Delivery, Hub
from tests.harness import ROOT
from tests.plugins.wakeshift_chat import Chats

VECTORS = ROOT.parent / "shared/data/wakeshift-vectors"

if VECTORS.is_dir():

    def test_framing_matches_after_the_preface(home, serve):
        chats = Chats(home, serve(Hub()))
        conversation = chats.connect()
        for case in json.loads((VECTORS / "framing.json").read_text()):
            chats.begin_turn()
            sent = [Delivery(each["event"], each.get("app", ""), each["delivery_id"]) for each in case["deliveries"]]
            for delivery in sent:
                conversation.enqueue(delivery)
            chats.wait_for_status(f"{len(sent)} waiting")
            chats.end_turn()
            text = chats.receive(*sent)
            assert text[text.index("<wakeshift_message") :] == case["want"].partition("\n")[2], case["name"]

    def test_each_published_schema_is_filled(home, serve):
        chats = Chats(home, serve(Hub()))
        key = {"session_key": chats.connect().session_key}
        full = json.loads((VECTORS / "wake-args.json").read_text())
        for schema in (full, full["compact"]["subscribing"]):
            assert chats.fill({}, schema=schema) == {**key, "harness": "hermes"}
        assert chats.fill({}, schema=full["compact"]["subscribes_nothing"]) == key
