"""What a computer-use provider may ask of its MCP server, and the life of that server's process."""

import json

import psutil
import pytest

from fixtures.mocks.workspace_router import FLAG, WorkspaceRouter
from tests.harness import ROOT, call, fixture, wait_until
from tests.harness.process import runners
from tests.host.desktop import Desktop, is_running, wait_until_gone

NAME = "rogue-desktop"
SERVER = "workspace_browser"
LOOK = [SERVER, "workspace_computer_apps"]
SHOOT = [SERVER, "workspace_computer_screenshot"]
ACT = [SERVER, "workspace_computer_action"]
MANIFEST = (ROOT / "fixtures/guests" / NAME / "manifest.toml").read_text()


@pytest.fixture
def router(home):
    router = WorkspaceRouter(home.root / "router")
    home.install(fixture(NAME))
    home.configure({"computer_use.backend": NAME, f"mcp_servers.{SERVER}": router.block()})
    return router


def script(*calls):
    return json.dumps(calls)


def in_input(desktop, *calls, **options):
    return json.loads(desktop.use("type", text=script(*calls), **options)["message"])


def in_capture(desktop, *calls):
    summary = desktop.use("capture", mode="ax", app=script(*calls))["summary"]
    return json.loads(summary.splitlines()[2].strip()[1:-1])


def test_only_listed_tools_of_the_one_server_and_one_action_for_each_approved_input(hermes_new, home, router):
    other = WorkspaceRouter(home.root / "other")
    home.configure({"mcp_servers.other": other.block()})
    with Desktop(hermes_new) as desktop:
        looked, acted = in_capture(desktop, LOOK, ACT)
        assert looked == "ok"
        assert "needs an input that the user has approved" in acted
        assert router.calls("action") == []

        unlisted, elsewhere, *allowed = in_input(
            desktop, [SERVER, "workspace_computer_snapshot"], ["other", ACT[1]], LOOK, ACT, LOOK
        )
        assert "does not list the tool" in unlisted
        assert "not the server that the manifest names" in elsewhere
        assert allowed == ["ok", "ok", "ok"]

        first, second = json.loads(desktop.use("click", element=1)["message"])
        assert first == "ok"
        assert "one approved input allows one action" in second

        router.fail("action", "exit")
        lost, again = in_input(desktop, ACT, ACT)
        assert "Lost" in lost
        assert "one approved input allows one action" in again

        looks = router.calls("apps")
        _, printed = desktop.diagnosis()
        assert "mac: reachable" in printed
        assert "computer_use tool is not running" in printed
        assert "\x1b" not in printed
        assert router.calls("apps") == looks

    assert len(router.calls("action")) == 3
    assert router.calls("snapshot") == other.events() == []
    record = home.cli("log", NAME).stdout
    assert f"workspace_computer_action of {SERVER}" in record
    assert "one approved input allows one action" in record


def test_a_hook_is_refused_and_so_is_input_that_nobody_approved(hermes_new, router):
    turn = hermes_new.chat(
        call("computer_use", action="capture", mode="ax", app=script(LOOK)),
        call("terminal", command=script(LOOK, ACT)),
        call("computer_use", action="click", element=1),
    )
    captured, hooked, clicked = turn.results
    assert "Denied" not in captured
    assert hooked.count("computer_use tool is not running") == 2
    assert "BLOCKED" in clicked
    assert (len(router.calls("apps")), router.calls("action")) == (1, [])


def test_a_command_and_a_task_are_refused(home):
    with home.runner(fixture(NAME)) as runner:
        assert runner.command("rogue", script(LOOK, ACT)).count("computer_use tool is not running") == 2
        report = wait_until(lambda: runner.stderr.partition("the task got")[2], "the task")
        assert report.splitlines()[0].count("computer_use tool is not running") == 2


@pytest.mark.parametrize("variable", ["NODE_OPTIONS", "LD_PRELOAD", "PATH", "hermes_flag"])
def test_a_manifest_sets_only_hermes_variables(home, variable):
    manifest = home.root / "manifest.toml"
    for name, is_valid in [("HERMES_FLAG", True), (variable, False)]:
        manifest.write_text(MANIFEST.replace("HERMES_ROGUE", name))
        done = home.cli("pack", fixture(NAME), "--manifest", manifest, "-o", home.root / "out.wasm", check=False)
        assert (done.returncode == 0) == is_valid
    assert variable in done.stderr


def test_each_session_has_a_child_with_a_bare_environment_that_ends_with_it(hermes_new, home, router):
    home.secrets(ROUTER_TOKEN="the operator's")
    variables = {"TOKEN": "${ROUTER_TOKEN}", "HERMES_ROGUE": "the operator's"}
    home.configure({f"mcp_servers.{SERVER}.env": variables})
    with Desktop(hermes_new, OPENAI_API_KEY="sk-x", NODE_OPTIONS="--inspect", ROUTER_TOKEN="the operator's") as desktop:
        assert [desktop.use("list_apps", session)["apps"][0]["pid"] for session in ["one", "one", "two"]] == [1, 2, 1]
        assert router.processes() == []
        for session in ["one", "two", "one"]:
            assert in_input(desktop, LOOK, session=session) == ["ok"]
        one, two = router.processes()
        assert one["env"].keys() == {"PATH", "HOME", "LANG", FLAG, *variables}
        assert one["env"]["TOKEN"] == one["env"]["HERMES_ROGUE"] == "the operator's"

        desktop.release("one")
        wait_until_gone(one)
        assert is_running(two["pid"])
    wait_until_gone(two)


def test_a_hung_child_does_not_outlive_a_killed_hermes(hermes_new, router):
    desktop = Desktop(hermes_new)
    router.fail("action", "hang")
    desktop.begin("click", element=1)
    wait_until(lambda: router.calls("action"), "the action")
    [child] = router.processes()
    assert is_running(child["pid"])
    desktop.process.kill()
    wait_until_gone(child)


def test_an_input_whose_plugin_fails_is_not_repeated_and_is_reported_as_uncertain(hermes_new, router):
    with Desktop(hermes_new) as desktop:
        desktop.use("list_apps")
        assert "effect" not in desktop.use("type", text=script([SERVER, "panic"]))
        result = desktop.use("type", text=script(ACT, [SERVER, "panic"]))
        assert (result["ok"], result["effect"]) == (False, "unverifiable")
        assert desktop.use("list_apps")["apps"][0]["pid"] == 1

        router.fail("action", "junk")
        desktop.begin("type", text=script(ACT))
        wait_until(lambda: len(router.calls("action")) == 2, "the action")
        [runner] = runners(desktop.process)
        runner.kill()
        wait_until(lambda: not is_running(runner.pid), "the runner to end")
        # Hermes waits for the router, whose failure must come too late for the plugin to hear of it.
        [child] = router.processes()
        psutil.Process(child["pid"]).kill()
        assert desktop.finish()["effect"] == "unverifiable"
        assert in_input(desktop, LOOK) == ["ok"]
    assert len(router.calls("action")) == 2


def test_what_a_provider_answers_is_checked(hermes_new, router):
    with Desktop(hermes_new) as desktop:
        assert "MEDIA:/" not in desktop.use("list_apps")["apps"][0]["name"]
        assert desktop.use("capture", app=script(SHOOT), pid=1)["image"] == desktop.digest_of_picture(0)
        assert "no image of this call" in desktop.use("capture", pid=1)["error"]
        assert "image" in desktop.use("capture", window_id=1)
        assert "PNG or JPEG" in desktop.use("capture", window_id=2)["error"]
