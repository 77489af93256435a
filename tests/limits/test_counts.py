"""What one account can have."""

import json
from contextlib import suppress

import pytest
from channels.layers import channel_layers
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from server.accounts import tokens
from server.accounts.models import TokenKind
from server.alerts import subscriptions
from server.api import sockets
from server.tracking import devices
from tests.support.installation import wait_until
from tests.support.people import circle
from tests.support.threaded_server import running


@pytest.mark.parametrize(
    ("module", "limit", "path", "body"),
    [
        (devices, "MAX_DEVICES", "devices", {"name": "Van"}),
        (tokens, "MAX_API_TOKENS", "tokens", {"name": "Traccar", "kind": "forwarder"}),
        (subscriptions, "MAX_SUBSCRIPTIONS", "subscriptions", {"on": "match", "q": "fire", **circle()}),
    ],
)
def test_one_too_many_is_refused_until_another_is_deleted(owner, monkeypatch, module, limit, path, body):
    monkeypatch.setattr(module, limit, 1)
    first = owner.post(path, body)["id"]
    status, detail = owner.refusal("POST", path, body)
    assert (status, f"can have 1 {path}" in detail) == (400, True)
    owner.call("DELETE", f"{path}/{first}")
    owner.post(path, body)


def test_sockets_are_counted_by_account_and_their_messages_by_values(owner, van, monkeypatch):
    monkeypatch.setattr(sockets, "MAX_SOCKETS_PER_USER", 1)
    monkeypatch.setattr(channel_layers, "backends", {})  # a layer belongs to one event loop
    with running(sockets.PositionsSocket.as_asgi()) as port:

        def opened(caller):
            headers = {"authorization": f"Bearer {caller.token}"}
            return connect(f"ws://127.0.0.1:{port}", additional_headers=headers, proxy=None, open_timeout=60)

        def is_taken():
            with suppress(InvalidStatus), opened(owner):
                return True

        with opened(van) as first:
            first.send(json.dumps([{}] * 625_001))
            assert "1,250,000 values" in first.recv(60)
            with pytest.raises(InvalidStatus) as refused, opened(owner):
                pass
        assert refused.value.response.status_code == 429
        assert b"Close one first" in refused.value.response.body
        wait_until(is_taken)


def test_signing_in_once_too_often_signs_the_oldest_browser_out(owner, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_SESSIONS", 2)
    secrets = [tokens.issue(owner.user.pk, TokenKind.SESSION, "A browser")[1] for _ in range(3)]
    assert [bool(tokens.caller_with(secret)) for secret in [owner.token, *secrets]] == [True, False, True, True]
