"""One set of awkward texts, through each way in and out. Every output is read back by a parser of its format."""

import csv
import io
import json
import re
import shlex
import sqlite3
import zipfile
from contextlib import closing

import pytest
from django.core.management import call_command
from django.test import Client
from lxml import etree, html
from prometheus_client.parser import text_string_to_metric_families

from server.accounts import tokens
from server.accounts.models import TokenKind
from server.alerts import lifecycle
from server.alerts.channels import ntfy, webhook
from server.alerts.outbox import Message
from server.api.access import COOKIE
from server.catalog.models import Source
from server.config.management.sources import told
from server.config.terminal import TerminalProgress
from server.index import indexer
from server.sources import running
from server.sources.defining import Wishes
from tests.support.awkward import AWKWARD, OBEYED, seen
from tests.support.fixtures import reset_limits
from tests.support.people import Person, circle
from tests.support.tables import held_by, load, saved
from tests.support.worlds import HERE, away, place, store

PLACES, EVENTS, SUBMITTED = ([f"{text} {word}" for text in AWKWARD] for word in ("kiosk", "party", "stall"))
NAMES = [*PLACES, *EVENTS, *SUBMITTED]
SOURCE = "<b>\"a\\ & 'b' $(id) [/x] {0}"
AROUND = {"lat": HERE.lat, "lon": HERE.lon, "radius": 5_000, "limit": 100}


def point(number):
    return {"type": "Point", "coordinates": list(away(200 * number))}


@pytest.fixture(scope="module", autouse=True)
def operator(module_catalogue, tmp_path_factory):
    operator = Person("operator", admin=True)
    features = [
        {"type": "Feature", "geometry": point(n), "properties": {"name": name, text: text, "street": text, "url": url}}
        for n, (text, name) in enumerate(zip(AWKWARD, PLACES, strict=True))
        for url in [("javascript:alert(1)", "data:text/html,x", 'https://example.org/"><b>')[n % 3]]
    ]
    path = saved(
        tmp_path_factory.mktemp("odd") / "odd.json", json.dumps({"type": "FeatureCollection", "features": features})
    )
    running.load(path, SOURCE, Wishes(credit=AWKWARD[0], licence=AWKWARD[1], options={}))
    indexer.catch_up()
    operator.subscribe("match", name=AWKWARD[0], kind="event", **circle(5_000))
    for number, text in enumerate(AWKWARD):
        lon, lat = point(number)["coordinates"]
        event = operator.post("events", name=EVENTS[number], text=text, key=text, lat=lat, lon=lon)
        operator.post(f"resources/{event['id']}/status", values={SOURCE: text})
        operator.post("submissions", name=SUBMITTED[number], text=text, opening_hours=text, lat=lat, lon=lon)
    operator.alerts = operator.new_alerts()
    yield operator
    lifecycle.delete_user(operator.user)
    reset_limits()


@pytest.fixture(scope="module")
def browser(operator):
    session = tokens.issue(operator.user.pk, TokenKind.SESSION, "")[1]
    return Client(headers={"host": "localhost", "cookie": f"{COOKIE}={session}"})


def get(browser, path, **parameters):
    reply = browser.get(path, parameters)
    assert reply.status_code == 200, reply.getvalue()
    return reply.getvalue()


def lost(expected, found):
    whole = seen("".join(found))
    return [text for text in expected if seen(text) not in whole]


def words_of_page(content):
    """Once it is clear that none of them has become an element, a handler or a link that runs."""
    page = html.fromstring(content.decode())
    assert page.xpath("//script[not(@src)] | //b | //@*[starts-with(name(), 'on')]") == []
    assert [link for link in page.xpath("//@href | //@src") if not re.match("[/#?]|https?://|geo:", link)] == []
    return [page.text_content(), *page.xpath("//@value")]


def strings_in(value):
    if isinstance(value, dict | list):
        return [
            text
            for each in (value.items() if isinstance(value, dict) else [value])
            for inner in each
            for text in strings_in(inner)
        ]
    return [str(value)]


def test_pages(browser):
    assert lost([*NAMES, f"{SOURCE}: {AWKWARD[0]}"], words_of_page(get(browser, "/search", **AROUND))) == []
    for feature in json.loads(get(browser, "/api/v1/search", **AROUND))["features"]:
        found = feature["properties"]
        assert lost([found["name"], found["source"]], words_of_page(get(browser, f"/place/{found['id']}"))) == []


def test_the_admin(browser):
    own = f"/admin/catalog/source/{Source.objects.get(name=SOURCE).pk}"
    shown = {
        "/admin/catalog/source/": [SOURCE, AWKWARD[1]],
        f"{own}/change/": [SOURCE, *AWKWARD[:2]],
        f"{own}/delete/": [SOURCE],
        "/admin/catalog/submission/": SUBMITTED,
    }
    for path, texts in shown.items():
        assert lost(texts, words_of_page(get(browser, path))) == []


@pytest.mark.parametrize("name", PLACES, ids=range(len(PLACES)))
def test_a_query_is_words_and_finds_its_place(browser, name):
    found = json.loads(get(browser, "/api/v1/search", q=name, **AROUND))["features"]
    assert seen(name) in [seen(feature["properties"]["name"]) for feature in found]
    assert lost([name], words_of_page(get(browser, "/search", q=name, **AROUND))) == []
    assert json.loads(get(browser, "/opensearch/suggest", q=name))[0] == name
    feed = browser.get("/api/v1/search.atom", {"q": name, **AROUND, "limit": 1})
    assert lost([name], [etree.fromstring(feed.content).findtext("{*}title")]) == []
    assert re.fullmatch(r'(<[\w:/.?&=%+*~-]+>; rel="next")?', feed.get("Link", ""))
    answer = etree.fromstring(get(browser, "/nominatim/search", q=name, format="xml"))
    assert lost([name], [answer.get("querystring")]) == []


@pytest.mark.parametrize(("ending", "path"), [("gpx", "{*}wpt/{*}name"), ("atom", "{*}entry/{*}title")])
def test_xml_files(browser, ending, path):
    root = etree.fromstring(get(browser, f"/api/v1/search.{ending}", **AROUND))
    assert sorted(seen(each.text) for each in root.findall(path)) == sorted(map(seen, NAMES))


def test_each_x3d_label_is_one_string(browser):
    scene = etree.fromstring(get(browser, "/api/v1/search.x3d", **AROUND))
    labels = [shlex.split(text.get("string")) for text in scene.iter("Text")]  # X3D quotes as a shell does
    assert sorted(seen(label.partition(". ")[2]) for (label,) in labels) == sorted(map(seen, NAMES))


def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_at(browser):
    text = get(browser, "/api/v1/search.csv", **AROUND).decode("utf-8-sig")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []
    names = [row["name"] for row in csv.DictReader(io.StringIO(text, newline=""))]
    assert sorted(seen(name).replace("'", "") for name in names) == sorted(
        seen(name).replace("'", "") for name in NAMES
    )


@pytest.mark.parametrize("ending", ["csv", "gpx"])
def test_a_download_can_be_printed_to_a_terminal(browser, ending):
    text = get(browser, f"/api/v1/search.{ending}", **AROUND).decode()
    assert "[2J" in text
    assert set(OBEYED.findall(text)) <= {"\r", "\t"}


def test_other_tools_protocols(browser):
    everything = dict.fromkeys(("addressdetails", "extratags", "namedetails"), 1)
    for name in PLACES:
        (first, *_) = etree.fromstring(get(browser, "/nominatim/search", q=name, format="xml", **everything))
        assert lost([name], [first.get("display_name")]) == []
    script = get(browser, "/nominatim/search", q="kiosk", limit=40, json_callback="f", format="json", **everything)
    assert lost(PLACES, strings_in(json.loads(script.removeprefix(b"f(").removesuffix(b")")))) == []
    assert {browser.get("/nominatim/search", {"q": "a", "json_callback": text}).status_code for text in AWKWARD} == {
        400
    }
    assert lost(PLACES, strings_in(json.loads(get(browser, "/photon/api", q="kiosk", limit=40)))) == []
    assert lost(PLACES, strings_in(json.loads(get(browser, "/ogc/collections/places/items", limit=100)))) == []


def test_a_category_from_another_node_makes_a_legal_xml_name(browser):
    store([place("Oddity", 9_000, "1 <b>/x")], "copied")
    (found,) = etree.fromstring(get(browser, "/nominatim/search", q="oddity", format="xml", addressdetails=1))
    assert found[0].text == "Oddity"


def test_a_persons_own_files(operator):
    for text in AWKWARD:
        track = operator.request("GET", f"devices/{operator.device(text).id}/track.gpx")
        assert seen(etree.fromstring(track.getvalue()).findtext("{*}trk/{*}name")) == seen(text)
        assert re.fullmatch(r'attachment; filename="device-\d+\.gpx"', track["Content-Disposition"])
    archive = zipfile.ZipFile(io.BytesIO(operator.request("GET", "account/export").getvalue()))
    assert [name for name in archive.namelist() if not re.fullmatch(r"(tracks/)?[\w-]+\.\w+", name)] == []
    for member, texts in {"devices.json": AWKWARD, "events.geojson": EVENTS, "submissions.json": SUBMITTED}.items():
        assert set(texts) <= set(strings_in(json.loads(archive.read(member))))


def test_alerts_travel_in_bodies_and_never_in_headers(operator):
    assert [alert["title"] for alert in operator.alerts] == EVENTS
    options = {"secret": webhook.new_secret()}
    for alert in operator.alerts:
        for channel in (ntfy, webhook):
            fields = {"url": "http://127.0.0.1/topic", "options": options, "key": "k", "alerts": [alert], "total": 1}
            request = channel.request_for(Message(**dict.fromkeys(Message._fields) | fields))
            assert json.loads(request.body)["title"] == alert["title"]
            assert all(re.fullmatch(r"[\w/+=,]+", value, re.ASCII) for value in request.headers.values())


def test_metrics(operator):
    families = text_string_to_metric_families(operator.request("GET", "/metrics").text)
    assert SOURCE in {sample.labels.get("source") for family in families for sample in family.samples}


def test_a_databases_names_are_not_sql(tmp_path):
    with closing(sqlite3.connect(tmp_path / "odd.sqlite")) as database, database:
        for text in AWKWARD:
            odd = '"{}"'.format(text.replace('"', '""'))
            database.execute(f"CREATE TABLE {odd} ({odd} TEXT PRIMARY KEY, name TEXT)")
            database.execute(f"INSERT INTO {odd} VALUES (?, 'Row')", [text])
    assert len(held_by(load(tmp_path / "odd.sqlite", "tables", tables="all").source)) == len(AWKWARD)
    call_command("source", "remove", "tables")


def shown(capsys, *arguments):
    call_command(*arguments)
    output = "".join(capsys.readouterr())
    assert OBEYED.findall(output) == []
    return output


def test_commands(capsys, monkeypatch):
    monkeypatch.setattr("server.config.terminal._PIPE_WIDTH", 1_000)  # so that no cell is folded
    search = ("search", "", "--near", f"{HERE.lat},{HERE.lon}", "--radius", "5000", "--limit", "100")
    assert lost(NAMES, [shown(capsys, *search)]) == []
    assert set(EVENTS) <= set(strings_in(json.loads(shown(capsys, *search, "--json"))))
    assert lost(SUBMITTED, [shown(capsys, "submission", "list")]) == []
    assert SOURCE in shown(capsys, "source", "list")
    assert SOURCE in shown(capsys, "source", "show", SOURCE)


@pytest.mark.parametrize("on_a_terminal", [True, False])
def test_progress(capsys, monkeypatch, on_a_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: on_a_terminal)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TERM", "xterm")
    progress = TerminalProgress()
    for text in AWKWARD:
        progress.start(text)
    progress.finish()
    output = capsys.readouterr().err
    assert lost(AWKWARD, [output]) == []
    assert re.findall("\x1b\\[2J|\x1b]|[\x07\x9b\u202e]", output) == []


def test_a_suggested_command_can_be_pasted(tmp_path):
    name = "a $(id); 'b'"
    path = saved(tmp_path / f"{name}.csv", "name,lat,lon\nA,1,2\n")
    advice = re.search("`(hereabouts .*)`", told(running.load(path, "", Wishes(visibility="private", options={})), 0))[
        1
    ]
    assert shlex.split(advice)[3] == name
