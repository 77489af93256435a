import asyncio

import pytest
from django.test import override_settings

from server.common.errors import Refusal
from server.outbound import client
from server.outbound.policy import NotPublic, checked_url, is_public
from tests.support.receivers import BrowserKeys


def post(url):
    async def attempt():
        sender = client.Client()
        try:
            return await sender.post(client.Request(url, b"", {}))
        finally:
            await sender.close()

    return asyncio.run(attempt())


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1", "fe80::1"],
)
def test_private_addresses_in_all_their_forms(address):
    forms = [address] if ":" in address else [address, f"::ffff:{address}", f"64:ff9b::{address}"]
    assert not any(map(is_public, forms))
    assert is_public("93.184.216.34")
    assert is_public("2606:2800:220:1::1")


@pytest.mark.parametrize(
    "url", ["file:///etc/hosts", "http://", "http://a.example:x/", "http://u:p@a.example/", "a.example"]
)
def test_malformed_addresses(url):
    with pytest.raises(Refusal):
        checked_url(url)


def test_a_name_that_leads_to_a_private_address_is_stopped_at_the_socket(receiver, monkeypatch):
    monkeypatch.setattr(client, "checked_url", lambda url: checked_url("https://public.example/"))
    for host in ("localhost", "127.0.0.1"):
        with pytest.raises(NotPublic):
            post(f"http://{host}:{receiver.server_port}/")
    assert receiver.received == []


def test_the_operator_lists_a_host_a_port_or_a_network(receiver):
    for entry in ("127.0.0.1", f"127.0.0.1:{receiver.server_port}", "127.0.0.0/8"):
        with override_settings(PRIVATE_HOSTS=[entry]):
            assert post(receiver.url).status == 200
    with override_settings(PRIVATE_HOSTS=["127.0.0.1:1"]), pytest.raises(NotPublic):
        post(receiver.url)


def test_a_stalled_reply_ends(receiver, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.1)
    with override_settings(PRIVATE_HOSTS=["127.0.0.1"]), pytest.raises(client.Unreachable, match="did not answer"):
        post(f"{receiver.url}/stalled")


def test_channels_are_checked_when_they_are_made(owner, receiver):
    keys = BrowserKeys().public
    for fields, reason in [
        ({"type": "webhook", "url": receiver.url}, "not public"),
        ({"type": "push", "url": "https://push.example/1", "keys": keys}, "known push service"),
        ({"type": "push", "url": "https://fcm.googleapis.com/1", "keys": {**keys, "p256dh": "AAAA"}}, "keys"),
        ({"type": "ntfy", "url": "https://ntfy.example/"}, "topic"),
    ]:
        status, detail = owner.refusal("POST", "channels", fields)
        assert (status, reason in detail) == (400, True)
