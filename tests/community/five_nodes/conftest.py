from contextlib import closing

import pytest

from tests.support.leaks import leaks
from tests.support.nodes import Network

SETTINGS = {}  # by town


@pytest.fixture(scope="session")
def five(tmp_path_factory):
    """Every scenario leaves them running and connected."""
    with closing(Network(tmp_path_factory.mktemp("nodes"), SETTINGS)) as network:
        network.start()
        yield network


@pytest.fixture(autouse=True)
def nothing_leaks(five):
    """In any scenario."""
    earlier = len(five.traffic)
    yield
    assert not leaks(five.traffic[earlier:])
