import pytest

from tests.support.sites import Site


@pytest.fixture
def site(catalogue, monkeypatch):
    monkeypatch.setattr("django.conf.settings.CRAWL_DELAY", 0)
    with Site() as running:
        yield running
