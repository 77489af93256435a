import base64
import subprocess

import pytest

from server.common.errors import Refusal
from server.common.progress import SILENT
from server.sources import defining
from server.sources.site import signing
from server.sources.site.messages import Credentials
from tests.support.sites import Crawled, Site, page

PASSWORD = "pä ss&wörd"
FORM = (
    '<form action="/search"><input name="q"></form><form method="post" action="{}"><input name="who">'
    '<input type="hidden" name="token" value="t1"><input type="password" name="secret"></form>'
)


def guarded(site, admits):
    def guard(content):
        return lambda visit: content if admits(visit) else (302, {"Location": "/login"}, "")

    def login(visit):
        if visit.values == {"who": "clerk", "token": "t1", "secret": PASSWORD}:
            return 302, {"Set-Cookie": "in=yes", "Location": "/"}, ""
        return page("Sign in", text=FORM.format("/login"))

    home = page("Intranet", "minutes", "logout", ("bye", "Sign out"))
    site.pages = {"/": guard(home), "/minutes": guard(page("Minutes")), "/login": login}


def test_signed_in_pages_are_never_public(site, client):
    guarded(site, lambda visit: visit.headers.get("Cookie") == "in=yes")
    crawled = Crawled(site)
    signing.sign_in("site", Credentials("clerk", "wrong", f"{site.url}/login"))
    with pytest.raises(Refusal, match="did not accept the name and password"):
        crawled.run()
    signing.sign_in("site", Credentials("clerk", PASSWORD, f"{site.url}/login"))
    crawled.run()
    assert (crawled.titles, crawled.source.visibility) == (["Intranet", "Minutes"], "private")
    assert not {"/logout", "/bye"} & set(site.paths())
    assert "Minutes" not in client.get("/api/v1/search?q=minutes&kind=page").text
    with pytest.raises(Refusal, match="sign-out"):
        defining.change("site", defining.Wishes(visibility="public"))
    with pytest.raises(Refusal, match="sign-out"):
        defining.change("site", defining.NO_WISHES, "https://example.org/")
    defining.change("site", defining.Wishes(visibility="members"))

    signing.sign_out("site", SILENT)
    defining.change("site", defining.Wishes(visibility="public"))
    assert crawled.titles == []
    crawled.run()
    assert crawled.titles == ["Sign in"]


def test_a_session_that_ends_is_begun_again_and_a_stale_cookie_removes_nothing(site):
    requests_left, names = [0], ["how-to-delete-records", *"abcdefghijkl"]

    def login(visit):
        if visit.method == "GET":
            return page("Sign in", text=FORM.format("/login"))
        requests_left[0] = 10
        return page("Welcome")

    def inside(visit):
        requests_left[0] -= 1
        is_in = requests_left[0] >= 0 or (visit.path == "/" and "X-Key" in visit.headers)
        return page(f"Of {visit.path}x", *names) if is_in else (302, {"Location": f"/login?next={visit.path}"}, "")

    site.pages = {"/login": login, "/": inside, **{f"/{name}": inside for name in names}}
    crawled = Crawled(site)
    signing.sign_in("site", Credentials("clerk", PASSWORD, f"{site.url}/login"))
    crawled.run()
    assert len(crawled.titles) == 14

    requests_left[0] = 0
    signing.sign_in("site", Credentials(header="X-Key: stale"))
    assert crawled.run().skipped == {"that failed, and will be tried again": 13}
    assert len(crawled.titles) == 14


def test_credentials_go_to_no_other_host(site, monkeypatch):
    monkeypatch.setattr("django.conf.settings.PRIVATE_HOSTS", ["127.0.0.1"])
    with Site({"/": page("Other")}) as other:
        site.pages = {
            "/robots.txt": (302, {"Location": f"{other.url}/rules"}, ""),
            "/": page("Home", other.url),
            "/login": page("Sign in", text=FORM.format(other.url)),
        }
        crawled = Crawled(site, scope=f"/ {other.url}/")
        signing.sign_in("site", Credentials(header="X-Key: hush"))
        crawled.run()
        assert crawled.titles == ["Home", "Other"]
        assert {visit.headers.get("X-Key") for visit in site.visits()} == {"hush"}
        signing.sign_in("site", Credentials("clerk", "hush", f"{site.url}/login"))
        with pytest.raises(Refusal, match="would send the password to"):
            crawled.run()
        assert "hush" not in str(other.answered)


def test_the_command_takes_a_password_from_a_pipe_and_never_shows_it(quick_installation):
    installation = quick_installation()
    basic = "Basic " + base64.b64encode(f"clerk:{PASSWORD}".encode()).decode()
    installation.environment["HEREABOUTS_CRAWL_DELAY"] = "0"
    with Site() as site:
        guarded(site, lambda visit: visit.headers.get("Authorization") == basic)
        installation.run("source", "add", site.url, "--type", "site", "--name", "inside")
        process = installation.start("site", "sign-in", "inside", "--user", "clerk", stdin=subprocess.PIPE)
        process.communicate(PASSWORD + "\n")
        assert "2 pages" in installation.run("source", "run", "inside").stdout
    assert PASSWORD not in installation.run("source", "show", "inside").stdout
