"""A real server, sending to real receivers on loopback."""

import base64
import itertools
import json
import time

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from standardwebhooks import Webhook
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.installation import Installation, wait_until
from tests.support.people import circle, fix
from tests.support.receivers import BrowserKeys
from tests.support.worlds import away

numbers = itertools.count(1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("delivery") / "data")
    installation.environment |= {"HEREABOUTS_PRIVATE_HOSTS": "127.0.0.1", "HEREABOUTS_PUSH_CONTACT": "ops@example.org"}
    with installation.serve("--no-demo") as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def user(server):
    """With a subscription to an area of their own, in which `publish` raises an alert."""
    number = next(numbers)
    user, (lon, lat) = server.add_user(f"user{number}"), away(10_000 * number)
    user.post("subscriptions", on="match", **circle(100, (lon, lat)))
    user.publish = lambda name, **fields: user.post("events", name=name, lon=lon, lat=lat, **fields)
    return user


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


def test_a_push_is_signed_and_encrypted(user, receiver):
    browser = BrowserKeys()
    user.post("channels", type="push", url=f"{receiver.url}/push", keys=browser.public)
    event = user.publish("Tulva " + "🌊" * 190, text="🌊" * 5_000)
    (request,) = wait_until(lambda: receiver.received)

    token, key = (part.partition("=")[2] for part in request.headers["authorization"].removeprefix("vapid ").split(","))
    signed, _, signature = token.rpartition(".")
    assert key == user.get("push-key")["key"]
    halves = (int.from_bytes(decoded(signature)[start : start + 32]) for start in (0, 32))
    public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(key))
    public.verify(encode_dss_signature(*halves), signed.encode(), ec.ECDSA(hashes.SHA256()))
    claims = json.loads(decoded(signed.split(".")[1]))
    assert (claims["aud"], claims["sub"]) == (receiver.url, "mailto:ops@example.org")
    assert time.time() < claims["exp"] < time.time() + 86_400

    content = browser.decrypt(request.body)
    assert (content["title"][:5], content["resource"]) == ("Tulva", event["id"])
    assert int(request.headers["ttl"]) > 0
    assert len(request.body) < 2_800


def test_dead_push_endpoints_are_removed(user, receiver):
    receiver.answers = {"/0": [410], "/3": [410], "/7": [404]}
    for number in range(8):
        user.post("channels", type="push", url=f"{receiver.url}/{number}", keys=BrowserKeys().public)
    user.publish("Flood")
    wait_until(lambda: [bool(each["last_success_at"]) for each in user.get("channels")["results"]] == [True] * 5)
    assert sorted(request.path for request in receiver.received) == [f"/{number}" for number in range(8)]


def test_a_webhook_is_signed_and_retried_under_one_id(user, receiver):
    receiver.answers = {"/hook": [500]}
    secret = user.post("channels", type="webhook", url=f"{receiver.url}/hook")["secret"]
    user.publish("Flood")
    wait_until(lambda: len(receiver.received) == 2)
    first, second = (Webhook(secret).verify(request.body, request.headers) for request in receiver.received)
    assert first == second
    assert (first["type"], first["alerts"][0]["title"]) == ("alert", "Flood")
    assert {request.headers["webhook-id"] for request in receiver.received} == {first["id"]}
    assert "500" in user.get("channels")["results"][0]["last_error"]


def test_a_redirect_is_not_followed(user, receiver):
    receiver.answers = {"/hook": [307]}
    user.post(f"channels/{user.post('channels', type='webhook', url=f'{receiver.url}/hook')['id']}/test")
    assert "307" in wait_until(lambda: user.get("channels")["results"][0]["last_error"])
    assert receiver.at("/redirected") == []


def test_ntfy_gets_coordinates_only_on_request(user, receiver):
    user.post("channels", type="ntfy", url=f"{receiver.url}/plain", token="tk_1")
    user.post("channels", type="ntfy", url=f"{receiver.url}/located", coordinates=True)
    event = user.publish("Café\r\nX-Injected: 1")
    wait_until(lambda: len(receiver.at("/")) == 2)
    located, plain = sorted(receiver.received, key=lambda request: request.json()["topic"])
    assert plain.json() == {
        "topic": "plain",
        "title": "Café\r\nX-Injected: 1",
        "message": plain.json()["message"],
        "priority": 3,
    }
    assert (plain.headers["authorization"], "60." in plain.body.decode()) == ("Bearer tk_1", False)
    assert located.json()["click"] == "geo:{1},{0}".format(*event["properties"]["point"])


def test_a_stalled_receiver_delays_no_other(user, receiver):
    for path in ("/stalled", "/quick"):
        user.post("channels", type="webhook", url=receiver.url + path)
    for name in "abc":
        user.publish(name)
    wait_until(lambda: len(receiver.at("/quick")) == 3)
    assert [request.json()["title"] for request in receiver.at("/quick")] == ["a", "b", "c"]
    assert user.get("channels")["results"][0].items() >= {"waiting": 3, "last_error": None}.items()


def received(socket):
    return json.loads(socket.recv(timeout=8))  # sooner than the polling behind the wake-ups


def test_a_socket_replays_what_was_missed_and_goes_on(user):
    for name in "abc":
        user.publish(name)
    wait_until(lambda: user.get("alerts")["last"] == 3)
    with user.socket("/ws/alerts?after=1") as behind, user.socket("/ws/alerts") as fresh:
        user.publish("d")
        assert [received(behind) for _ in range(3)] == user.get("alerts?after=1")["results"]
        assert received(fresh)["title"] == "d"


def test_revoking_a_token_closes_its_socket(server, user):
    token = user.post("tokens", name="tablet")
    with server.client(token["token"]).socket("/ws/alerts") as socket:
        user.request("DELETE", f"tokens/{token['id']}")
        with pytest.raises(ConnectionClosed, match="4401"):
            received(socket)


def test_another_site_cannot_use_the_cookie(server):
    link = server.installation.run("user", "invite").stdout.split("=")[-1].strip()
    joined = server.http.post("/api/v1/accounts", json={"name": "browser", "password": "a long phrase", "link": link})
    server.http.cookies.clear()
    cookie, anonymous = joined.headers["set-cookie"].partition(";")[0], server.client(None)
    with anonymous.socket("/ws/alerts", cookie=cookie, origin=server.url):
        pass
    with pytest.raises(InvalidStatus):
        anonymous.socket("/ws/alerts", cookie=cookie, origin="http://127.0.0.1:1")
    for origin, status in ((server.url, 201), ("http://127.0.0.1:1", 403), ("null", 403)):
        reply = server.http.post("/api/v1/devices", json={"name": "x"}, headers={"cookie": cookie, "origin": origin})
        assert reply.status_code == status


def test_positions_go_in_and_come_out_live_while_a_share_lasts(server, user):
    van, friend = user.device(), server.add_user("friend")
    van.post("positions", fix(5_000))
    user.post(f"devices/{van.id}/shares", user="friend")
    with van.socket("/ws/positions") as reporting, friend.socket("/ws/positions") as watching:
        reporting.send("not JSON")
        assert "error" in received(reporting)
        reporting.send(json.dumps(now := fix(0, SSID="Home network")))
        assert received(reporting)["stored"] == 1
        position = received(watching)["position"]
        assert (position["lon"], "SSID" in position) == (now["lon"], False)
        user.request("DELETE", f"devices/{van.id}/shares/friend")
        assert received(watching) == {"device": van.id, "position": None}


def test_a_timer_fires_by_itself(user):
    van = user.device()
    user.post("subscriptions", on="dwell", device=van.id, seconds=1, **circle())
    with user.socket("/ws/alerts") as socket:
        van.post("positions", fix(0))
        assert received(socket)["on"] == "dwell"


def test_a_chunked_message_is_read_and_no_token_is_logged(server, user):
    van = user.device()
    body = json.dumps({"_type": "location", "lat": 60.654321, "lon": 24}).encode()
    server.http.post("/ingest/owntracks", content=iter([body[:9], body[9:]]), auth=("u", van.token))
    server.http.get(f"/ingest/osmand?id={van.token}&lat=60.654322&lon=24")
    with pytest.raises(InvalidStatus):
        van.socket(f"/ws/nowhere?token={van.token}")
    assert len(user.get(f"devices/{van.id}/positions")["results"]) == 2
    assert not any(secret in server.log.read_text() for secret in (van.token, "60.65432"))


def test_a_body_past_the_limit_is_refused(server, user):
    reply = server.http.post("/api/v1/events", content=iter([b" " * 1_000_000] * 11), headers=user.headers)
    assert reply.status_code == 413
