import io
import zipfile

import docx
import odfdo
import openpyxl
import pptx
import pytest

from server.common.errors import Refusal
from server.sources.site.fetching import documents, sitemaps, web_pages
from tests.support.feeds import held_by
from tests.support.sites import Crawled, page

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 73>>stream
BT /F 12 Tf 50 700 Td (Budget) Tj 0 -20 Td (Money for the aqueduct) Tj ET
endstream endobj trailer<</Root 1 0 R>>"""


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def office_files():
    letter = docx.Document()
    letter.add_heading("Letter")
    letter.add_table(1, 1).cell(0, 0).text = "About the belfry"
    notes = odfdo.Document("text")
    notes.body.append(odfdo.Header(1, "Notes"))
    notes.body.append(odfdo.Paragraph("On the causeway"))
    book = openpyxl.Workbook()
    book.active.append(["Fees"])
    book.active.append(["dovecote", 12.0])
    book.create_sheet("Drafts").append(["unannounced"])
    book["Drafts"].sheet_state = "hidden"
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Talk", "The esplanade"
    return dict(
        zip(("/a.docx", "/b.odt", "/c.xlsx", "/download"), map(saved, (letter, notes, book, deck)), strict=True)
    )


def found(client, q, **parameters):
    reply = client.get("/api/v1/search", {"q": q, "source": "site", **parameters})
    return [each["properties"] for each in reply.json()["features"]]


def test_documents_are_searchable_and_a_damaged_one_harms_no_other(site, client):
    files = {**office_files(), "/d.pdf": PDF}
    files |= {
        "/cut.docx": files["/a.docx"][:900],
        "/cut.pdf": PDF[:20],
        "/film": (200, {"Content-Type": "video/mp4"}, b"x"),
    }
    site.pages = {"/": page("Home", *files), **files}
    report = Crawled(site).run()
    expected = {"aqueduct": "Budget", "belfry": "Letter", "causeway": "Notes", "dovecote": "Fees", "esplanade": "Talk"}
    for word, title in expected.items():
        (result,) = found(client, word)
        assert (result["name"], word in result["snippet"]["text"]) == (title, True)
    assert found(client, "unannounced") == []
    assert report.skipped["that cannot be read"] == 3


def test_pages_are_located_categorised_and_ranked_by_their_links(site, client):
    flood = "Heavy rain flooded streets in Cagliari on Monday, and the river burst its banks."
    menu = [("popular", "Allotment permits"), ("flood", "more")]
    site.pages = {
        "/": page("Home", ("obscure", "link"), *menu, "a", "b"),
        "/a": page("A", *menu),
        "/b": page("B", *menu),
        "/obscure": page("Form one", text="Apply to the clerk."),
        "/popular": page("Form two", text="Apply to the clerk."),
        "/flood": page("Floods", text=flood),
    }
    crawled = Crawled(site, home="Sassari")
    crawled.run()
    assert [each["name"] for each in found(client, "clerk")] == ["Form two", "Form one"]
    assert [each["name"] for each in found(client, "allotment")] == ["Form two"]
    assert (crawled.pages["Floods"].address.town, crawled.pages["A"].address.town) == ("Cagliari", "Sassari")
    assert crawled.pages["Floods"].categories[0].startswith("topic/")
    assert crawled.pages["Floods"].link_texts == ()
    assert crawled.run(force=True).outcome["changed"] == 0


def test_an_address_on_every_page_is_one_place_which_goes_with_the_last_of_them(site):
    footer = "<footer><b>Dover Public Library</b><br>73 Locust Street<br>Dover, NH 03820</footer></body>"
    plain = {"/": page("Home", "contact"), "/contact": page("Contact")}
    site.pages = {path: body.replace("</body>", footer) for path, body in plain.items()}
    crawled = Crawled(site)
    crawled.run()
    (place,) = held_by("site", "place")
    assert "73 Locust Street" in place.address.line
    site.pages = plain
    crawled.run()
    assert held_by("site", "place") == []


def test_a_page_is_read_in_the_encoding_that_it_states(site):
    latin = page("Münster", head='<meta charset="iso-8859-1">').encode("latin-1")
    site.pages = {
        "/": page("Home", "a", "b", "c"),
        "/a": (200, {"Content-Type": "text/html"}, latin),
        "/b": (200, {"Content-Type": "text/html; charset=windows-1251"}, page("Минск").encode("cp1251")),
        "/c": (200, {"Content-Type": "text/html"}, page("Zürich").encode("utf-16")),
    }
    crawled = Crawled(site)
    crawled.run()
    assert crawled.titles == ["Home", "Münster", "Zürich", "Минск"]


def test_menus_are_no_part_of_the_text():
    menu = "".join(f'<li><a href="/{number}">Department {number}</a></li>' for number in range(30))
    story = "The council has agreed to mend the old bridge before the winter, and the work begins in May. " * 4
    markup = f'<title>Bridge | Town</title><div class="menu"><ul>{menu}</ul></div><div id="c"><p>{story}</p></div>'
    outcome = web_pages.read("", markup, "https://example.org/", set())
    assert (outcome.item.title, outcome.item.text, len(outcome.links)) == ("Bridge | Town", story.strip(), 30)


@pytest.mark.parametrize(
    ("markup", "title", "text"),
    [
        ("<title>Fees</title><main><p hidden>Ten a year</p></main>", "Fees", "Ten a year"),
        ("<title>Town</title><body><form><h1>Cemetery</h1><p>Open daily</p></form>", "Cemetery | Town", "Open daily"),
        (
            "<title>Pool - Town</title><body><header><h1>Town</h1></header><main><h1>Pool ¶</h1>Warm</main>",
            "Pool",
            "Warm",
        ),
        ("<title>Room 404</title><body><p>Lost, and not found</p>", "Room 404", "not found"),
    ],
)
def test_titles_and_texts(markup, title, text):
    item = web_pages.read("", markup, "https://example.org/", set()).item
    assert (item.title, text in item.text) == (title, True)


def test_a_page_is_indexed_once_at_its_canonical_address_and_an_apology_never(site):
    def canonical(url, title, text):
        return page(title, text=text, head=f'<link rel="canonical" href="{url}">')

    permits = "Residents apply for a parking permit at the town hall, with proof of their address."
    site.pages = {
        "/": page("Home", "n/3", "print", "misconfigured", "removed", ("scan", "Budget for 2027 (PDF, 2 MB)")),
        "/n/3": canonical("/services/permits", "Permits", permits),
        "/print": canonical("/services/permits", "Permits", f"{permits} Printed today."),
        "/services/permits": canonical("/services/permits", "Permits", permits),
        "/misconfigured": canonical("/", "Bins", "They are emptied on Mondays."),
        "/removed": page("Page not found | Town", "never"),
        "/scan": PDF,
    }
    crawled = Crawled(site)
    for how in ({}, {"force": True}):
        crawled.run(**how)
        assert crawled.titles == ["Bins", "Budget for 2027", "Home", "Permits"]
        assert crawled.pages["Permits"].url == f"{site.url}/services/permits"


def test_an_archive_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MOST_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 1_000_001)
    with pytest.raises(Refusal, match="limit of 1 MB"):
        documents.read(file.getvalue(), "https://example.org/a.docx")


@pytest.mark.samples
def test_the_sample_documents_and_sitemaps(samples):
    for path in (samples / "pages/documents").iterdir():
        if path.suffix != ".txt":
            item, _ = documents.read(path.read_bytes(), f"https://example.org/{path.name}")
            expected = path.with_suffix(".txt")
            assert item.title
            assert set(expected.read_text().split()) <= set(item.text.split()) if expected.exists() else item.text
    for path in (samples / "pages/sitemaps").iterdir():
        assert sitemaps.read(path.read_bytes(), "https://example.org/"), path.name
