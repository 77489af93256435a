"""What a peer sends, as a request or as a reply, is untrusted."""

import gzip
import time

import msgspec
import pytest
from django.test import override_settings

from server.community import answering, calling, messages
from server.community.directory.holding import FIND, Find, Found
from server.community.messages import HELLO, Kind, Nothing, Sender
from server.community.models import Peer
from tests.community.conftest import health_noted
from tests.support.scripted_peers import Sent

ANY = Find("0" * 40)


@pytest.fixture
def one_minute(monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)


def test_nothing_is_answered_or_sent_while_the_community_is_off(peer):
    other = peer()
    with override_settings(COMMUNITY=False):
        assert other.post(HELLO, other.signed(HELLO, Nothing())).status_code == 404
        with pytest.raises(calling.Failed, match="is off"):
            calling.ask(other.row, FIND, ANY, 60)
    assert not other.requests(FIND)


def test_a_request_holds_for_its_content_kind_and_recipient_alone(community, scripted):
    stranger, third = scripted(), scripted()
    signed = stranger.signed(FIND, ANY)
    for kind, forged in (
        (FIND, signed.replace(b'"key":"0', b'"key":"1')),
        (FIND, third.signed(FIND, ANY)[:32] + signed[32:]),
        (HELLO, signed),
        (FIND, stranger.signed(FIND, ANY, third)),
        (FIND, messages.request(stranger.key, stranger.sender, "", FIND, ANY)),
        (FIND, b"x"),
    ):
        assert stranger.post(kind, forged).status_code == 401
    assert not Peer.objects.exists()
    assert stranger.post(FIND, signed).status_code == 200


@pytest.mark.parametrize("seconds", [-130, 130])
def test_a_request_holds_once_and_for_two_minutes(community, scripted, clock, seconds):
    stranger = scripted()
    signed, late = stranger.signed(FIND, ANY), stranger.signed(FIND, ANY)
    assert [stranger.post(FIND, signed).status_code for _ in range(2)] == [200, 409]
    clock(seconds)
    assert stranger.post(FIND, late).status_code == 409


@pytest.mark.parametrize(
    "sender",
    [
        {"name": "\x1b[2J"},
        {"name": "\0"},
        {"name": "x" * 61},
        {"address": "file:///etc"},
        {"address": "http://node.invalid/path?"},
        {"address": "http://user@node.invalid"},
        {"address": "http://node.invalid\n"},
    ],
)
def test_a_sender_is_validated(community, scripted, sender):
    stranger = scripted()
    stranger.sender = sender
    assert stranger.post(HELLO, stranger.signed(HELLO, Nothing())).status_code == 400


def test_a_body_is_limited_and_validated(community, scripted):
    stranger = scripted()
    assert stranger.post(FIND, stranger.signed(FIND, {"key": "0" * 2_000})).status_code == 413
    for body in ({"key": "nonsense"}, [], msgspec.Raw(b'{"key":"\xff"}')):
        assert stranger.post(FIND, stranger.signed(FIND, body)).status_code == 400


def test_rates_are_limited_by_key_and_by_address(community, scripted, monkeypatch, one_minute):
    scarce = Kind("scarce", Nothing, Nothing, per_minute=2)
    monkeypatch.setitem(answering.HANDLERS, scarce, lambda peer, request: Nothing())
    monkeypatch.setattr(answering, "PER_NETWORK_AND_MINUTE", 3)
    first, second = scripted(), scripted()

    def statuses(other, count, ip="127.0.0.1"):
        return [other.post(scarce, other.signed(scarce, Nothing()), ip=ip).status_code for _ in range(count)]

    replayed = first.signed(scarce, Nothing())
    assert [first.post(scarce, replayed).status_code for _ in range(3)] == [200, 409, 409]
    assert statuses(first, 3) == [200, 429, 429]  # the replays cost it nothing
    assert statuses(second, 2) == [200, 429]  # nor did its excess cost its neighbour
    assert statuses(scripted(), 1, ip="127.0.0.2") == [200]


def test_a_reply_must_be_this_peers_and_for_this_request(peer, scripted):
    other, impostor, earlier = peer(), scripted(), []
    other.tamper = lambda signed: earlier.append(signed) or signed
    calling.ask(other.row, FIND, ANY, 60)
    for tamper in (
        lambda signed: earlier[0],
        lambda signed: signed.replace(b"Scripted", b"Tampered"),
        lambda signed: messages.reply(impostor.key, Sender(), other.heard[-1].signed, Found()),
    ):
        other.tamper = tamper
        with pytest.raises(calling.Failed, match="sign"):
            calling.ask(other.row, FIND, ANY, 60)


def test_a_reply_is_limited_and_neither_unpacked_nor_followed(peer, scripted):
    other, elsewhere = peer(), scripted()
    for reply, why in (
        (Sent(b"x" * (FIND.reply_bytes + 1)), "larger than"),
        (Sent(gzip.compress(bytes(10**7)), headers={"Content-Encoding": "gzip"}), "signature"),
        (Sent(status=307, headers={"Location": f"{elsewhere.url}{messages.PATH}find"}), "status 307"),
        ({"nearest": {"0" * 40: "gopher://x"}}, "malformed"),
    ):
        other.answers[FIND] = lambda request, reply=reply: reply
        with pytest.raises(calling.Failed, match=why):
            calling.ask(other.row, FIND, ANY, 60)
    assert not elsewhere.heard


def test_the_deadline_holds_for_a_reply_that_never_ends(peer):
    other = peer()
    other.answers[FIND] = lambda request: Sent(b"x", headers={"Content-Length": 100})
    with pytest.raises(calling.Failed, match="in time"):
        calling.ask(other.row, FIND, ANY, 0.2)
    health_noted()
    assert not Peer.objects.get().is_up
