import pytest

from tests.support.documents import Publisher


@pytest.fixture
def publisher(catalogue):
    with Publisher() as running:
        yield running
