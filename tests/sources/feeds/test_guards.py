"""Hostile replies, all from local servers."""

import gzip
import threading

import pytest

from server.common.errors import Refusal
from server.sources.feeds import dialects, reading
from tests.support.feeds import Followed, item, rss
from tests.support.publishers import Publisher

pytestmark = pytest.mark.usefixtures("catalogue")

OPENING = b'<rss version="2.0"><channel>'
BOMB = gzip.compress(OPENING + b" " * 40_000_000, compresslevel=1)


def with_entities(declarations, title):
    return rss(item(title, guid="1")).replace("?>", f"?><!DOCTYPE rss [{declarations}]>", 1)


def streaming(piece, pause):
    def reply(handler):
        handler.answer(200, {"Content-Length": None, "ETag": '"1"'}, OPENING)
        while not threading.Event().wait(pause):  # until the client hangs up
            handler.wfile.write(piece)

    return reply


@pytest.fixture(params=[None, "feed"], ids=["detected", "stated"])
def feed(request, publisher):
    return Followed(publisher, wishes={"type": request.param})


def test_entity_expansion(feed, tmp_path):
    laughs = '<!ENTITY a0 "ha">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
    (secret := tmp_path / "secret").write_text("secret")
    for declarations in (laughs, f'<!ENTITY a9 "{"ha" * 5_000}">', f'<!ENTITY a9 SYSTEM "{secret.as_uri()}">'):
        with pytest.raises(Refusal, match="entities"):
            feed.says(with_entities(declarations, "&a9;"))


def test_an_entity_for_one_character_and_an_article_about_entities_are_read():
    content = with_entities('<!ENTITY eacute "&#233;">', "Caf&eacute;")
    content = content.replace("</item>", "<description><![CDATA[<!ENTITY a SYSTEM 'b'>]]></description></item>")
    assert reading.read(content.encode()).items[0].title == "Café"


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}], ids=["file", "transfer"])
def test_compression_bombs(feed, headers):
    with pytest.raises(Refusal, match="limit of 32 MB"):
        feed.says((200, headers, BOMB))


def test_an_endless_reply(feed, publisher):
    with pytest.raises(Refusal, match="limit of 32 MB"):
        feed.says(streaming(b"<item/>" * 100_000, 0))
    assert len(publisher.asked) == 1


@pytest.mark.parametrize("pause", [0.02, 3], ids=["dripping", "stalled"])
def test_a_slow_reply(feed, publisher, monkeypatch, pause):
    monkeypatch.setattr(dialects, "LIMITS", dialects.LIMITS._replace(grace=0.3))
    with pytest.raises(Refusal, match="stalled, or is too slow"):
        feed.says(streaming(b" ", pause))
    assert len(publisher.asked) <= 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_redirect_to_a_private_address(feed, host):
    with Publisher() as inside, pytest.raises(Refusal, match="not public"):
        inside.put("/feed", rss(item("Secret")))
        feed.says((302, {"Location": f"http://{host}:{inside.server_port}/feed"}))
    assert inside.asked == []


def test_an_index_cannot_lead_to_a_private_address(feed):
    with Publisher() as inside:
        feed.says(rss(item("Warning", f"<link>{inside.url}/1.cap</link>")))
    assert (inside.asked, feed.names) == ([], ["Warning"])


def test_too_many_items():
    with pytest.raises(Refusal, match="limit of 50,000 items"):
        reading.read(rss("<item/>" * 50_001).encode())
