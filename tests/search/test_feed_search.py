"""Filters, sites, similar feeds, trends, and what a client is given of a text."""

import json
import math
from urllib.parse import urlencode

import pytest
import shapely
from django.core.management import call_command

from server.catalog.records import Feed
from server.geo.location import Location
from server.search import sites, text_shortlist
from server.search.outlines import MOST_VERTICES, outline_of
from server.search.snippets import LENGTH
from tests.support.news import NOW, RELEASE, area, event, page
from tests.support.people import Caller, circle
from tests.support.worlds import HERE, away, place, store

pytestmark = pytest.mark.usefixtures("catalogue")


def ask(call="search", caller=None, **parameters):
    parameters = {"lon": HERE.lon, "lat": HERE.lat, "at": NOW.isoformat(), **parameters}
    return (caller or Caller()).get(f"{call}?{urlencode(parameters)}")


def shown(**parameters):
    return [feature["properties"] for feature in ask(**parameters)["features"]]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"language": "IT-ch"}, {"Zorp radio"}),
        ({"country": "fi"}, {"Zorp daily"}),
        ({"fresh": 5}, {"Zorp daily", "Zorp radio"}),
        ({"podcast": "true"}, {"Zorp radio"}),
        ({"podcast": "false"}, {"Zorp daily", "Zorp diary"}),
        ({"feed_type": "blog", "kind": "feed"}, {"Zorp diary"}),
        ({"site": "www.a-b.example"}, {"Zorp daily"}),
        ({"language": "it", "country": "FI"}, set()),
        ({}, {"Zorp daily", "Zorp radio", "Zorp diary", "Zorp"}),
    ],
)
def test_filters(parameters, expected):
    store(
        [
            page("Zorp daily", feed=Feed(country_code="FI"), site="www.a-b.example"),
            page("Zorp radio", feed=Feed(podcast=True), language="it", days=4, site="a.b.example"),
            page("Zorp diary", kind="feed", feed=Feed("blog"), days=6),
            place("Zorp"),
        ]
    )
    for q in ("zorp", ""):
        assert {each["name"] for each in shown(q=q, **parameters)} == expected


@pytest.mark.parametrize(
    "call",
    [
        *(f"search?{each}" for each in ("language=1", "country=FIN", "fresh=-1", "fresh=nan", "podcast=maybe")),
        *(f"search?{each}" for each in ("feed_type=x", "group=town", "site=a/b")),
        *(f"trending?{each}" for each in ("lat=1", "radius=5", "bbox=1,2")),
    ],
)
def test_a_bad_parameter_is_refused(call):
    assert Caller().refusal("GET", call)[0] == 400


@pytest.mark.parametrize("q", ["zorp -blick", "latest zorp -blick"])
def test_each_site_comes_once_across_pages_with_a_count_of_the_rest(q, monkeypatch):
    monkeypatch.setattr(text_shortlist, "SCORED", 3)
    monkeypatch.setattr(sites, "SITES_SCORED", 3)
    items = [page(f"Zorp {n} {m}", site=f"s{n}.example", days=n + 9 * m) for n in range(1, 12) for m in range(n % 4)]
    store([*items, *(page(f"Zorp blick {n}", site=f"s{n}.example") for n in range(12)), place("Zorp")])
    store([page("Zorp secret", site="s1.example")], "inner", "private")
    reply, results = ask(q=q, group="site", limit=2), []
    while results.extend(each["properties"] for each in reply["features"]) or reply["next"]:
        reply = Caller().get(reply["next"])
    assert [(each["site"], each["more_from_site"]) for each in results] == [
        (f"s{n}.example", n % 4 - 1) for n in range(1, 12) if n % 4
    ]
    assert len(shown(q=q, site="s3.example")) == 3


def test_the_shell_takes_the_same_options(capsys):
    store([page(f"Zorp {n}", site="a.example", feed=Feed("blog", podcast=n > 0)) for n in range(3)])
    call_command("search", "zorp", "--podcast", "--feed-type", "blog", "--group", "site")
    assert "a.example (+1)" in capsys.readouterr().out


def test_similar_feeds_share_a_subject_or_a_place():
    def feed(name, text="", **fields):
        return page(name, text, **{"kind": "feed", "metres": None, **fields})

    store(
        [
            feed("Pitch", "Football results", topics=["sport"], metres=0),
            feed("Goal", "Football transfers", topics=["sport"]),
            feed("Tor", topics=["sport"], language="de"),
            feed("Town crier", metres=3_000),
            feed("Recipes", "The latest of the kitchen", topics=["food"]),
        ]
    )
    store([feed("Club", "Football results", topics=["sport"])], "inner", "private")
    similar = Caller().get(f"resources/{shown(q='pitch', kind='feed')[0]['id']}")["properties"]["similar"]
    names = [each["properties"]["name"] for each in similar]
    assert (names[0], set(names)) == ("Goal", {"Goal", "Tor", "Town crier"})


def test_trends_are_what_has_risen_here(person):
    usual = {"mentions": ("Helsinki",), "topics": ["politics"]}
    store([page(f"Old {n}", days=10 + n, **usual) for n in range(20)] + [page(f"New {n}", **usual) for n in range(9)])
    store([page(f"Dam {n}", mentions=("Ada Zorp", "Helsinki"), topics=["flood"]) for n in range(3)], "dam")
    store([page(f"Far {n}", metres=200_000, mentions=("Far",)) for n in range(3)], "far")
    store([page(f"Wide {n}", locations=area(400_000), mentions=("Wide",)) for n in range(3)], "wide")
    store([page(f"Secret {n}", mentions=("Secret",)) for n in range(2)], "inner", "private")
    store([event("Choir", in_days=-n, mentions=("Choir",)) for n in range(3)], "calendar")
    for name in "abc":
        store([page("Library opens", RELEASE, mentions=("Library",))], name)
    assert ask("trending", radius=10_000) == {
        "names": [{"label": "Ada Zorp", "q": '"Ada Zorp"', "count": 3}],
        "topics": [{"label": "flood", "q": "flood", "count": 3}],
    }
    assert [each["label"] for each in ask("trending", person("boss", admin=True))["names"]] == ["Ada Zorp", "Secret"]
    lon, lat = away(200_000)
    assert ask("trending", bbox=f"{lon - 0.1},{lat - 0.1},{lon + 0.1},{lat + 0.1}")["names"][0]["label"] == "Far"


def test_a_result_has_a_snippet_and_only_the_resource_the_whole_text():
    text = f"Zorp first. {'Nothing here. ' * 40}\n😀 The Cafés of Zorp's quay flooded. {'More. ' * 60}"
    store([page("Report", text, site="www.a.example", topics=["public_transport"], feed=Feed(country_code="FI"))])
    (result,) = shown(q="zorp cafe floods")
    snippet = result.pop("snippet")
    assert [snippet["text"][start:end] for start, end in snippet["marks"]] == ["Cafés", "Zorp's", "flooded"]
    assert len(snippet["text"]) <= LENGTH + 2
    assert "text" not in result
    assert (result["site"], result["topics"], result["precision"]) == ("a.example", ["public transport"], 2_000)
    assert result["feed"] == {"type": "news", "country": "FI", "podcast": False}
    assert Caller().get(f"resources/{result['id']}")["properties"]["text"] == text


def test_words_are_marked_in_a_script_without_spaces():
    store([page("快訊", "今天" * 200 + "台北地震" + "今天" * 200, language="zh")])
    snippet = shown(q="地震", kind="page")[0]["snippet"]
    assert "".join(snippet["text"][start:end] for start, end in snippet["marks"]) == "地震"


def test_an_outline_is_small_whatever_the_shape():
    coast = shapely.Polygon(
        [(r * math.cos(n / 800), r * math.sin(n / 800)) for n in range(5_000) for r in [1 + 0.01 * (n % 7)]]
    )
    lakes = shapely.MultiPoint([(x / 10, y / 10) for x in range(-5, 5) for y in range(-5, 5)]).buffer(0.01)
    islands = shapely.MultiPoint([(2 + x / 10, y / 10) for x in range(12) for y in range(12)]).buffer(0.01)
    shape = (coast - lakes) | islands
    outline = shapely.from_geojson(json.dumps(outline_of(event("Gale", locations=Location.of(shape)))))
    assert shapely.get_num_coordinates(outline) <= MOST_VERTICES
    assert (outline ^ shape).area < 0.1 * shape.area


def test_a_warning_has_its_outline_in_results_but_not_in_alerts(owner):
    owner.subscribe("match", q="gale", **circle())
    owner.publish("Gale", geometry=area(3_000)[0].geometry.__geo_interface__)
    store([page("Gale damage", locations=area(3_000))])
    assert [each.get("outline", {}).get("type") for each in shown(q="gale", source="events")] == ["Polygon"]
    assert "outline" not in shown(q="gale", kind="page")[0]
    assert "outline" not in owner.new_alerts()[0]["resource"]["properties"]


def test_every_new_condition_is_a_part_that_can_be_taken_out():
    parts = ask(q="latest zorp podcasts past 3 days", explain="true")["understood"]["parts"]
    assert {part["type"]: (part["label"], part["without"]) for part in parts} == {
        "what": ("zorp", "latest podcasts past 3 days"),
        "genre": ("podcasts", "latest zorp past 3 days"),
        "when": ("past 3 days", "latest zorp podcasts"),
        "order": ("latest", "zorp podcasts past 3 days"),
    }
