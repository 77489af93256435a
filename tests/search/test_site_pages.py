"""Finding and ranking the pages of a crawled site, and the rows of a database."""

import pytest

from server.accounts.viewers import Viewer
from server.search.engine import search
from server.search.features import View, collection
from server.search.query import Request
from tests.support.news import NOW, RELEASE, found, page
from tests.support.worlds import HERE, store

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
