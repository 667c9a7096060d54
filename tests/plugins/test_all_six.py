"""The six bundled plugins together. tests/host/test_audit.py holds each to `audit --strict`."""

import json

import pytest

from fixtures.mocks.ai_memory import AiMemory
from fixtures.mocks.registries import Registries
from fixtures.mocks.signal_cli import SignalCli
from fixtures.mocks.wakeshift import Hub
from fixtures.mocks.wakeshift_app import HERMES_TOOL, App
from fixtures.mocks.workspace_router import WorkspaceRouter
from tests.harness import call, plugin, wait_until

NAMES = ["cooldown", "signal-notify", "ai-memory", "wakeshift", "alans-way", "alans-way-computer"]


class Services:
    """A mock for each service, and the six installed and pointed at them."""

    def __init__(self, home, serve):
        self.registries, self.signal, self.wiki = serve(Registries()), serve(SignalCli()), serve(AiMemory("token"))
        self.app, self.router = serve(App(serve(Hub()))), WorkspaceRouter(home.root / "router")
        settings = {
            "cooldown": self.registries.settings(),
            "ai-memory": {"server_url": self.wiki.url},
            "wakeshift": {"issuers": self.app.hub.url},
        }
        home.secrets(**self.signal.variables(), AI_MEMORY_AUTH_TOKEN="token")
        for name in NAMES:
            home.install(plugin(name), settings.get(name))
        home.configure(
            {
                **self.app.config,
                "mcp_servers.workspace_browser": self.router.block(),
                "computer_use.backend": "alans-way-computer",
                "memory.provider": "ai-memory",
                "plugins.entries.wakeshift.allow_gateway_injection": True,
                "plugins.entries.alans-way.allow_gateway_injection": True,
                "timezone": "Asia/Tokyo",
            }
        )


@pytest.fixture
def services(home, serve):
    return Services(home, serve)


@pytest.mark.usefixtures("services")
def test_hermes_validates_each_generated_folder(hermes_new, home):
    for name in NAMES:
        report = json.loads(hermes_new.cli("plugins", "validate", home.path / "plugins" / name, "--json").stdout)
        assert report["ok"], report
        assert {check["name"]: check["detail"] for check in report["checks"]}["security scan"] == "safe", name
        # The bridge needs a few names that Hermes's plugin context does not offer.
        assert all(warning.startswith("private core imports") for warning in report["warnings"]), report


def test_rule_18_all_six_work_in_one_telegram_chat_under_the_default_limits(hermes_new, home, model, services):
    services.registries.publish("pypi", "bad")
    services.registries.advise("pypi", "bad", "MAL-2026-42")
    services.wiki.put("release.md", "The release is on Friday.")
    home.program("pip", 'echo "$@" >> ran')
    gateway = hermes_new.gateway(api=False, telegram=True)
    gateway.telegram.say("/proactivity bind")
    gateway.telegram.wait_for_text("Check-ins after 2 hours")

    turn = gateway.telegram_chat(
        call("terminal", command="pip install bad"),
        call("terminal", command="pip list"),
        call(HERMES_TOOL, branch="main"),
        call("proactivity", action="set", level="less"),
        call("computer_use", action="capture", app="Notes", mode="ax"),
        "All set.",
        prompt="Prepare the release",
    )
    blocked, _, subscribed, quieter, screen = turn.results
    assert "MAL-2026-42" in blocked
    assert "Wakeshift: connected." in subscribed
    assert json.loads(quieter)["settings"]["base_minutes"] == 240
    assert "Button 2" in screen
    assert "The release is on Friday." in turn.user_message
    wait_until(lambda: "Prepare the release" in services.wiki.prompts, "the capture")
    assert "Hermes paused [telegram" in services.signal.wait_for_text("All set.").message

    # A turn that one plugin starts passes through the others like any turn.
    woken = model.script(call("terminal", command="pip install bad"), "The build passed.", prompt="Build 1 passed")
    [conversation] = services.app.hub.conversations.values()
    delivery = conversation.publish("Build 1 passed")
    gateway.telegram.wait_for_text("The build passed.")
    services.signal.wait_for_text("The build passed.")
    wait_until(lambda: delivery.acknowledged, "the acknowledgement")
    assert "MAL-2026-42" in woken.result and (home.work / "ran").read_text() == "list\n"

    gateway.stop()
    assert not any(beacon.encode() in sent.body for beacon in services.app.beacons for sent in model.requests)
