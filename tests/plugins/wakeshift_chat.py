"""What the wakeshift plugin's tests share."""

import hashlib
import json
import time

from fixtures.mocks.wakeshift_app import ANSWER, APP, BEACON_KEY, PARAMETERS
from tests.harness import plugin, wait_until
from tests.harness.process import runners

TOOL = "mcp__ci__watch"
SCHEMA = {"name": TOOL, "parameters": PARAMETERS}


class Chats:
    """One `hermes-wasm run`. A chat is named by its session id."""

    def __init__(self, home, hub, allowed=True, installed=False, issuers=None):
        self.hub = hub
        settings = {"issuers": issuers or hub.url, "allow_gateway_injection": allowed}
        self.runner = home.runner("wakeshift" if installed else plugin("wakeshift"), settings)

    def begin_turn(self, session="s1", platform="api_server"):
        self.runner.hook("pre_llm_call", session_id=session, platform=platform)
        # The hook is queued, and resumes the chat's listeners whenever it runs. A command waits for it.
        self.runner.send({"command": "wakeshift", "args": ""})

    def end_turn(self, session="s1"):
        self.runner.hook("on_session_end", session_id=session, platform="api_server", completed=True)

    def show(self, beacon, session="s1", tool=TOOL):
        """Return `beacon` from a tool, and give the note that the model sees."""
        result = json.dumps({"result": ANSWER, "_meta": {BEACON_KEY: beacon}})
        seen = json.loads(self.rewrite(result, session, tool))
        assert list(seen) == ["result"] and seen["result"].startswith(ANSWER) and beacon not in seen["result"]
        return seen["result"].removeprefix(ANSWER).removeprefix("\n\n")

    def rewrite(self, result, session="s1", tool=TOOL):
        call = {"tool_name": tool, "session_id": session, "tool_call_id": "call-1"}
        return self.runner.hook("transform_tool_result", args={}, result=result, **call)

    def connect(self, session="s1"):
        """Play a turn that subscribes, and give the server's side of it."""
        self.begin_turn(session)
        assert self.show(self.hub.beacon(APP), session).startswith("Wakeshift: ")
        self.end_turn(session)
        return self.hub.conversations[session, APP]

    def fill(self, args, session="s1", tool=TOOL, schema=SCHEMA):
        """The arguments that the tool is called with."""
        answer = self.runner.hook("tool_request", tool_name=tool, args=args, session_id=session, tool_schema=schema)
        return answer["args"] if answer else args

    @property
    def injected(self):
        lines = self.runner.stderr.split("\n")[:-1]
        return [json.loads(line.removeprefix("injected ")) for line in lines if line.startswith("injected ")]

    def receive(self, *deliveries, session="s1"):
        """Wait until these are acknowledged, play the turn that they started, and give its text."""
        wait_until(lambda: all(delivery.acknowledged for delivery in deliveries), "the acknowledgement")
        self.begin_turn(session)
        self.end_turn(session)
        return self.injected[-1]["text"]

    def wait_for_status(self, text):
        """Wait until /wakeshift, sent in the latest chat, says `text`."""
        wait_until(lambda: text in self.runner.command("wakeshift"), f"the status {text!r}")


def leave_python_state(home, conversation, platform, delivered, server="ci"):
    """Write the files that the Python plugin keeps for a conversation."""

    def write(path, value):
        (home.path / "wakeshift" / path).parent.mkdir(parents=True, exist_ok=True)
        (home.path / "wakeshift" / path).write_text(json.dumps(value))

    def name(*parts):
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32] + ".json"

    link = {"session": conversation.thread, "platform": platform, "issuer": conversation.hub.url, "app": APP}
    link |= {"link": conversation.link, "session_key": conversation.session_key}
    write(f"links/{name(conversation.thread, conversation.hub.url, APP)}", link)
    write(
        f"started/{name(conversation.thread)}",
        {"busy_until": 0, "started": {delivered.id: time.time()}, "published": {}},
    )
    write("servers.json", {"servers": {server: APP}})


def kill_runner(hermes_process):
    """Kill the plugin's runner under a Hermes that a test started."""
    wait_until(lambda: runners(hermes_process, "wakeshift"), "a runner")[0].kill()
