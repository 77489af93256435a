import re
import sqlite3
from contextlib import closing
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from server.accounts import tokens, users
from server.accounts.models import TokenKind
from server.api.access import COOKIE
from server.catalog.models import Source
from server.sources.running import run_next_due
from server.sources.site import signing
from server.sources.site.messages import Credentials
from server.sources.workspace import upload_name
from server.storage.files import files
from tests.support.postgres import PASSWORD
from tests.support.tables import cafes, held_by, load, saved
from tests.support.worlds import names

LIST = "/admin/catalog/source/"


class Browser:
    def __init__(self, name=None, admin=False):
        self.client = Client(headers={"host": "localhost"}, enforce_csrf_checks=True)
        if name:
            self.client.cookies[COOKIE] = tokens.issue(users.create(name, admin=admin).pk, TokenKind.SESSION, "")[1]

    def read(self, path):
        return self.client.get(path, follow=True).text

    def send(self, path, **fields):
        """With the page's other fields as they were."""
        page = self.read(path)
        form = dict(re.findall(r'<input type="(?:text|hidden)" name="(\w+)" value="([^"]*)"', page))
        form = {name: unescape(value) for name, value in form.items()}
        for name, choices in re.findall(r'<select name="(\w+)"(.*?)</select>', page, re.DOTALL):
            form[name] = re.search(r'value="(\w*)" selected', choices)[1]
        return self.client.post(path, form | fields, follow=True).text


@pytest.fixture
def operator(person):
    return Browser("operator", admin=True)


def page_of(name, action="change"):
    return f"{LIST}{Source.objects.get(name=name).pk}/{action}/"


def test_only_administrators_get_in(operator, tmp_path):
    load(saved(tmp_path / "hidden.csv", cafes(1)))
    pages = [
        "/admin/",
        LIST,
        f"{LIST}add/",
        f"{LIST}find/",
        *(page_of("hidden", to) for to in ("change", "delete", "history")),
    ]
    for browser, status in ((Browser(), 401), (Browser("member"), 403), (operator, 200)):
        assert {browser.client.get(page, follow=True).status_code for page in pages} == {status}
    assert operator.client.post(page_of("hidden", "delete"), {"post": "yes"}).status_code == 403  # without the form
    assert not Source.objects.get().request


def test_a_source_is_added_scheduled_held_accepted_and_removed(operator, publisher):
    url = publisher.put("/cafes.csv", cafes(10))
    operator.send(f"{LIST}add/", url=url, every="6h", seen_by="public", terms="<b>CC0</b>")
    assert run_next_due()
    listing = operator.read(LIST)
    assert all(f">{cell}<" in listing for cell in ("10", "ok", "6h", "&lt;b&gt;CC0&lt;/b&gt;"))
    publisher.put("/cafes.csv", cafes(1))
    operator.send(LIST, action="run_now", _selected_action=Source.objects.get().pk)
    assert run_next_due()
    assert "would remove 9 of the 10" in operator.read(LIST)
    operator.send(page_of("cafes"), _force="Accept")
    assert run_next_due()
    assert (names("cafe"), Source.objects.get().interval) == (["Café 1"], 21_600)
    operator.send(page_of("cafes", "delete"))
    assert names("cafe", source="cafes") == []
    assert run_next_due()
    assert not Source.objects.exists()


def test_an_upload_that_lacks_its_crs_is_mended_in_the_form(operator):
    operator.send(f"{LIST}add/", upload=SimpleUploadedFile("grid.csv", b"name,x,y\n<i>A,385700,6672126\nB,<u>,1"))
    assert run_next_due()
    assert "does not state its CRS" in operator.read(page_of("grid"))
    operator.send(page_of("grid"), crs="EPSG:3067")
    assert run_next_due()
    assert [each.name for each in held_by("grid").values()] == ["<i>A"]
    assert "line 3 (1 &lt;u&gt;)" in operator.read(page_of("grid"))
    operator.send(
        page_of("grid"), upload=SimpleUploadedFile("grid.csv", b"name,x,y\n<i>A,385700,6672126\nB,385800,6672126")
    )
    assert run_next_due()
    assert (len(held_by("grid")), run_next_due()) == (2, False)
    kept = files().path_of(upload_name(Source.objects.get().pk))
    operator.send(page_of("grid", "delete"))
    assert run_next_due()
    assert not kept.exists()


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({}, "either an address or a file"),
        ({"url": "ftp://127.0.0.1/a.csv"}, "starts with https://"),
        ({"url": f"sqlite:///{__file__}"}, "added in the shell"),
        ({"url": __file__}, "Give a web address"),
        ({"url": "geofabrik:x", "every": "soon"}, "time between runs"),
        ({"url": "geofabrik:x", "title": "events"}, "built-in"),
        ({"url": "geofabrik:x", "credit_link": "javascript:alert(1)"}, "must start with"),
    ],
)
def test_a_bad_form_says_why(operator, fields, error):
    assert error in operator.send(f"{LIST}add/", **fields)
    assert not Source.objects.exists()


def test_a_data_set_from_a_catalogue_is_added_with_its_licence(operator, publisher):
    file = {"format": "CSV", "url": publisher.put("/1.csv", cafes(2))}
    package = {"title": "Cafés <script>", "license_title": "CC BY", "resources": [file]}
    publisher.put("/api/3/action/package_search", {"result": {"results": [package]}})
    page = operator.send(f"{LIST}find/", catalogue=publisher.url, words="cafe")
    assert "Cafés &lt;script&gt;" in page
    operator.send(re.search(r'href="([^"]+)" class="addlink"', page)[1].replace("&amp;", "&"))
    assert run_next_due()
    assert (Source.objects.get().licence, len(held_by("cafes-script"))) == ("CC BY", 2)


def test_a_database_is_added_and_picked_from_without_showing_its_password(operator, postgres):
    database = postgres.new_database()
    database.execute(
        """CREATE TABLE "<b>" (name text, "a, b" text, token text); INSERT INTO "<b>" VALUES ('A', 'B', 'C')"""
    )
    pages = [operator.send(f"{LIST}add/", url=database.url, every="soon")]
    assert "Type it again" in pages[0]
    pages += [operator.send(f"{LIST}add/", url=database.url.replace("127.0.0.1", "bad host"))]
    pages += [operator.send(f"{LIST}add/", url=database.bare_url, password="wrong", title="town")]
    assert "password authentication failed" in pages[-1]
    pages += [operator.send(page_of("town"), password=PASSWORD), operator.read(page_of("town", "tables"))]
    assert "&quot;&lt;b&gt;&quot;: 1 row, 0 foreign keys point to it" in pages[-1]
    for ticked, indexed in (({'of "<b>"': ["a, b"]}, {"a, b"}), ({"whole": '"<b>"'}, {"name", "a, b"})):
        pages += [operator.send(page_of("town", "tables"), **ticked)]
        assert run_next_due()
        assert [set(each.tags) for each in held_by("town").values()] == [{"table", *indexed}]
        assert operator.read(page_of("town", "tables")).count(" checked") == 1
    pages += [operator.send(page_of("town"), _run="Run"), operator.read(page_of("town", "history"))]
    assert run_next_due()
    assert Source.objects.values_list("visibility", "error").get() == ("private", "")
    assert PASSWORD[:4] not in "".join(pages)
    assert Browser("member").client.get(page_of("town", "tables")).status_code == 403


def test_an_uploaded_database_is_private_and_picked_from(operator, tmp_path):
    with closing(sqlite3.connect(tmp_path / "town.db")) as database:
        database.executescript("CREATE TABLE parks (name text); INSERT INTO parks VALUES ('Green')")
    operator.send(f"{LIST}add/", upload=SimpleUploadedFile("town.db", (tmp_path / "town.db").read_bytes()))
    assert run_next_due()
    assert "Pick tables" in operator.read(page_of("town"))
    operator.send(page_of("town", "tables"), _all="All")
    assert run_next_due()
    assert (Source.objects.get().visibility, len(held_by("town"))) == ("private", 1)


def test_a_site_that_signs_in_cannot_be_made_public_and_its_password_is_not_shown(operator, publisher):
    assert "takes a number" in operator.send(f"{LIST}add/", url=publisher.url, source_type="site", pages="many")
    operator.send(f"{LIST}add/", url=publisher.url, title="inside", source_type="site", pages="50")
    signing.sign_in("inside", Credentials("clerk", "hush-hush"))
    reply = operator.send(page_of("inside"), seen_by="public")
    assert ("signs in" in reply, "hush-hush" in reply, Source.objects.get().visibility) == (True, False, "private")
