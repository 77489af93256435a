import pytest

from tests.support.postgres import postgres  # noqa: F401
from tests.support.publishers import Publisher


@pytest.fixture
def publisher():
    with Publisher() as running:
        yield running
