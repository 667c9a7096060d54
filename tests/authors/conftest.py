import os

import pytest

from tests.authors.workshop import Workshop


@pytest.fixture
def workshop(home, tmp_path_factory):
    run_folder = tmp_path_factory.getbasetemp()
    return Workshop(home, (run_folder.parent if "PYTEST_XDIST_WORKER" in os.environ else run_folder) / "workshop")
