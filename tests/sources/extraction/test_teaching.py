import pytest
from django.core.management import call_command
from django.test import override_settings

from server.catalog.models import Source, Wrapper
from server.common.errors import Refusal
from server.sources.extraction import teaching
from server.sources.extraction.extractor import Extractor
from server.sources.feeds.choices import Home
from server.sources.markup import parse_html
from tests.support.sites import Site

SHOPS = [
    ("Blue Hen Books", "12 The Green, Dover", "736-7001"),
    ("Capital Shoes", "Dover Mall, Dover", "736-7002"),
    ("Joe's (Old Town)", "7 Bradford, Dover", "736-7003"),
]
OTHERS = [("Corner Deli", "9 Kings Hwy, Dover", "736-7004"), ("Mill Cafe", "3 Silver Lake, Dover", "736-7005")]
DESIGNS = {
    "cards": '<div class="shop n{3}"><h3><a href="/{3}">{0}</a></h3><p>Open daily</p><p>{1}</p><p>Call {2}</p></div>',
    "rows": "<tr><td>{3}</td><td>{0}</td><td>{2}</td><td>{1}</td></tr>",
    "headings": "<h2>{0}</h2><p>Since 199{3}</p><p>{1}<br>{2}</p>",
    "paragraphs": "<p><b>{0}</b></p><p>{1}</p><p><i>{2}</i></p>",
    "breaks": "<b>{0}</b><br>{1}<br>Tel: {2}<br><br>",
    "lines": "<li>{0} – {1} – {2}</li>",
    "labels": "<dl><dt>Name</dt><dd>{0}</dd><dt>Phone</dt><dd>{2}</dd><dt>Address</dt><dd>{1}</dd></dl>",
}


def page(shops, design="cards"):
    entries = "".join(DESIGNS[design].format(*shop, number) for number, shop in enumerate(shops))
    listing = f"<table>{entries}</table>" if design == "rows" else f"<div>{entries}</div>"
    return f"<meta charset=utf-8><body><nav><a>{shops[0][0]}</a></nav><h1>Shops</h1>{listing}<p>Thanks</p>"


@pytest.fixture
def teach(site, monkeypatch):
    """Without the fetching process, which takes seconds to start. One test has it."""

    def run(markup, *examples, options=()):
        monkeypatch.setattr(teaching, "fetch_page", lambda source, url: (url, markup))
        values = [
            f"--{field}={value}"
            for each in examples
            for field, value in zip(("name", "address", "phone"), each, strict=False)
        ]
        call_command("wrapper", "teach", "town", "https://example.org/shops", *values, *options)

    return run


def crawl(site, pages):
    extractor = Extractor(site, Home())
    found = [each for url, markup in pages.items() for each in extractor.records(parse_html(markup), url, "en")]
    taught = [each for each in found if each.tags["found_by"] == "taught wrapper"]
    return [(each.name, each.tags["address"], each.tags.get("phone")) for each in taught], extractor.finish()


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("examples", [SHOPS[:1], SHOPS[1:]], ids=["one", "two"])
def test_examples_from_one_page_find_every_entry_of_the_site(site, teach, capsys, design, examples):
    teach(page(SHOPS, design), *examples)
    assert "finds 3 places" in capsys.readouterr().out
    pages = {"https://example.org/1": page(SHOPS, design), "https://example.org/2": page(OTHERS, design)}
    assert crawl(site, pages) == (SHOPS + OTHERS, [])


def test_a_page_for_one_place_teaches_the_others_but_not_the_news_in_the_same_design(site, teach):
    design = "<html><body><main><h1>{}</h1><p>{}</p></main></body></html>"
    teach(design.format(*SHOPS[0]), ("blue hen books", "12 The Green Dover"))
    pages = {
        "https://example.org/2": design.format(*OTHERS[0]),
        "https://example.org/3": design.format("News", "We won"),
    }
    assert crawl(site, pages)[0] == [(*OTHERS[0][:2], None)]


def test_a_page_is_fetched_signed_in(site):
    with Site() as served, override_settings(CRAWL_DELAY=0):
        served.pages = {"/shops": lambda visit: page(SHOPS) if visit.headers.get("Cookie") == "in=yes" else "Sign in"}
        site.address, site.credentials = served.url, {"header": "Cookie: in=yes"}
        _, found = teaching.teach(site, f"{served.url}/shops", [{"name": SHOPS[0][0], "address": SHOPS[0][1]}])
    assert [each.name for each in found] == [name for name, *_ in SHOPS]


def test_the_last_entry_ends_before_the_footer(site, teach):
    shops = [("Blue Hen Books", "Herrengasse 8", "232 11 11"), ("Vaduz Vet", "Aeulestrasse 5", "232 55 55")]
    entries = "".join(f"<li><i>{phone}</i> <span>{street}</span> <b>{name}</b></li>" for name, street, phone in shops)
    markup = f"<main><ul>{entries}</ul></main><footer>Town of Vaduz, Städtle 6, 9490 Vaduz</footer>"
    teach(markup, shops[0])
    assert [each[:2] for each in crawl(site, {"https://example.org/1": markup})[0]] == [each[:2] for each in shops]


def test_addresses_that_no_pattern_knows_can_be_taught(site, teach):
    shops = [("東京書店", "千代田区丸の内1-9-1", "03-3212-0001"), ("浅草茶屋", "台東区浅草2-3-1", "03-3842-0181")]
    teach(page(shops), shops[0])
    assert crawl(site, {"https://example.org/1": page(shops)})[0] == shops


def test_teaching_and_removing_ask_for_a_run_under_another_version(site, teach, capsys):
    before = Extractor(site, Home()).version
    teach(page(SHOPS), SHOPS[0], options=["--dry-run"])
    assert (Wrapper.objects.count(), Source.objects.get().request) == (0, "")
    assert "Capital Shoes" in capsys.readouterr().out
    teach(page(SHOPS), SHOPS[0])
    taught = Extractor(site, Home()).version
    crawl(site, {"https://example.org/2": page(OTHERS)})
    assert before != taught == Extractor(site, Home()).version
    assert Source.objects.filter(request="run").update(request="") == 1
    call_command("wrapper", "remove", str(Wrapper.objects.get().pk))
    assert (Extractor(site, Home()).version, Source.objects.get().request) == (before, "run")


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([("Red Hen Books", SHOPS[0][1])], 'The name "Red Hen Books" is not on the page'),
        ([(SHOPS[0][0], "...")], "--address takes some text"),
        ([SHOPS[0], SHOPS[1][:2]], "equally often"),
        ([SHOPS[0][:2], ("Shops", "Thanks")], "No one rule"),
    ],
)
def test_bad_examples_are_refused(teach, examples, message):
    with pytest.raises(Refusal, match=message):
        teach(page(SHOPS), *examples)
    assert not Wrapper.objects.exists()


def test_a_wrapper_is_flagged_once_when_a_page_that_it_matched_gives_nothing(site, teach, person, capsys):
    operator, url = person("operator", admin=True), "https://example.org/2"
    teach(page(SHOPS), SHOPS[0])
    for pages in ({url: page(OTHERS)}, {}, {"https://example.org/about": "<p>About us</p>"}):
        assert crawl(site, pages)[1] == []
    for pages in ({url: page(OTHERS, "rows")}, {}):
        assert f"It finds nothing on {url}" in crawl(site, pages)[1][0]
    call_command("wrapper", "list")
    call_command("source", "list")
    assert capsys.readouterr().out.count("It finds nothing") == 2
    assert [each["title"] for each in operator.get("alerts")["results"]] == [
        'A wrapper for "town" has stopped matching'
    ]
    assert "matches again" in crawl(site, {url: page(OTHERS)})[1][0]
    assert Wrapper.objects.get().problem == ""
