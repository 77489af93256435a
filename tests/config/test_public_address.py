"""What an HTTPS address in HEREABOUTS_URL turns on, and what must go on working beside it."""

import pytest
from django.test import Client, override_settings

from server.accounts import tokens
from server.accounts.models import TokenKind
from server.api.access import COOKIE
from server.config.middleware import is_known_host
from tests.support.people import fix

NAME = "near.example.org"
PLAIN = {"x-forwarded-proto": "http"}


@pytest.fixture
def public():
    https = {"HTTPS_ONLY": True, "SECURE_HSTS_SECONDS": 60, "CSRF_COOKIE_SECURE": True}
    with override_settings(PUBLIC_URL=f"https://{NAME}", PUBLIC_HOST=NAME, PUBLIC_NETLOC=NAME, **https):
        yield
    is_known_host.cache_clear()


def visitor(host=NAME, **headers):
    return Client(headers={"host": host, **headers}, enforce_csrf_checks=True)


def test_djangos_deployment_check_is_clean(installation):
    installation.environment["HEREABOUTS_URL"] = f"https://{NAME}"
    assert "no issues (3 silenced)" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_plain_http_through_a_proxy_is_sent_to_https(public):
    reply = visitor(**PLAIN).get("/search?q=caf%C3%A9")
    assert (reply.status_code, reply["Location"]) == (308, f"https://{NAME}/search?q=caf%C3%A9")
    secure = visitor().get("/search", secure=True)
    assert (secure["Strict-Transport-Security"], secure["X-Frame-Options"]) == ("max-age=60", "DENY")


def test_loopback_checks_trackers_and_silent_proxies_are_not_redirected(public, van):
    assert visitor("127.0.0.1:8000", **PLAIN).get("/search").status_code == 200
    assert visitor().get("/search").status_code == 200
    assert visitor(**PLAIN).get("/healthz").status_code == 200
    assert visitor(**PLAIN).post("/ingest/osmand", {"id": van.token, **fix(0)}).status_code == 200
    assert len(van.history()) == 1


def test_only_the_public_name_is_bound_to_https(public, person):
    session = tokens.issue(person("operator", admin=True).user.pk, TokenKind.SESSION, "")[1]
    forms = [visitor(host, cookie=f"{COOKIE}={session}").get("/admin/catalog/source/add/") for host in (NAME, "[::1]")]
    assert [form.cookies["csrftoken"]["secure"] for form in forms] == [True, False]
    assert "Strict-Transport-Security" not in visitor("localhost:8443").get("/search", secure=True)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((f"/ingest/{app}", 401) for app in ("owntracks", "osmand", "overland", "traccar")),
        ("/api/v1/positions", 401),
        ("/api/v1/shared", 303),
        ("/community/v1/hello", 404),
    ],
)
def test_apps_and_nodes_need_no_csrf_token(path, status):
    assert visitor("localhost").post(path, {}, "application/json").status_code == status
