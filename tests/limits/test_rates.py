"""One client has one allowance, whatever it says of itself, and another client has its own."""

import ssl
from collections import Counter

import httpx
import pytest
from django.core.wsgi import get_wsgi_application

from server.accounts import limits, tokens
from server.accounts.limits import Limit
from server.accounts.models import TokenKind
from server.api import clients, related
from tests.support.caddy import caddy
from tests.support.installation import free_port
from tests.support.people import Caller
from tests.support.threaded_server import served

PAGE = {"title": "Sushi"}


@pytest.fixture(autouse=True)
def small_allowances(person, monkeypatch):
    monkeypatch.setattr(related, "REQUESTS", Limit("requests", 1, 3_600))
    monkeypatch.setattr(limits, "GUESSES_AT_ONE_ACCOUNT", Limit("guesses", 1, 3_600))
    monkeypatch.setattr(clients, "BLOCKS_FROM_A_STRANGER", Limit("blocks", 1, 3_600))
    monkeypatch.setattr(clients, "BLOCK", 10)
    monkeypatch.setattr(clients, "_requests_from", Counter())
    monkeypatch.setattr(clients, "_refused_until", {})


def disguises(other):
    names = ("X-Forwarded-For", "X_Forwarded_For", "X-Real-IP", "CF-Connecting-IP", "True-Client-IP", "Remote-Addr")
    return [
        *({name: other} for name in names),
        {"X-Forwarded-For": f"{other}, 127.0.0.1"},
        {"Forwarded": f"for={other}"},
        {"Connection": "X-Forwarded-For"},  # which asks a proxy to drop that header
        {"X-Forwarded-Host": "example.org", "Host": "LOCALHOST"},
        {"X-HTTP-Method-Override": "GET"},
    ]


def client_at(address, url, verify=False):
    transport = httpx.HTTPTransport(local_address=address, verify=verify)
    return httpx.Client(base_url=url, transport=transport, trust_env=False, timeout=60)


@pytest.mark.parametrize("believed", ["127.0.0.1", "*"], ids=["on this machine", "in another container"])
def test_behind_caddy(believed, tmp_path):
    port = free_port()
    with (
        served(get_wsgi_application(), 1, forwarded_allow_ips=believed) as upstream,
        caddy("Caddyfile", tmp_path, port, UPSTREAM=f"127.0.0.1:{upstream}") as (root, _),
    ):
        url, trusting = f"https://localhost:{port}", ssl.create_default_context(cafile=root)
        with client_at("127.0.0.2", url, trusting) as one, client_at("127.0.0.3", url, trusting) as other:
            assert one.post("/api/v1/related", json=PAGE).status_code == 200
            for headers in disguises("127.0.0.3"):
                assert one.post("/api/v1/related", json=PAGE, headers=headers).status_code == 429, headers
            assert other.post("/api/v1/related", json=PAGE).status_code == 200
            assert other.post("/api/v1/related", content=iter([b" " * 1_000_000] * 11)).status_code == 413


def test_only_a_proxy_is_believed_and_only_in_what_it_adds():
    with served(get_wsgi_application(), 1) as port:
        url = f"http://127.0.0.1:{port}"
        with client_at("127.0.0.2", url) as direct, client_at("127.0.0.1", url) as tunnel:

            def status(client, said):
                return client.post("/api/v1/related", json=PAGE, headers={"x-forwarded-for": said}).status_code

            assert [status(direct, said) for said in ("9.9.9.1", "9.9.9.2")] == [200, 429]
            assert [status(tunnel, said) for said in ("9.9.9.1", "9.9.9.2, 9.9.9.1", "9.9.9.2")] == [200, 429, 200]


def test_an_address_has_one_allowance_under_all_its_names():
    def status(address):
        return Caller().request("POST", "related", PAGE, REMOTE_ADDR=address).status_code

    assert list(map(status, ["2a00:1:2:3::1", "2A00:1:2:3:ffff::2", "2a00:1:2:4::1"])) == [200, 429, 200]
    assert list(map(status, ["9.9.9.9", "::ffff:9.9.9.9"])) == [200, 429]


def test_a_user_has_one_allowance_under_all_their_names_and_tokens(owner):
    second = Caller(tokens.issue(owner.user.pk, TokenKind.API, "second")[1])
    assert [each.request("POST", "related", PAGE).status_code for each in (owner, second)] == [200, 429]
    guesses = [{"name": name, "password": "a guess"} for name in ("owner", " OWNER", "\uff4fwner")]
    assert [Caller().refusal("POST", "session", guess)[0] for guess in guesses] == [401, 429, 429]


def test_a_strangers_calls_share_an_allowance_in_which_a_long_text_counts_for_more(owner):
    def status(method, path, body=None, caller=None):
        return (caller or Caller()).request(method, path, body, REMOTE_ADDR="9.9.9.9").status_code

    assert [status("POST", "geoparse", {"text": " " * 5_000}) for _ in range(2)] == [200, 200]
    assert {status("GET", path) for path in ("search?q=a", "/search?q=a", "/photon/api?q=a")} == {429}
    assert status("GET", "search?q=a", caller=owner) == 200
    assert status("GET", "/tiles/world/9/0/0") in (200, 204)
