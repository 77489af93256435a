from server.accounts.viewers import Viewer
from server.catalog.records import Record
from server.search.engine import search
from server.search.features import View, collection
from server.search.query import Request
from tests.support.databases import add
from tests.support.worlds import store


def shown(text, viewer=Viewer.OPERATOR):
    features = collection(search(Request(text=text), viewer), View())["features"]
    return sorted((each["properties"]["label"], len(each["properties"]["also"])) for each in features)


def test_a_row_and_its_own_page_are_one_result(sqlite):
    script = """
        CREATE TABLE Album (id integer PRIMARY KEY, title text, genre text);
        CREATE TABLE Track (name text, id integer REFERENCES Album);
        INSERT INTO Album VALUES (1, 'Zorp Nights', 'polka');
        INSERT INTO Track VALUES ('Zorp at Dawn', 1);
    """
    add(sqlite, script, tables="all", link="Album=https://shop.example/{id} Track=https://shop.example/{id}")
    store([Record("1", "page", "Zorp Nights | The Shop", text="Buy it on vinyl.", url="https://www.shop.example/1/")])
    assert shown("zorp") == [("Album", 1), ("Track", 0)]
    assert [twins for _, twins in shown("polka") + shown("vinyl")] == [1, 1]
    assert (shown("zorp", Viewer.ANONYMOUS), shown("polka", Viewer.ANONYMOUS)) == ([("Page", 0)], [])
