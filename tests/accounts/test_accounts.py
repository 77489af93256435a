import re
import subprocess

import pytest
from django.conf import settings
from django.test import override_settings

from server.accounts import limits
from tests.support.people import Caller, fix

PASSWORD = "correct horse"


@pytest.fixture(autouse=True)
def quick_hashes():
    with override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"]):
        yield


@pytest.fixture
def admin(person):
    return person("boss", admin=True)


def secret_of(link):
    return link["url"].partition("=")[2]


def join(admin, name="member"):
    browser = Caller()
    browser.post("accounts", name=name, password=PASSWORD, link=secret_of(admin.post("invitations")))
    return browser


def sign_in(password, name="member", address="127.0.0.1"):
    return Caller().request("POST", "session", {"name": name, "password": password}, REMOTE_ADDR=address)


def test_the_first_start_prints_a_link_that_creates_the_administrator_once(quick_installation):
    installation = quick_installation()
    with installation.serve("--no-demo") as server:
        body = {"password": PASSWORD, "link": re.search(r"/#setup=(\w+)", server.log.read_text())[1]}
        assert server.http.post("/api/v1/accounts", json={"name": "first", **body}).json()["admin"] is True
        assert server.http.post("/api/v1/accounts", json={"name": "second", **body}).status_code == 400
        link = re.search(rf"{server.url}/#reset=(\w+)", installation.run("user", "reset", "first").stdout)[1]
        assert server.http.post("/api/v1/password-reset", json={"link": link, "password": "another phrase"}).is_success
    with installation.serve("--no-demo") as server:
        assert "#setup" not in server.log.read_text()


def test_joining_needs_an_invitation_unless_sign_up_is_open(admin, clock):
    body = {"name": "Member", "password": PASSWORD}
    assert Caller().refusal("POST", "accounts", body)[0] == 403
    stale = secret_of(admin.post("invitations"))
    clock(8 * 86_400)
    assert Caller().refusal("POST", "accounts", {**body, "link": stale})[0] == 400

    link = secret_of(admin.post("invitations"))
    assert "too common" in Caller().refusal("POST", "accounts", {**body, "password": "password", "link": link})[1]
    assert "taken" in Caller().refusal("POST", "accounts", {**body, "name": "BOSS", "link": link})[1]
    assert Caller().post("accounts", **body, link=link).items() >= {"name": "member", "admin": False}.items()
    with override_settings(OPEN_SIGN_UP=True):
        assert Caller().post("accounts", name="passer-by", password=PASSWORD)["official"] is False


def test_guessing_is_throttled_without_locking_the_owner_out(admin, clock):
    join(admin)
    most = limits.GUESSES_AT_ONE_ACCOUNT.most
    assert [sign_in("wrong").status_code for _ in range(most + 1)] == [401] * most + [429]
    assert sign_in(PASSWORD).status_code == 429
    assert [sign_in(PASSWORD, address="127.0.0.2").status_code for _ in range(most + 1)] == [200] * (most + 1)
    with override_settings(RATE_LIMITS=False):
        assert sign_in(PASSWORD).status_code == 200
    clock(limits.GUESSES_AT_ONE_ACCOUNT.seconds)
    assert sign_in(PASSWORD).status_code == 200


def test_a_reset_signs_other_browsers_out(admin):
    browser, link = join(admin), secret_of(admin.post("users/member/reset-link"))
    Caller().post("password-reset", link=link, password="something new")
    assert browser.refusal("GET", "account")[0] == 401
    assert (sign_in(PASSWORD).status_code, sign_in("something new").status_code) == (401, 200)
    assert Caller().refusal("POST", "password-reset", {"link": link, "password": "yet another"})[0] == 400


def test_changing_a_password_needs_the_old_one(admin):
    browser = join(admin)
    assert browser.refusal("PATCH", "account", {"new_password": "something new"})[0] == 403
    browser.call("PATCH", "account", {"new_password": "something new", "password": PASSWORD})
    assert (browser.get("account")["name"], sign_in("something new").status_code) == ("member", 200)


def test_signing_out_ends_the_session_on_the_server(admin):
    browser = join(admin)
    cookie = browser.client.cookies["hereabouts_session"]
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")
    copied = Caller(cookie.value)
    browser.call("DELETE", "session")
    assert copied.refusal("GET", "account")[0] == 401


def test_tokens_are_stored_hashed_and_can_be_revoked(owner, van):
    script = owner.post("tokens", name="script")
    # Closing the file in this process would drop SQLite's locks on it.
    stored = subprocess.check_output(["cat", *settings.DATA_FOLDER.glob("catalogue.sqlite*")])
    assert not any(token.encode() in stored for token in (owner.token, van.token, script["token"]))

    owner.call("DELETE", f"tokens/{script['id']}")
    renewed = Caller(owner.post(f"devices/{van.id}/token")["token"])
    assert Caller(script["token"]).refusal("GET", "account")[0] == van.refusal("POST", "positions", fix(0))[0] == 401
    assert renewed.post("positions", fix(0))["stored"] == 1


def test_the_operator_names_official_publishers(admin, owner):
    admin.call("PATCH", "users/owner", {"official": True})
    assert owner.publish("Road closed")["properties"]["official"] is True


def test_the_last_administrator_stays(admin, owner):
    assert admin.refusal("DELETE", "account")[0] == admin.refusal("PATCH", "users/boss", {"admin": False})[0] == 400


@pytest.mark.parametrize(
    "path", ["search?q=Oslo", "reverse?lat=0&lon=0", "resources/g3143244", "map", "/tiles/world/0/0/0"]
)
def test_the_operator_can_require_an_account_everywhere(owner, path):
    with override_settings(REQUIRE_SIGN_IN=True):
        assert (Caller().request("GET", path).status_code, owner.request("GET", path).status_code) == (401, 200)
