"""The demo checks each of its own claims, and exits with an error if one is false."""

import os
import sys

from tests.harness import ROOT
from tests.harness.process import complete


def test_the_demo_shows_all_of_its_claims(hermes_old):
    done = complete([sys.executable, "-m", "demo"], os.environ, ROOT, input="", check=True, timeout=300)
    assert "MAL-2026-0001" in done.stdout
    assert done.stdout.count("✓") == 3
