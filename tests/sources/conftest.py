import math

import pytest

from server.sources import indexing
from tests.support.publishers import Publisher


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """A test that reads the shared catalogue's file drops SQLite's locks on it, and a second process is then unsafe."""
    monkeypatch.setattr(indexing, "LEAST_RESOURCES", math.inf)


@pytest.fixture
def publisher():
    with Publisher() as running:
        yield running
