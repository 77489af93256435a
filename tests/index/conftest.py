import os
from contextlib import contextmanager
from unittest import mock

import pytest
from django.test import override_settings

from server.config.preparation import prepare
from tests.support.missing import missing


@pytest.fixture(scope="session")
def opensearch_urls():
    if not (urls := os.environ.get("TEST_OPENSEARCH_URL")):
        missing("TEST_OPENSEARCH_URL names no OpenSearch. `make test-cluster` starts one.")
    from server.index.opensearch import client

    with mock.patch.object(client, "READING", client.READING._replace(timeout=60)):  # for a busy machine
        yield urls.split(",")


@contextmanager
def switched_to(urls):
    """As `reindex` with another setting does, if it has to."""
    try:
        with override_settings(OPENSEARCH_URLS=urls):
            _start()
            yield
    finally:
        _start()


def _start():
    prepare(may_move_index=True)


@pytest.fixture(scope="module", params=["embedded", pytest.param("opensearch", marks=pytest.mark.cluster)])
def each_index(request):
    with switched_to(request.getfixturevalue("opensearch_urls") if request.param == "opensearch" else []):
        yield request.param
