"""alans-way-computer in real Hermes, against a fake router."""

import json

import pytest

from fixtures.mocks.workspace_router import FLAG, WorkspaceRouter
from tests.harness import call, plugin
from tests.host.desktop import Desktop, wait_until_gone

NAME = "alans-way-computer"
PRESS = {"pid": 11, "action": "press", "ref": "c2", "generation": 7}


@pytest.fixture
def router(home):
    router = WorkspaceRouter(home.root / "router")
    home.install(plugin(NAME))
    home.configure({"computer_use.backend": NAME, "mcp_servers.workspace_browser": router.block()})
    return router


def use(action, **arguments):
    return call("computer_use", action=action, **arguments)


def test_the_audit_is_clean_and_shows_the_flag_and_the_action_tool(home):
    audit = home.cli("audit", plugin(NAME), "--strict").stdout
    assert FLAG in audit
    assert "workspace_computer_action" in audit


def test_approved_input_reaches_the_router_and_a_denied_click_never_does(hermes_new, router):
    router.set(host="vps")
    with hermes_new.interactive() as cli:
        turn = cli.begin(
            use("list_apps"),
            use("capture", app="notes", mode="ax"),
            use("click", element=1),
            use("click", element=2),
            use("type", text="héllo"),
        )
        assert "click element #1" in cli.answer("deny")
        cli.answer("once")
        cli.answer("once")
        cli.finish(turn)

    apps, capture, denied, clicked, typed = turn.results
    assert "com.example.notes" in apps
    assert "Button 2" in capture
    assert "error" in denied
    assert '"ok": true' in clicked
    assert '"ok": true' in typed
    assert router.calls("action") == [PRESS, {"pid": 11, "action": "type", "text": "héllo"}]
    assert not any("workspace_computer_action" in tool for tool in turn.tools)
    [child] = router.processes()
    wait_until_gone(child)


def test_each_method_of_the_backend(hermes_new, home, router):
    router.set(image_bytes=5_000_000)
    with Desktop(hermes_new) as desktop:
        assert desktop.use("click", element=1)["code"] == "no_target"
        assert desktop.use("list_windows") == {"windows": [], "count": 0}
        screen = desktop.use("capture", app="Notes")
        assert screen["image"] == desktop.digest_of_picture(5_000_000)
        assert "#2 AXButton 'Button 2' @ (10, 20, 40, 10)" in screen["text"]

        for action, arguments, sent in [
            ("double_click", {"coordinate": [10.2, "20"]}, {"action": "double_click", "x": 120, "y": 90}),
            ("right_click", {"element": 2}, {**PRESS, "action": "right_click"}),
            ("drag", {"from_element": 1, "to_element": 2}, {"action": "drag", "x": 160, "y": 80, "x2": 160, "y2": 100}),
            ("scroll", {"direction": "left", "amount": 2}, {"action": "scroll", "direction": "left", "amount": 0.5}),
            ("set_value", {"element": 2, "value": "x"}, {**PRESS, "action": "type", "text": "x"}),
            ("key", {"keys": "cmd+s"}, {"action": "hotkey", "keys": "cmd+s"}),
        ]:
            assert desktop.use(action, **arguments)["meta"] == {"host": "mac", "generation": 7}
            assert router.calls("action")[-1] == {"pid": 11, **sent}
        assert desktop.use("type", text="x")["code"] == "unsupported_action"
        assert "Button 1" in desktop.use("click", element=2, capture_after=True)["text"]

        sent = len(router.calls("action"))
        for action, arguments, code in [
            ("middle_click", {"element": 1}, "unsupported_action"),
            ("click", {"element": 1, "delivery_mode": "foreground"}, "unsupported_action"),
            ("click", {"element": 1, "modifiers": ["shift"]}, "unsupported_action"),
            ("click", {"element": 3}, "no_such_element"),
            ("click", {"element": "first"}, "bad_request"),
            ("scroll", {"direction": "sideways"}, "bad_request"),
            ("key", {"keys": "a", "app": "Terminal"}, "input_target_mismatch"),
            ("focus_app", {"app": "Mail"}, "not_found"),
        ]:
            assert desktop.use(action, **arguments)["code"] == code
        assert desktop.use("focus_app", app="terminal")["ok"]
        assert len(router.calls("action")) == sent
        assert desktop.use("key", keys="a", app="Terminal")["ok"]

        router.set(host="vps")
        assert desktop.use("key", keys="b")["code"] == "host_changed"
        assert "call list_apps" in desktop.use("capture", pid=12)["error"]
        assert router.calls("action")[sent:] == [{"pid": 12, "action": "key", "key": "a"}]


def test_a_router_that_hangs_exits_or_writes_junk_gives_a_clear_error_and_repeats_no_action(hermes_new, home, router):
    with Desktop(hermes_new) as desktop:

        def press(fault):
            """Only a fault that must run into the time limit gets a short one."""
            home.configure({"mcp_servers.workspace_browser.timeout": 100})
            assert desktop.use("capture", app="Notes", mode="ax")["total_elements"] == 2
            home.configure({"mcp_servers.workspace_browser.timeout": 5 if fault in ("hang", "junk") else 100})
            before = router.calls("action")
            router.fail("action", fault)
            result = desktop.use("click", element=2)
            assert router.calls("action") == [*before, PRESS]
            return result

        for fault, cause in [
            ("hang", "it gave no answer within 5 s."),
            ("exit", "it exited with status 1 (it last said: the router lost its footing)"),
            ("junk", "no answer within 5 s, but 3 lines of something else"),
            ("malformed", "its answer is not an MCP result"),
        ]:
            result = press(fault)
            assert cause in result["message"]
            assert (result["code"], result["verdict"]["decision"]) == ("host_changed", "verify_fresh_state")
            wait_until_gone(router.processes()[-1])
            assert desktop.use("click", element=2)["code"] == "no_target"

        assert press("chatter")["ok"]
        assert press("off-limits")["code"] == "off_limits"
        assert press("rpc-error")["code"] == "bad_request"
        assert len(router.processes()) == 5

        assert press("exit-afterwards")["ok"]
        wait_until_gone({"pid": router.processes()[-1]["pid"]})
        assert not desktop.use("click", element=2)["ok"]
        assert len(router.calls("action")) == 8

        router.fail("apps", "exit")
        assert desktop.use("list_apps")["count"] == 2
        router.fail("apps", "exit", "exit")
        assert "exited with status 1" in desktop.use("list_apps")["error"]
        router.fail("initialize", "exit", "exit")
        assert "is not running: it exited with status 1" in desktop.use("list_apps")["error"]
        assert desktop.use("list_apps")["count"] == 2


def test_doctor(hermes_new, home, router):
    done = hermes_new.cli("computer-use", "doctor")
    assert "ok   Your computer answers (mac: reachable)" in done.stdout
    assert [process["argv"] for process in router.processes()] == [["--probe"]]

    with Desktop(hermes_new) as desktop:
        router.set(probe="trying\nvps (the computer is asleep)")
        assert desktop.doctor() == (0, "warn")
        router.set(probe="Error: boom")
        assert desktop.doctor() == (1, "FAIL")
        assert desktop.is_available()
        for block in [{}, {"command": "no-such-router"}, router.block(enabled=False)]:
            home.configure({"mcp_servers.workspace_browser": block})
            assert desktop.doctor() == (1, "FAIL")
            assert not desktop.is_available()
            assert "mcp_servers.workspace_browser" in desktop.use("list_apps")["error"]


def test_on_a_hermes_without_providers_it_installs_does_nothing_and_says_so(hermes_old, home):
    router = WorkspaceRouter(home.root / "router")
    home.configure({"mcp_servers.workspace_browser": router.block()})
    done = home.install(plugin(NAME))
    assert "cannot use a computer-use provider" in done.stdout
    turn = hermes_old.chat("Hello.")
    assert "workspace_computer" not in json.dumps(turn.tools)
    assert router.processes() == []
    assert "no computer-use providers" in home.log()
