"""What the tests, the demo and the benchmarks share: scratch homes, the binary and real Hermes."""

from fixtures.mocks.model import Model, Reject, Stall, Turn, call
from fixtures.mocks.server import Disconnect, MockServer, Request, Response
from tests.harness.artifacts import BINARY, ROOT, fixture, hook_trace, plugin
from tests.harness.hermes import Hermes, Installation
from tests.harness.home import Home
from tests.harness.process import wait_until
from tests.harness.runner import RunError, Runner, hook, tool_call
from tests.harness.terminal import Terminal

__all__ = [
    "BINARY",
    "ROOT",
    "Disconnect",
    "Hermes",
    "Home",
    "Installation",
    "MockServer",
    "Model",
    "Reject",
    "Request",
    "Response",
    "RunError",
    "Runner",
    "Stall",
    "Terminal",
    "Turn",
    "call",
    "fixture",
    "hook",
    "hook_trace",
    "plugin",
    "tool_call",
    "wait_until",
]
