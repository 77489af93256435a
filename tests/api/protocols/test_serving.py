"""What holds for every protocol."""

import pytest
from django.test import override_settings
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from server.accounts import tokens
from server.accounts.limits import Limit
from server.accounts.models import TokenKind
from server.alerts import lifecycle
from server.api import clients
from server.api.access import COOKIE
from server.api.protocols import photon
from server.catalog.models import Resource
from server.sources.removal import remove
from tests.support.fixtures import reset_limits
from tests.support.people import Person
from tests.support.worlds import HERE, place, store

SHOWING_SECRETS = [
    "/nominatim/search?q=hidden",
    "/nominatim/search?q=Taide",  # by its street and its quarter
    "/nominatim/search?postalcode=99999",
    "/nominatim/reverse?lat=60.1701&lon=24.95",
    "/nominatim/lookup?osm_ids=N900",
    "/photon/api?q=hidd",
    "/photon/structured?street=Hidden&housenumber=9",
    "/photon/reverse?lat=60.1701&lon=24.95&limit=5",
    "/ogc/collections/places/items?limit=1000",
]


@pytest.fixture(scope="module")
def admin():
    person = Person("admin", admin=True)
    yield person
    lifecycle.delete_user(person.user)


def tells(reply):
    assert reply.status_code == 200
    return b"Hidden" in reply.content or b"99999" in reply.content


@pytest.mark.parametrize("url", SHOWING_SECRETS)
def test_a_private_source_needs_a_token_however_it_is_sent(client, towns, admin, url):
    assert tells(client.get(url, headers={"authorization": f"Bearer {admin.token}"}))
    assert tells(client.get(url, headers={"x-api-key": admin.token}))
    assert tells(client.get(f"{url}&key={admin.token}"))
    assert tells(client.get(f"{url}&api_key={admin.token}"))
    assert not tells(client.get(url))
    assert client.get(f"{url}&key=wrong").status_code == 401
    with override_settings(REQUIRE_SIGN_IN=True):
        assert client.get(url).status_code == 401
        assert tells(client.get(f"{url}&key={admin.token}"))


def test_a_private_item_and_the_links_to_it(client, towns, admin):
    url = f"/ogc/collections/places/items/{Resource.objects.get(own_id='node/900').pk}"
    assert client.get(url).status_code == 404
    links = client.get(url, {"key": admin.token}).json()["links"]
    assert [client.get(link["href"]).status_code for link in links] == [200, 200]


def test_any_site_may_read_so_a_cookie_never_counts(client, towns, admin):
    client.cookies[COOKIE] = tokens.issue(admin.user.pk, TokenKind.SESSION, "browser")[1]
    assert tells(client.get("/api/v1/search?q=hidden"))
    reply = client.get("/nominatim/search?q=hidden&json_callback=steal", headers={"origin": "https://example.org"})
    assert not tells(reply)
    assert reply["access-control-allow-origin"] == "*"
    assert "access-control-allow-credentials" not in reply
    preflight = client.options("/photon/api", headers={"access-control-request-headers": "authorization"})
    assert (preflight.status_code, preflight["access-control-allow-origin"]) == (204, "*")
    assert "Authorization" in preflight["access-control-allow-headers"]
    assert client.get("/photon/api")["access-control-allow-origin"] == "*"
    assert client.post("/photon/api").status_code == 405


@override_settings(RATE_LIMITS=True)
def test_only_strangers_without_a_token_are_limited(client, towns, admin, monkeypatch):
    monkeypatch.setattr(clients, "BLOCK", 2)
    monkeypatch.setattr(clients, "BLOCKS_FROM_A_STRANGER", Limit("requests", 1, 3_600))

    def replies(address, **parameters):
        return [client.get("/nominatim/status", parameters, REMOTE_ADDR=address) for _ in range(6)]

    limited = replies("8.8.8.8")
    assert [reply.status_code for reply in limited] == [200, 200, 200, 200, 429, 429]
    assert int(limited[-1]["retry-after"]) > 0
    assert {reply.status_code for reply in replies("8.8.8.8", key=admin.token) + replies("192.168.1.2")} == {200}
    reset_limits()


def test_what_is_loaded_later_is_seen_at_once(get):
    def answer():
        return get("/nominatim/reverse", format="json", **HERE._asdict())["osm_id"]

    assert answer() == 10
    store([place("Katu 2", kind="address", source_id="node/77")], "later")
    assert "osm_id" not in get("/nominatim/reverse", format="json", **HERE._asdict())
    remove("later")
    assert answer() == 10


NAMES = [
    *("street", "city", "country", "postalcode", "amenity", "viewbox", "bounded", "exclude_place_ids", "osm_ids"),
    *("accept-language", "polygon_svg", "polygon_kml", "datetime", "after"),
    *(name for name in photon.SEARCH if "key" not in name),
]
PIECES = [
    "Katu",
    "1",
    ",",
    " ",
    "-",
    '"',
    "[",
    "]",
    "=",
    "cafe",
    " in ",
    " near ",
    " OR ",
    "00100",
    "60.17",
    "\0",
    "東",
    "1e308",
    "/",
]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["nominatim/search", "photon/api", "photon/structured", "ogc/collections/events/items"]),
    st.dictionaries(
        st.sampled_from(["q"] * 20 + NAMES), st.lists(st.sampled_from(PIECES), max_size=5).map("".join), max_size=3
    ),
)
def test_no_input_makes_it_fail(client, towns, path, parameters):
    assert client.get(f"/{path}", parameters).status_code in (200, 400)
