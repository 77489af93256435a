"""The docs and the routes name the same calls, and the examples work."""

import argparse
import json
import re
from functools import cache
from string import Template
from urllib.parse import urlsplit

import pytest
from django.urls import URLResolver
from django.urls.resolvers import RegexPattern

from server.config.urls import socket_patterns, urlpatterns
from tests.support.manual import PAGES, Page, page
from tests.support.people import Caller, circle
from tests.support.worlds import place, results, store

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
CALL = re.compile(rf"({'|'.join(METHODS)}|WS) (\S+)(?: (\{{.*\}}))?")
OURS = re.compile(r"/(api|ws|ingest|nominatim|photon|ogc|tiles|community)/.*[^/]")  # other paths may be other sites'
ANY = "any method"

CURL = argparse.ArgumentParser()
CURL.add_argument("url")
CURL.add_argument("-X", dest="method")
CURL.add_argument("-H", dest="headers", action="append", default=[])
CURL.add_argument("-d", dest="body", default="")


@cache
def routes():
    """Each as a resolver of its own, with the methods that it takes. A plain function does not say which."""
    found = {URLResolver(RegexPattern("^/"), [each]): {"WS"} for each in socket_patterns}
    for outer in urlpatterns:
        is_nested = isinstance(outer, URLResolver)
        for each in outer.url_patterns if is_nested else [outer]:
            view = getattr(each.callback, "view_class", None)
            methods = {method for method in METHODS if takes(view, method.lower())} if view else {ANY}
            found[URLResolver(RegexPattern(f"^/{outer.pattern if is_nested else ''}"), [each])] = methods
    return found


def takes(view, method):
    return hasattr(view, method) and method in view.http_method_names


def name_of(route):
    return f"{route.pattern}{route.url_patterns[0].pattern}".replace("^", "")


def path_of(written):
    path = re.sub(r"\b[A-Z]+\b", "1", urlsplit(written).path)
    return path if path.startswith("/") else f"/api/v1/{path}"


@cache
def route_to(path):
    for route in routes():
        if (rest := route.pattern.match(path)) and route.url_patterns[0].resolve(rest[0]):
            return route
    return None


def curls_in(page, **variables):
    """As method, address, headers and body."""
    for words in page.commands:
        words = [Template(word).safe_substitute(variables) for word in words]
        if len(words) == 1 and "=" in words[0]:
            variables |= [words[0].split("=", 1)]
        elif words[0] == "curl" and page.name.endswith(".md"):
            given = CURL.parse_args(words[1:])
            address = re.sub(r"^(https?://)?[^/]+", "", given.url)
            headers = dict(header.split(": ", 1) for header in given.headers)
            yield given.method or ("POST" if given.body else "GET"), address, headers, given.body


def calls_in(page):
    """Those that must exist, as method and path. A path that is given alone has the method ANY."""
    yield from ((method, path_of(address)) for method, address, *_ in curls_in(page, ID=1))
    for run in page.series:
        methods, folder = [], ""
        for code in run:
            if code in METHODS:  # as in `GET`, `PATCH` and `DELETE subscriptions/ID`
                methods.append(code)
            elif call := CALL.fullmatch(code):
                yield from ((method, path_of(call[2])) for method in (*methods, call[1]))
                methods = []
            elif code.startswith("/"):
                path = path_of(code if OURS.match(code) else folder + code)  # as in `/photon/api`, `/reverse`
                if OURS.fullmatch(path):
                    folder = path.rpartition("/")[0]
                if OURS.fullmatch(path) or route_to(path):
                    yield ANY, path


def exists(method, path):
    if not (route := route_to(path)):
        return False
    if method != ANY and routes()[route] == {ANY}:
        return method != "WS" and Caller().request(method, path).status_code != 405
    return method in (ANY, *routes()[route])


def wrong_calls(page):
    return [f"{method} {path}" for method, path in calls_in(page) if not exists(method, path)]


def undocumented(pages):
    named = {(route_to(path), method) for page in pages for method, path in calls_in(page)}
    return [
        f"{method} {name_of(route)}"
        for route, methods in routes().items()
        for method in sorted(methods)
        if (route, method) not in named and not (len(methods) == 1 and route in {each for each, _ in named})
    ]


@pytest.fixture
def failures(person):
    """Sends a page's examples, as an administrator who has a device, and gives those that fail."""
    owner, _ = person("owner", admin=True), person("member")
    store([place("Posti", 0, "amenity/post_office")])
    variables = {"TOKEN": owner.token, "DEVICE_TOKEN": owner.device().token, "ID": results("posti")[0].match.entry.id}

    def send(page):
        for method, address, headers, body in curls_in(page, **variables):
            content_type = headers.pop("Content-Type", "application/x-www-form-urlencoded")  # which is curl's default
            yield address, Caller().request(method, address, body, content_type=content_type, headers=headers)
        for call in filter(None, map(CALL.fullmatch, page.inline)):
            if call[3]:
                yield call[0], owner.request(call[1], call[2].replace("NAME", "member"), call[3])

    return lambda page: [f"{example}: {reply.text}" for example, reply in send(page) if reply.status_code >= 300]


def test_every_documented_call_exists():
    assert {page.name: wrong for page in PAGES if (wrong := wrong_calls(page))} == {}


def test_every_route_is_documented():
    assert undocumented(PAGES) == []


def test_the_examples_succeed(failures):
    assert {page.name: failed for page in PAGES if (failed := failures(page))} == {}


def test_the_example_of_quiet_hours_is_taken(owner):
    (example,) = (json.loads(row[1].strip("`")) for row in page("docs/alerts.md").rows if row[0] == "`quiet_hours`")
    assert (
        owner.post("subscriptions", on="match", quiet_hours=example, **circle())["quiet_hours"].keys() == example.keys()
    )


def test_the_example_of_readiness_has_the_real_fields(client):
    example, real = json.loads(page("docs/monitoring.md").blocks("json")[0]), client.get("/readyz").json()
    assert (example.keys(), example["parts"].keys() >= real["parts"].keys()) == (real.keys(), True)


@pytest.mark.parametrize(
    "text",
    [
        "`GET serach`",
        "`PUT account`",
        "`GET`, `POST` and `DELETE subscriptions/ID`",
        "`POST /healthz`",
        "`WS /ws/alarms?after=ID`",
        "`/photon/api`, `/lookup`",
        "    curl localhost:8000/api/v1/geoparse",
    ],
)
def test_a_wrong_call_is_noticed(text):
    assert len(wrong_calls(Page(text))) == 1


@pytest.mark.parametrize(
    ("call", "missed"), [("DELETE alerts", "DELETE /api/v1/alerts"), ("/ws/positions", "WS /ws/positions")]
)
def test_an_omission_is_noticed(call, missed):
    assert missed in undocumented([Page(page.text.replace(call, "other"), page.name) for page in PAGES])


def test_a_failing_example_is_noticed(failures):
    assert failures(Page("""    API=http://127.0.0.1:8000/api/v1; curl $API/devices -d '{"name": "Van"}'"""))
    assert failures(Page('`PATCH account {"keep_weeks": 3}`'))
