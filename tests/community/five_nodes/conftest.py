from contextlib import closing
from pathlib import Path

import pytest

from tests.support.leaks import leaks
from tests.support.nodes import Network

_CRAWLS = {"CRAWL_QUOTA": "1000", "CRAWL_DELAY": "0", "PRIVATE_HOSTS": "127.0.0.1"}
SETTINGS = {"vaduz": _CRAWLS, "hobart": _CRAWLS, "lisbon": {**_CRAWLS, "MIRROR_QUOTA": "1000"}}  # by town


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.slow)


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
