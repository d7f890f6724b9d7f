import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of labelled flights."""
    folder = os.environ.get("FLIGHTWATCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FLIGHTWATCH_DATA does not name a folder of unpacked flights")
    return Path(folder)
