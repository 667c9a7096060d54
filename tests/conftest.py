"""The fixtures of every test. docs/development.md shows how to use them."""

import os
import re

import pytest

from tests.harness import Hermes, Home, Installation, namespace

INSTALLATIONS = Installation.configured()
HERMES_NOISE = re.compile("check_fn|hosted_room_worker|security_audit|WAL-reset")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    # Capturing has redirected the standard streams, which the new process must inherit as they were.
    capture = config.pluginmanager.getplugin("capturemanager")
    capture.stop_global_capturing()
    namespace.isolate()
    capture.start_global_capturing()
    capture.suspend_global_capture()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (home := getattr(item, "funcargs", {}).get("home")):
        for log in [*sorted(home.root.glob("*.log")), *home.path.glob("logs/errors.log")]:
            records = re.split(r"^(?=\d{4}-\d\d-\d\d |WARNING |ERROR )", log.read_text(errors="replace"), flags=re.M)
            if text := "".join(record for record in records if not HERMES_NOISE.search(record)):
                report.sections.append((str(log), text[-4000:]))
    return report


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.getplugin("terminalreporter")
    if os.environ.get("FAIL_ON_SKIP") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and FAIL_ON_SKIP is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def home(tmp_path_factory):
    """A scratch Hermes home. Whatever is started in it ends with the test."""
    with Home(tmp_path_factory.mktemp("home")) as home:
        yield home


@pytest.fixture
def model(home):
    """The scripted model that `home` is configured with."""
    return home.model


@pytest.fixture
def serve(home):
    """`serve(mock)` starts a mock, returns it, and stops it after the test."""
    return home.cleanup.enter_context


@pytest.fixture(params=INSTALLATIONS or [None], ids=lambda found: found.version if found else "no-hermes")
def hermes(request, home):
    """Each configured Hermes in turn."""
    return _hermes(request.param, home, "Hermes (./dev test installs it)")


@pytest.fixture
def hermes_old(home):
    """Hermes 0.19.0."""
    return _hermes(next((found for found in INSTALLATIONS if found.is_old), None), home, "Hermes 0.19.0")


@pytest.fixture
def hermes_new(home):
    """A newer Hermes."""
    found = next((found for found in INSTALLATIONS if not found.is_old), None)
    return _hermes(found, home, "Hermes 0.22 or later (set HERMES_BIN, or see ./dev community-hermes)")


def _hermes(installation, home, wanted):
    if not namespace.is_isolated():
        pytest.skip(namespace.UNAVAILABLE)
    if not installation:
        pytest.skip(f"needs {wanted}")
    return Hermes(installation, home)
