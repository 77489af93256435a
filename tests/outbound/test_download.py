import gzip
import os
import threading

import pytest
from django.test import override_settings

from server.common.errors import Refusal
from server.outbound import download as downloading
from server.outbound.client import Unreachable
from server.outbound.download import Declined, NotModified, download, fetch
from server.outbound.policy import NotPublic
from tests.support.publishers import Publisher

CONTENT = os.urandom(300_000)


@pytest.fixture
def publisher():
    with Publisher() as running:
        running.put("/file", CONTENT)
        yield running


def get(publisher, target, **options):
    return download(f"{publisher.url}/file", target, trusted=publisher.url, **{"most_bytes": 10**6, **options})


def test_a_download_that_breaks_off_goes_on_where_it_was(publisher, tmp_path):
    publisher.cuts["/file"] = [100_000, 100_000]
    get(publisher, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == CONTENT
    assert publisher.statuses("/file") == [200, 206, 206]


@pytest.mark.parametrize("honours_if_range", [True, False])
def test_a_file_that_changed_meanwhile_is_not_pieced_together(publisher, tmp_path, honours_if_range):
    publisher.cuts["/file"], publisher.honours_if_range = [100_000, 0], honours_if_range
    with pytest.raises(Unreachable, match="cut short"):
        get(publisher, tmp_path / "file")
    publisher.put("/file", CONTENT[::-1])
    get(publisher, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == CONTENT[::-1]


def test_a_known_version_is_not_fetched_again(publisher, tmp_path):
    version = get(publisher, tmp_path / "first").version
    assert get(publisher, tmp_path / "first").version == version
    with pytest.raises(NotModified):
        get(publisher, tmp_path / "second", known=version)
    assert publisher.statuses("/file") == [200, 304, 304]


def test_only_the_trusted_host_may_be_private(publisher):
    with Publisher() as other:
        publisher.files["/away"] = (302, {"Location": other.put("/secret", "secret")})
        publisher.files["/here"] = (302, {"Location": "file"})
        assert fetch(f"{publisher.url}/here", trusted=publisher.url) == CONTENT
        for url, trusted in ((f"{publisher.url}/away", publisher.url), (f"{other.url}/secret", "")):
            with pytest.raises(NotPublic):
                fetch(url, trusted=trusted)
        assert not other.asked
        with override_settings(PRIVATE_HOSTS=["127.0.0.1"]):
            assert fetch(f"{publisher.url}/away") == b"secret"


def endless(handler):
    handler.answer(200, {"Content-Length": None})
    while True:
        handler.wfile.write(bytes(100_000))


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (bytes(1_000_001), "larger than the limit"),
        (endless, "larger than the limit"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(50_000_000))), "larger than the limit"),
        ((302, {"Location": "/file"}), "redirects more than"),
        ((302, {"Location": "file:///data.csv"}), "starts with https://"),
        ((304, {}), "status 304"),
    ],
    ids=["large", "endless", "bomb", "loop", "scheme", "unasked"],
)
def test_what_passes_a_limit_is_refused(publisher, tmp_path, reply, reason):
    publisher.files["/file"] = reply
    with pytest.raises(Refusal, match=reason):
        get(publisher, tmp_path / "file")
    assert not (tmp_path / "file").exists()


def test_a_server_that_stalls_is_given_up(publisher, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "SILENCE_SECONDS", 0.1)
    released = threading.Event()
    publisher.files["/file"] = lambda handler: released.wait(60)
    with pytest.raises(Unreachable, match="stalled"):
        get(publisher, tmp_path / "file")
    released.set()


def test_retry_after_is_passed_on(publisher, tmp_path):
    publisher.files["/file"] = (429, {"Retry-After": "120"})
    with pytest.raises(Declined) as declined:
        get(publisher, tmp_path / "file")
    assert declined.value.retry_after == 120
