import pytest

from tests.health.flying import flight, measured


@pytest.fixture(scope="session")
def sound():
    """Twelve sound flights, each with its own load and wind."""
    return [measured(flight(seed)) for seed in range(12)]
