"""Finding and ranking the pages of a crawled site, and the rows of a database."""

import pytest

from server.accounts.viewers import Viewer
from server.catalog import reading
from server.index import bodies
from server.search.engine import search
from server.search.features import View, collection
from server.search.query import Request
from tests.support.news import NOW, RELEASE, event, found, page
from tests.support.worlds import HERE, every_page, place, store

pytestmark = pytest.mark.usefixtures("catalogue")


def crawled(name, text="", **fields):
    usual = {"metres": None, "site": "town.example", "feed": None, "published": None}
    return page(name, text, **usual | fields)


def crowd(text, count=150):
    return [crawled(f"Notice {number}", text) for number in range(count)]


def shown(text, **conditions):
    results = search(Request(text=text, at=NOW, **conditions), Viewer.ANONYMOUS)
    return [feature["properties"] for feature in collection(results, View(explain=True))["features"]]


def test_a_page_is_found_by_what_links_call_it():
    store([crawled("Form 12", "Fill it in.", link_texts=("Zorp permits", "apply here")), crawled("Form 13")])
    assert found("zorp permit") == ["Form 12"]


def test_the_title_counts_most_then_links_then_the_text():
    best = [crawled("Zorp", "One two."), crawled("Linked", "One two.", link_texts=("zorp",))]
    store([*crowd("One zorp."), *best])
    assert found("zorp")[:2] == ["Zorp", "Linked"]


def test_among_equals_the_most_prominent_comes_first_and_explain_shows_why():
    others = crowd("A zorp.")
    store([*others[:100], crawled("Notice x", "A zorp.", prominence=0.5), *others[100:]])
    first, second, *_ = shown("zorp")
    assert first["name"] == "Notice x"
    assert first["score"]["text"] == second["score"]["text"]
    assert first["score"]["prominence"] > second["score"]["prominence"] == 0


def test_prominence_does_not_outweigh_the_title():
    store([crawled("Home", "A zorp.", prominence=1.0), crawled("Zorp rules", "A zorp.")])
    assert found("zorp") == ["Zorp rules", "Home"]


@pytest.mark.parametrize("published", [None, NOW.replace(year=2015)])
def test_a_sites_page_is_not_stale_news(published):
    news = [page(f"Story {number}", "A zorp was seen.", days=1) for number in range(100)]
    store([crawled("Zorp rules", "How to keep one.", published=published), *news])
    assert shown("zorp", near=HERE)[0]["name"] == "Zorp rules"


def test_an_undated_page_is_no_news():
    store([crawled("Zorp rules"), crawled("Zorp seen", published=NOW)])
    assert found("zorp news") == ["Zorp seen"]


def test_pages_of_one_site_are_copies_only_if_they_are_the_same():
    versions = [crawled("Zorp", f"{RELEASE} It is {colour}.", url=f"https://town.example/{colour}") for colour in "ab"]
    store([*versions, crawled("Zorp", versions[0].text, url="https://town.example/print")])
    assert sorted(len(each["also"]) for each in shown("zorp")) == [0, 1]


def test_a_page_that_lists_a_story_is_no_copy_of_it():
    store([page("Zorp library opens", RELEASE)], "feed")
    store([crawled("Zorp library opens | Town", RELEASE), crawled("Zorp library archive", RELEASE + " More.")])
    assert {each["name"]: len(each["also"]) for each in shown("zorp")} == {
        "Zorp library opens": 1,
        "Zorp library archive": 0,
    }


@pytest.mark.parametrize("filler", ["It is said to blick, and so on.\n", "Ça va très bien — blick.\t ", "a b c "])
def test_the_snippet_of_a_long_page_shows_where_the_words_come_together(filler):
    text = f"{'A zorp. ' * 300}{filler * 1_500}Here the Zorps blick at last. {filler * 500}"
    store([crawled("Manual", text)])
    snippet = shown("zorp blick")[0]["snippet"]
    assert {snippet["text"][start:end].lower() for start, end in snippet["marks"]} == {"zorps", "blick"}
    assert "Here the Zorps blick at last." in snippet["text"]
    assert snippet["text"][0] == snippet["text"][-1] == "…"


def test_a_search_takes_no_long_text_apart(monkeypatch):
    store([crawled("Manual", "A zorp or two. " * 500)])
    bodies._body_of.cache_clear()
    monkeypatch.delattr(bodies, "pieces_of")
    assert shown("zorp")[0]["snippet"]["marks"]


def test_a_page_that_the_index_lags_behind_is_judged_by_its_new_text():
    store([crawled("Manual", "A zorp.", source_id="1")])
    store([crawled("Manual", "A blick.", source_id="1")], index=False)
    assert found("zorp") == []


@pytest.mark.parametrize("text", ['"zorp blick"', "zorp -quux"])
def test_what_an_operator_rules_out_is_mostly_not_read(text, monkeypatch):
    store([*crowd("Blick one, zorp two, quux three."), crawled("Manual", "Some zorp blick. " + "More. " * 200)])
    read, entries = [], reading.entries
    monkeypatch.setattr(reading, "entries", lambda ids: read.extend(ids) or entries(ids))
    assert found(text) == ["Manual"]
    assert len(read) < 10


def test_pages_beyond_those_that_are_scored_still_come_best_first():
    pages = [crawled(f"Notice {uses}", "zorp " * uses + "other " * (100 - uses)) for uses in range(1, 100)]
    store(pages)
    listed = [each.match.entry.record.name for each in every_page(Request(text="zorp", limit=30))]
    assert listed == [each.name for each in reversed(pages)]


def test_each_site_shows_its_best_page_though_one_site_has_all_the_best():
    others = [crawled(f"Other {uses}", "zorp " * uses + "other " * 50, site="other.example") for uses in (1, 3, 2)]
    store([*crowd("Zorp zorp zorp."), *others])
    results = shown("zorp", by_site=True)
    assert [(each["site"], each["more_from_site"]) for each in results] == [("town.example", 149), ("other.example", 2)]
    assert results[1]["name"] == "Other 3"


@pytest.mark.parametrize(
    "text",
    ["open zorp", "latest zorp", "nearest zorp", "best zorps", "zorp or blick", "zorp in Java", "events", "news"],
)
def test_words_that_could_be_a_condition_are_taken_as_a_page_has_them(text):
    store([*crowd("A zorp.", 50), crawled("Manual", f"It tells of {text}, and more.")])
    assert found(text)[0] == "Manual"


def test_a_page_about_a_language_need_not_lie_on_the_island():
    store([crawled("Zorp", "Java has one too.")])
    assert found("zorp in Java") == ["Zorp"]
    assert found("zorp near Cagliari") == []


def test_a_page_called_so_comes_before_places_that_are_open():
    store([crawled("Open Library"), place("Kallio", 0, "amenity/library", tags={"opening_hours": "24/7"})])
    assert found("open library")[0] == "Open Library"
    assert found("library open now") == ["Kallio"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("pharmacy open now", []), ("events", ["Fair"]), ("zorp news", ["Zorp seen"]), ("nearest pharmacy", ["Shut"])],
)
def test_a_page_with_its_words_does_not_undo_a_condition_that_is_meant(text, expected):
    shut = place("Shut", 0, "amenity/pharmacy", tags={"opening_hours": "Su 01:00-02:00"}, time_zone="Europe/Helsinki")
    store([crawled("Hints", f"Try {text}."), shut, event("Fair", in_days=1), page("Zorp seen")])
    assert found(text)[:1] == expected


def test_a_phrase_is_found_in_a_title_a_link_or_deep_in_a_text_and_nowhere_else():
    apart = " ".join(f"zorp {number} blick {number}" for number in range(400))
    having = [
        crawled("Zorp blick"),
        crawled("Linked", link_texts=("zorp blick",)),
        crawled("Deep", f"{apart} zorp blick"),
    ]
    store([*having, crawled("Apart", apart), crawled("Inflected", "Zorps blick.")])
    assert sorted(found('"zorp blick"')) == sorted(each.name for each in having)
