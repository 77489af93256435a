from contextlib import closing

import pytest

from tests.support.nodes import Network

SETTINGS = {}  # by town


@pytest.fixture(scope="session")
def five(tmp_path_factory):
    """Every scenario leaves them running and connected."""
    with closing(Network(tmp_path_factory.mktemp("nodes"), SETTINGS)) as network:
        network.start()
        yield network
