"""Every route and socket, as each kind of caller. A route that is not listed here fails the test."""

import re

from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus

from server.config.urls import socket_patterns
from tests.support.people import circle, fix

CALLERS = ("anonymous", "device", "stranger", "friend", "owner", "admin")  # the friend has the device shared with them
OK, BAD = 2, 400  # any success; let in, but with a made-up body

ANYONE = (OK, OK, OK, OK, OK, OK)
OPEN = (OK, 403, OK, OK, OK, OK)
WAY_IN = (BAD, 403, BAD, BAD, BAD, BAD)
USERS = (401, 403, OK, OK, OK, OK)
ADMINS = (401, 403, 403, 403, 403, OK)
OWN = (401, 403, 404, 404, OK, 404)
OWN_DEVICE = (401, 403, 404, 403, OK, 404)
SEEN_DEVICE = (401, 403, 404, OK, OK, 404)
DEVICES = (401, OK, 401, 401, 401, 401)

# Route, method: the path to call, the body, and what each caller gets. What destroys comes last.
API = {
    ("search", "GET"): ("search", None, OPEN),
    ("trending", "GET"): ("trending", None, OPEN),
    ("suggest", "GET"): ("suggest?q=caf", None, OPEN),
    ("for-you", "GET"): ("for-you", None, OPEN),
    ("profile", "GET"): ("profile", None, USERS),
    ("profile", "PATCH"): ("profile", {}, USERS),
    ("reverse", "GET"): ("reverse?lat=0&lon=0", None, OPEN),
    ("resources/<str:id>", "GET"): ("resources/{event}", None, OPEN),
    ("geoparse", "POST"): ("geoparse", {"text": "Floods in Cagliari"}, OPEN),
    ("related", "POST"): ("related", {"text": "Floods in Cagliari"}, OPEN),
    ("shared", "POST"): ("shared", {}, (303,) * 6),
    ("extension/<str:file>", "GET"): ("extension/firefox.xpi", None, OPEN),
    ("resources/<str:id>/status", "POST"): ("resources/{event}/status", {"values": {"seats": 1}}, USERS),
    ("map", "GET"): ("map", None, OPEN),
    ("schema", "GET"): ("schema", None, ANYONE),
    ("docs", "GET"): ("docs", None, ANYONE),
    ("events", "POST"): ("events", {"name": "x", "lat": 0, "lon": 0}, USERS),
    ("crawls", "POST"): ("crawls?q=quince", None, USERS),
    ("crawls/<id:id>", "GET"): ("crawls/{crawl}", None, OWN),
    ("submissions", "GET"): ("submissions", None, USERS),
    ("submissions", "POST"): ("submissions", {"name": "x", "lat": 0, "lon": 0}, USERS),
    ("submissions/<id:id>", "GET"): ("submissions/{submission}", None, OWN),
    ("session", "GET"): ("session", None, OPEN),
    ("session", "POST"): ("session", {}, WAY_IN),
    ("session", "DELETE"): ("session", None, OPEN),
    ("accounts", "POST"): ("accounts", {}, WAY_IN),
    ("password-reset", "POST"): ("password-reset", {}, WAY_IN),
    ("account", "GET"): ("account", None, USERS),
    ("account", "PATCH"): ("account", {}, USERS),
    ("tokens", "GET"): ("tokens", None, USERS),
    ("tokens", "POST"): ("tokens", {"name": "x"}, USERS),
    ("invitations", "POST"): ("invitations", None, ADMINS),
    ("users", "GET"): ("users", None, ADMINS),
    ("users/<str:name>", "PATCH"): ("users/spare", {"official": True}, ADMINS),
    ("users/<str:name>/reset-link", "POST"): ("users/spare/reset-link", None, ADMINS),
    ("positions", "POST"): ("positions?device={device}", fix(0), (401, OK, 404, 404, OK, 404)),
    ("devices", "GET"): ("devices", None, USERS),
    ("devices", "POST"): ("devices", {"name": "x"}, USERS),
    ("devices/<id:id>", "GET"): ("devices/{device}", None, SEEN_DEVICE),
    ("devices/<id:id>", "PATCH"): ("devices/{device}", {}, OWN_DEVICE),
    ("devices/<id:id>/positions", "GET"): ("devices/{device}/positions", None, SEEN_DEVICE),
    ("devices/<id:id>/import", "POST"): ("devices/{device}/import", {"features": []}, OWN_DEVICE),
    ("devices/<id:id>/track.<str:ending>", "GET"): ("devices/{device}/track.gpx", None, OWN_DEVICE),
    ("devices/<id:id>/shares", "GET"): ("devices/{device}/shares", None, OWN_DEVICE),
    ("devices/<id:id>/shares", "POST"): ("devices/{device}/shares", {"user": "spare"}, OWN_DEVICE),
    ("subscriptions", "GET"): ("subscriptions", None, USERS),
    ("subscriptions", "POST"): (
        "subscriptions",
        {"on": "silent", "seconds": 999, "device": 1},
        (401, 403, BAD, OK, OK, BAD),
    ),
    ("subscriptions/<id:id>", "GET"): ("subscriptions/{subscription}", None, OWN),
    ("subscriptions/<id:id>", "PATCH"): ("subscriptions/{subscription}", {}, OWN),
    ("alerts", "GET"): ("alerts", None, USERS),
    ("alerts/read", "POST"): ("alerts/read", {}, USERS),
    ("channels", "GET"): ("channels", None, USERS),
    ("channels", "POST"): ("channels", {}, (401, 403, BAD, BAD, BAD, BAD)),
    ("channels/<id:id>/test", "POST"): ("channels/{channel}/test", None, OWN),
    ("push-key", "GET"): ("push-key", None, OPEN),
    ("following", "PUT"): ("following", {}, WAY_IN),
    ("qr", "POST"): ("qr", {"text": "x"}, OPEN),
    ("search.<str:ending>", "GET"): ("search.csv", None, OPEN),
    ("account/export", "GET"): ("account/export", None, USERS),
    ("alerts", "DELETE"): ("alerts", None, USERS),
    ("channels/<id:id>", "DELETE"): ("channels/{channel}", None, OWN),
    ("subscriptions/<id:id>", "DELETE"): ("subscriptions/{subscription}", None, OWN),
    ("tokens/<id:id>", "DELETE"): ("tokens/{token}", None, OWN),
    ("submissions/<id:id>", "DELETE"): ("submissions/{submission}", None, OWN),
    ("events/<path:key>", "DELETE"): ("events/keyed", None, OWN),
    ("resources/<str:id>", "DELETE"): ("resources/{event}", None, (401, 403, 403, 403, OK, 404)),
    ("devices/<id:id>/positions", "DELETE"): ("devices/{device}/positions", None, OWN_DEVICE),
    ("devices/<id:id>/shares/<str:name>", "DELETE"): ("devices/{device}/shares/spare", None, OWN_DEVICE),
    ("users/<str:name>", "DELETE"): ("users/spare", None, ADMINS),
    ("devices/<id:id>/token", "POST"): ("devices/{second}/token", None, OWN_DEVICE),
    ("devices/<id:id>", "DELETE"): ("devices/{second}", None, OWN_DEVICE),
    ("account", "DELETE"): ("account", None, USERS),
}
ROUTES = {
    ("", "GET"): ("/", None, ANYONE),
    ("sw.js", "GET"): ("/sw.js", None, ANYONE),
    ("manifest.webmanifest", "GET"): ("/manifest.webmanifest", None, ANYONE),
    ("search", "GET"): ("/search?kind=event", None, OPEN),
    ("place/<str:id>", "GET"): ("/place/{event}", None, OPEN),
    ("opensearch.xml", "GET"): ("/opensearch.xml", None, ANYONE),
    ("opensearch/suggest", "GET"): ("/opensearch/suggest?q=hid", None, OPEN),
    ("trust", "GET"): ("/trust", None, (404,) * 6),
    ("trust/hereabouts.crt", "GET"): ("/trust/hereabouts.crt", None, (404,) * 6),
    ("healthz", "GET"): ("/healthz", None, ANYONE),
    ("community/v1/<str:name>", "POST"): ("/community/v1/hello", {}, (404,) * 6),  # it is off
    ("readyz", "GET"): ("/readyz", None, ANYONE),
    ("metrics", "GET"): ("/metrics", None, ADMINS),
    ("tiles/world/<int:zoom>/<int:x>/<int:y>", "GET"): ("/tiles/world/9/0/0", None, OPEN),
    ("tiles/<int:source>/<int:version>/<int:zoom>/<int:x>/<int:y>", "GET"): ("/tiles/1/1/9/0/0", None, OPEN),
    ("^ingest/owntracks/?$", "POST"): ("/ingest/owntracks", {}, DEVICES),
    ("^ingest/osmand/?$", "GET"): ("/ingest/osmand", None, DEVICES),
    ("^ingest/overland/?$", "POST"): ("/ingest/overland", {}, DEVICES),
    ("^ingest/traccar/?$", "POST"): ("/ingest/traccar", {}, (401,) * 6),
    (r"^nominatim/search(?:\.php)?/?$", "GET"): ("/nominatim/search?q=hidden", None, OPEN),
    (r"^nominatim/reverse(?:\.php)?/?$", "GET"): ("/nominatim/reverse?lat=0&lon=0", None, OPEN),
    (r"^nominatim/lookup(?:\.php)?/?$", "GET"): ("/nominatim/lookup?osm_ids=N1", None, OPEN),
    (r"^nominatim/status(?:\.php)?/?$", "GET"): ("/nominatim/status", None, OPEN),
    ("^photon/api/?$", "GET"): ("/photon/api?q=hidden", None, OPEN),
    ("^photon/reverse/?$", "GET"): ("/photon/reverse?lat=0&lon=0", None, OPEN),
    ("^photon/structured/?$", "GET"): ("/photon/structured?city=hidden", None, OPEN),
    ("^photon/status/?$", "GET"): ("/photon/status", None, OPEN),
    ("^ogc/?$", "GET"): ("/ogc/", None, OPEN),
    ("^ogc/api/?$", "GET"): ("/ogc/api", None, OPEN),
    ("^ogc/conformance/?$", "GET"): ("/ogc/conformance", None, OPEN),
    ("^ogc/collections/?$", "GET"): ("/ogc/collections", None, OPEN),
    (r"^ogc/collections/(?P<name>\w+)/?$", "GET"): ("/ogc/collections/events", None, OPEN),
    (r"^ogc/collections/(?P<name>\w+)/items/?$", "GET"): ("/ogc/collections/events/items", None, OPEN),
    (r"^ogc/collections/(?P<name>\w+)/items/(?P<id>\w+)/?$", "GET"): (
        "/ogc/collections/events/items/{event}",
        None,
        OPEN,
    ),
    **{(f"api/v1/{route}", method): expectation for (route, method), expectation in API.items()},
}
SOCKETS = {"ws/alerts": USERS, "ws/positions": (401, OK, OK, OK, OK, OK), "ws/crawls/<int:id>": OWN}


def routes_of(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes_of(pattern.url_patterns, route)
        elif view := getattr(pattern.callback, "cls", None):
            yield from ((route, method) for method in view().allowed_methods if method not in ("OPTIONS", "HEAD"))
        else:
            yield next((known for known in ROUTES if known[0] == route), (route, "any"))


def test_every_route_and_socket_is_listed():
    assert set(routes_of(get_resolver().url_patterns)) == set(ROUTES)
    assert {str(pattern.pattern) for pattern in socket_patterns} == set(SOCKETS)


def test_every_route_and_socket_as_every_caller(quick_installation, receiver):
    installation = quick_installation()
    installation.environment["HEREABOUTS_PRIVATE_HOSTS"] = "127.0.0.1"
    with installation.serve("--no-demo") as server:
        owner, friend, stranger, _ = (server.add_user(name) for name in ("owner", "friend", "stranger", "spare"))
        device, second = owner.device("Hidden van"), owner.device("Hidden car")
        for shared in (device, second):
            owner.post(f"devices/{shared.id}/shares", user="friend")
        owner.request("PATCH", "profile", {"interests": ["Hidden"]})
        owner.post("events", name="Public", key="keyed", lat=0, lon=0)
        installation.run("source", "add", receiver.url, "--type=site", "--visibility=members", "--on-demand=on")
        ids = {
            "crawl": owner.post("crawls?q=quince")["id"],
            "device": device.id,
            "second": second.id,
            "event": owner.post("events", name="Public", lat=0, lon=0)["id"],
            "subscription": owner.post("subscriptions", on="enter", name="Hidden", device=device.id, **circle())["id"],
            "channel": owner.post("channels", type="webhook", url=f"{receiver.url}/Hidden")["id"],
            "submission": owner.post("submissions", name="Public", lat=0, lon=0)["id"],
            "token": owner.post("tokens", name="Hidden")["id"],
        }
        device.post("positions", fix(0))
        callers = (server.client(None), device, stranger, friend, owner, server.add_user("admin", "--admin"))

        for path, expected in SOCKETS.items():
            for name, caller, status in zip(CALLERS, callers, expected, strict=True):
                try:
                    with caller.socket(f"/{path}?after=0&q=quince".replace("<int:id>", str(ids["crawl"]))) as socket:
                        assert status == OK, (path, name)
                        if path == "ws/positions" and name in ("device", "stranger", "admin"):
                            socket.send("[]")  # its answer comes after anything that the socket had to tell
                            assert "device" not in re.findall(r'"(\w+)":', socket.recv(10))
                except InvalidStatus:
                    assert status != OK, (path, name)

        for (_, method), (path, body, expected) in ROUTES.items():
            replies = [caller.request(method, path.format(**ids), body) for caller in callers]
            statuses = tuple(OK if reply.is_success else reply.status_code for reply in replies)
            assert statuses == expected, (method, path)
            for name, reply in zip(CALLERS, replies, strict=True):
                assert name in ("owner", "friend") or "Hidden" not in reply.text, (method, path, name)
