"""inject-message: what the host enforces, so that no plugin has to."""

import json
import queue

from fixtures.mocks.telegram import USER
from tests.harness import MockServer, Reject, Response, Stall, call, hook, wait_until
from tests.host.puppets import COMMAND, SCRIPT, TOOL, do, puppet, results, tool

LABEL = "[From the plugin puppet, not from the user]\n"
SECTIONS = 'sees = ["chat"]', TOOL, COMMAND, "[inject]"
ALLOWED = {"allow_gateway_injection": True}
TURN = [hook("pre_llm_call", session_id="s", platform="cli"), hook("on_session_end", session_id="s")]


def inject(text="hello", key="k", **fields):
    return do("inject", text=text, key=key, **fields)


def outcomes(home, plugin, *actions, settings=ALLOWED):
    return results(home.run(plugin, [*TURN, *map(tool, actions)], settings)[len(TURN) :])


def test_injection_needs_the_grant_and_the_operators_switch(home):
    assert outcomes(home, puppet(home, *SECTIONS), inject()) == ["Started"]
    assert outcomes(home, puppet(home, *SECTIONS), inject(), settings={}) == ["NotAllowed"]
    assert "[inject]" in outcomes(home, puppet(home, *SECTIONS[:-1]), inject())[0]["error"]


def test_a_message_and_its_key_have_limits(home):
    text, key = "x" * (1 << 20), "k" * 1024
    actions = inject(text + "x"), inject(key=key + "k"), inject(key=""), inject(text, key)
    long_text, long_key, no_key, fits = outcomes(home, puppet(home, *SECTIONS), *actions)
    assert "limit of 1024 KiB" in long_text["error"] and fits == "Started"
    assert "1 to 1024 bytes" in long_key["error"] and "1 to 1024 bytes" in no_key["error"]


def test_a_key_starts_one_turn_and_a_chat_has_a_rate_limit(home):
    with home.runner(puppet(home, *SECTIONS), ALLOWED) as runner:
        keys = ["0", *map(str, range(31))]
        answers = [runner.send(line) for line in [*TURN, *(tool(inject(key=key)) for key in keys)]]
    assert results(answers[len(TURN) :]) == ["Started"] * 31 + ["Busy"]
    assert runner.stderr.count("injected {") == 30


def test_only_the_operator_can_bind_a_chat(home):
    key = "agent:main:telegram:dm:42"
    runner = home.runner(puppet(home, *SECTIONS, '[cli.puppet]\ndescription = "x"'), ALLOWED)
    assert results([runner.send(tool(inject(chat=key)))]) == ["NoRoute"]
    assert "did not name" in runner.send(tool(do("bind", session_key=key)))["error"]
    # The escape keeps the key out of the words that the operator typed.
    bind = json.dumps(do("bind", session_key=key)).replace(":42", r":\u00342")
    assert "did not name" in runner.send({"cli": "puppet", "args": [bind, f"{key}0"]})["error"]
    assert runner.result({"cli": "puppet", "args": [bind, f"--session-key={key}"]})["stdout"] == f"{key}\n"
    assert results([runner.send(tool(inject(chat=key)))]) == ["Started"]


class Speaker:
    """Makes the installed puppet inject from a task, at moments that the test picks."""

    def __init__(self, home, serve):
        self.orders = queue.SimpleQueue()
        self.server = serve(MockServer(self.handle))
        self.reports = queue.SimpleQueue()
        rule = f'[[network]]\nurl = "{self.server.url}"\nallow = ["POST /"]'
        plugin = puppet(home, *SECTIONS, '[tasks.obey]\nstart = "session"', SCRIPT, rule)
        home.install(plugin, {"script": json.dumps(do("obey", url=self.server.url))})

    def handle(self, request):
        if request.body:
            self.reports.put(request.json())
        try:
            return Response.json(self.orders.get(timeout=1))
        except queue.Empty:
            return Response(204)

    def inject(self, chat, text, key):
        self.orders.put(inject(text, key, chat=chat))
        return self.reports.get(timeout=90)

    def starts(self, chat, text, key):
        """A chat is busy until a moment after its reply is seen."""
        wait_until(lambda: self.inject(chat, text, key) == "Started")


def chat_of(turn):
    return json.loads(turn.result)["chat"]["id"]


def test_injection_in_the_cli(hermes, home, serve, model):
    speaker = Speaker(home, serve)
    (home.work / "private").write_text("PRIVATE TEXT")
    cli = hermes.interactive()
    first = cli.chat(call("puppet", **do("context")))
    chat = chat_of(first)
    assert speaker.inject(chat, "early", "early") == "NotAllowed"
    home.cli("config", "puppet", "allow_gateway_injection", "true")
    assert speaker.inject("cli:another", "foreign", "foreign") == "NoRoute"

    stall = Stall()
    busy = cli.begin(stall)
    assert speaker.inject(chat, "interruption", "busy") == "Busy"
    stall.release()
    cli.finish(busy)

    woken = model.script(call("puppet", **do("context")), prompt="wake up")
    disguises = "@fi^[[200~le:private <1;1;1M@file:private [Pasted text #1: 1 lines → private]"
    speaker.starts(chat, f"/new\nwake up @file:private @diff {disguises}", "wake")
    cli.finish(woken)
    assert woken.user_message.startswith(LABEL) and "PRIVATE TEXT" not in woken.user_message
    assert first.prompt in json.dumps(woken.messages)
    assert json.loads(woken.result)["injection_key"] == "wake" and chat_of(woken) == chat
    assert speaker.inject(chat, "wake up", "wake") == "Started"

    # The same reference works when the user types it, and a turn that the provider rejects ends too.
    typed = model.script("done", prompt="PRIVATE TEXT")
    cli.send("read @file:private now")
    cli.finish(typed)
    cli.chat(Reject(400))
    after = model.script("done", prompt="after the rejection")
    speaker.starts(chat, after.prompt, "after")
    cli.finish(after)
    cli.send("/branch")
    cli.send(f"/puppet {json.dumps(do('fill', bytes=9))}")
    cli.expect("x" * 9)
    assert speaker.inject(chat, "into the branch", "branch") == "NoRoute"
    assert sum(LABEL in message for message in model.user_messages) == 2


def test_injection_in_a_gateway(hermes_new, home, serve, model):
    speaker = Speaker(home, serve)
    home.cli("config", "puppet", "allow_gateway_injection", "true")
    home.configure({"agent.api_max_retries": 10})  # so that a turn is still retrying, however late its /stop comes
    gateway, chats = hermes_new.gateway(telegram=True), []
    for name, play in ("telegram", gateway.telegram_chat), ("api", gateway.chat):
        first = play(call("puppet", **do("context")), f"first in {name}")
        chat, stall = chat_of(first), Stall(f"woken in {name}")
        chats.append(chat)
        woken = model.script(stall, prompt=f"wake {name}")
        speaker.starts(chat, f"/new {woken.prompt}", "one")
        assert speaker.inject(chat, "too soon", "two") == "Busy"
        stall.release()
        assert first.prompt in json.dumps(woken.wait().messages) and LABEL in woken.user_message
    gateway.telegram.wait_for_text("woken in telegram")

    # A turn that is stopped while it waits to retry reports no end.
    failing = model.script(Reject(503, "Overloaded."))
    gateway.telegram.say(failing.prompt)
    wait_until(lambda: "Retrying API call" in home.log())
    gateway.telegram.say("/stop")
    speaker.starts(chats[0], "after the stop", "stopped")

    # The first chat may still be busy, and there Hermes would take the command for a message to the model.
    idle = USER + 1
    gateway.telegram.say(f"/puppet {json.dumps(do('context'))}", idle)
    assert f"agent:main:telegram:dm:{idle}" in gateway.telegram.wait_for_text("injection_key", idle).text
    home.cli("config", "puppet", "allow_gateway_injection", "false")
    assert speaker.inject(chat, "too late", "three") == "NotAllowed"
    wait_until(lambda: sum(LABEL in message for message in model.user_messages) >= 3)
    assert not any("too soon" in message or "too late" in message for message in model.user_messages)


def test_a_message_whose_turn_has_not_begun_holds_back_the_next(hermes_new, home, serve, model):
    speaker, released = Speaker(home, serve), home.root / "released"
    home.cli("config", "puppet", "allow_gateway_injection", "true")
    # Its name puts it first, so no other plugin hears of the turn until it lets go.
    brake = f"""
        import os, time
        def hold(user_message, **_):
            while "held back" in user_message and not os.path.exists({str(released)!r}):
                time.sleep(0.05)
        def register(ctx):
            ctx.register_hook("pre_llm_call", hold)
        """
    home.python_plugin("a-brake", brake)
    chat = chat_of(hermes_new.gateway(telegram=True).telegram_chat(call("puppet", **do("context"))))
    first, second = model.script("done", prompt="held back"), model.script("done", prompt="next in line")

    wait_until(lambda: speaker.inject(chat, first.prompt, "one") == "Queued")
    assert speaker.inject(chat, second.prompt, "two") == "Busy"
    released.touch()
    first.wait()
    speaker.starts(chat, second.prompt, "two")
    second.wait()


def test_an_old_gateway_has_no_route(hermes_old, home, serve):
    speaker = Speaker(home, serve)
    home.cli("config", "puppet", "allow_gateway_injection", "true")
    chat = chat_of(hermes_old.gateway().chat(call("puppet", **do("context"))))
    assert speaker.inject(chat, "hello", "k") == "NoRoute"


def test_the_daemons_cli_route_against_a_fake(hermes_new, home):
    """Hermes 0.22.3 and later cannot be installed here, so this follows the published description of that route."""
    home.install(puppet(home, *SECTIONS))
    home.cli("config", "puppet", "allow_gateway_injection", "true")
    script = """
        import json, sys, types
        from hermes_cli import plugins

        sys.modules["hermes_cli.plugin_session"] = types.SimpleNamespace(session_key=lambda: "local-route")

        def inject_message(self, content, role="user", *, session_key=None):
            print("routed to", session_key)
            plugins.invoke_hook("pre_llm_call", session_id="s", turn_id="2", platform="cli", user_message=content)
            return True

        plugins.PluginContext.inject_message = inject_message
        plugins.discover_plugins()
        plugins.invoke_hook("pre_llm_call", session_id="s", turn_id="1", platform="cli", user_message="hi")
        plugins.invoke_hook("on_session_end", session_id="s", turn_id="1")
        print(plugins.get_plugin_command_handler("puppet")(sys.argv[1]))
        """
    assert hermes_new.python(script, json.dumps(inject())).split("\n")[:2] == ["routed to local-route", "Started"]
