"""Scripted peers that answer searches."""

from urllib.parse import urlsplit

from server.community.resources import Resource
from server.community.search.protocol import SEARCH, Answer
from server.geo.cells import Cell
from server.geo.location import Location
from tests.support.nodes import TRAVELLER
from tests.support.worlds import away, place

CREDIT = {"text": "© Their mappers", "url": "https://example.org/licence"}


def there(name, metres=0, *categories, bearing=90, **fields):
    """So far from the traveller."""
    usual = {"locations": (Location(*away(metres, bearing, TRAVELLER)),), "time_zone": "Europe/Monaco"}
    return place(name, 0, *categories, **usual | fields)


def answer_with(records, **fields):
    return Answer([Resource(key, each, "map", *CREDIT.values(), **fields) for key, each in enumerate(records, 1)])


def holding(peer, *records, at=TRAVELLER, **fields):
    """It sends all of them, whatever it is asked."""
    peer.answers[SEARCH] = lambda question: answer_with(records, **fields)
    peer.cover([Cell.at(at, 10)])
    return peer


def ask(client, q="", at=TRAVELLER, **parameters):
    position = {"lat": at.lat, "lon": at.lon} if at else {}
    reply = client.get("/api/v1/search", {"q": q, **position, **parameters})
    assert reply.status_code == 200, reply.content
    return reply.json()


def shown(page, field="name"):
    return [feature["properties"].get(field) for feature in page["features"]]


def states(page):
    return {node["name"]: node["state"] for node in page["nodes"]}


def all_pages(client, page):
    yield page
    while page["next"]:
        yield (page := client.get(f"/api/v1/search?{urlsplit(page['next']).query}").json())
