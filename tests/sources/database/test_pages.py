import pytest
from django.test import override_settings

from server.sources import running
from server.sources.database import loading
from tests.support.databases import add, run, said
from tests.support.sites import Crawled, Site, page

NEWS = """
    CREATE TABLE news (id integer PRIMARY KEY, title text, lead text, body text, updated_at text);
    INSERT INTO news VALUES (1, 'One', '', '', '01'), (2, 'Two', '', '', '02'), (3, 'Three', '', '', '03');
"""


@pytest.mark.parametrize("modified_column", ["updated_at", ""])
def test_only_the_pages_of_new_and_changed_rows_are_asked_for(database, modified_column, monkeypatch):
    asked = []
    monkeypatch.setattr(loading, "pages_changed", lambda urls: asked.append(sorted(url[-1] for url in urls)) or 0)
    options = {"tables": "news(id, title)", "link": "https://example.org/{id}", "modified_column": modified_column}
    assert "0 queued to be fetched, and 3 that no source" in said(add(database, NEWS, **options))
    run()
    run(tables="news(id, title, lead)")
    database.execute("""
        UPDATE news SET body = 'Not picked, but on its page', updated_at = '04' WHERE id = 1;
        INSERT INTO news VALUES (4, 'Four', '', '', '00');
    """)
    run()
    run()
    running.run("town", force=True)
    assert asked == [["1", "2", "3"], ["1", "4"], ["1", "2", "3", "4"]]


@override_settings(CRAWL_DELAY=0)
def test_a_site_fetches_just_those_pages_though_nothing_links_to_them(sqlite):
    with Site({"/": page("Home"), **{f"/news/{id}": page(f"Story {id}") for id in (1, 2, 3)}}) as site:
        crawled = Crawled(site)
        crawled.run()
        report = add(sqlite, NEWS, tables="news", link=site.url + "/news/{id}", modified_column="updated_at")
        assert "Pages of new and changed rows: 3 queued to be fetched." in said(report)
        crawled.run_if_due()
        assert crawled.titles == ["Home", "Story 1", "Story 2", "Story 3"]
        site.pages["/news/2"] = page("Story 2, corrected")
        sqlite.execute("UPDATE news SET updated_at = '04' WHERE id = 2")
        assert "1 queued" in said(run())
        crawled.run_if_due()
        assert (site.paths(200), site.paths(304)) == (["/news/2"], ["/"])  # the start page says that the site is up
        assert crawled.titles[2] == "Story 2, corrected"
