from collections import defaultdict

import pytest
from lxml import etree

from server.common.errors import Refusal
from server.sources import running
from server.sources.extraction.extractor import Extractor, merged
from server.sources.extraction.placeless import check_placeless
from server.sources.feeds.choices import Home, home_of
from server.sources.markup import parse_html
from server.sources.options import Options
from tests.support.tables import load, saved
from tests.support.worlds import node, osm_file, way

FOOTER = '<div id="footer"><h4>Links</h4><p>15 Loockerman Plaza<br>Dover, DE 19901</p></div>'


def summary(records):
    return [(each.name, each.address.street, each.tags.get("phone", "")) for each in records]


def test_a_place_has_its_name_kind_phone_page_and_address_as_written(read):
    [place] = read(
        "<main><h1>Rosa's Bakery</h1><p>Bread since 1950.</p>"
        "<p>12 N. State St<br>Suite 4<br>Dover, DE 19901<br>Fax: (302) 736-7001<br>Phone: (302) 736-7000</p></main>"
    )
    assert summary([place]) == [("Rosa's Bakery", "12 N. State St, Suite 4", "+1 302-736-7000")]
    assert (place.kind, place.categories[0], place.url) == ("place", "shop/bakery", "https://example.org/page")
    assert place.tags["address"] == "12 N. State St, Suite 4, Dover, DE 19901"
    assert (place.tags["geocoded"], round(place.locations[0].lat), place.address.country_code) == ("town", 39, "US")
    assert place.locations[0].precision > 1_000


def test_a_footer_on_every_page_is_one_place_whose_page_is_the_one_for_contact(read):
    head = "<title>News | City of Dover</title>"
    contact = "<div><h2>City Hall</h2><p>15 Loockerman Plz., Dover, Delaware<br>Tel. 302-736-7000</p></div>"
    pages = {"/": "<h1>Welcome</h1>", "/news/1": "<h1>Library reopens</h1>", "/contact": contact}
    found = [each for path, body in pages.items() for each in read(body + FOOTER, f"https://example.org{path}", head)]
    assert (len(found), len({each.source_id for each in found}), found[0].name) == (3, 1, "City of Dover")
    assert summary([merged(found)]) == [("City Hall", "15 Loockerman Plz.", "+1 302-736-7000")]
    assert merged(found).url == "https://example.org/contact"


def test_a_footer_that_nothing_marks_is_not_named_after_each_page(read):
    body = "<h1>{}</h1><p>The council met on Monday to talk it over.</p><div>15 Loockerman Plaza, Dover, DE 19901</div>"
    assert len({read(body.format(title))[0].source_id for title in ("Budget Passed", "Bridge Closed")}) == 1


def test_an_entry_of_a_list_and_its_own_page_are_one_place_and_neighbours_are_two(read):
    entry = "<li><h3>{}</h3><p>1365 N Dupont Hwy, Dover, DE 19901</p></li>"
    listed = read(f"<ul>{entry.format('Blue Hen Books')}{entry.format('Capital Shoes')}</ul>")
    [own] = read(
        "<main><h1>Capital Shoes</h1><p>1365 North Dupont Highway<br>Dover, DE</p></main>", "https://example.org/2"
    )
    assert [each.source_id == own.source_id for each in listed] == [False, True]
    assert merged([listed[1], own]).url == "https://example.org/2"


def test_a_few_sure_addresses_teach_where_the_others_are(read):
    rows = [
        ("Stadtbücherei", "Poststraße 15, 69115 Heidelberg", "06221 5836100"),
        ("Kurpfälzisches Museum", "Hauptstraße 97, 69117 Heidelberg", "06221 5834020"),
        ("Tiergarten", "Im Neuenheimer Feld 3", "06221 64550"),
        ("Schloss", "Schlosshof, Heidelberg", "06221 658880"),
    ]
    cells = "".join(
        f"<tr><td>{name}</td><td>täglich</td><td>{address}</td><td>{phone}</td></tr>" for name, address, phone in rows
    )
    found = read(f"<table><tr><td>Name</td><td>Offen</td><td>Adresse</td></tr>{cells}</table>", "https://example.de/")
    assert summary(found) == [(name, address.split(",")[0], f"+49 {phone[1:]}") for name, address, phone in rows]
    assert [each.tags["found_by"] for each in found] == ["pattern"] * 2 + ["induced wrapper"] * 2


def test_a_building_in_bold_is_the_place_and_no_part_of_its_street(read):
    [place] = read("<p><b>Opera House</b><br>3 Quay Street<br>Manchester M3 3HP</p>")
    assert (place.name, place.address.street) == ("Opera House", "3 Quay Street")


def test_on_the_page_for_contact_a_tower_in_bold_is_where_the_sites_owner_is(read):
    body = "<p><b>Exchange Tower</b><br>3 Quay Street<br>Manchester M3 3HP</p>"
    found = read(body, "https://acme.example/contact", "<title>Contact | Acme</title>")
    assert summary(found) == [("Acme", "Exchange Tower, 3 Quay Street", "")]


def test_each_office_at_the_address_of_the_footer_is_a_place_of_its_own(read):
    footer = "<footer>Town of Vaduz, Städtle 6, 9490 Vaduz, Tel. +423 237 78 78</footer>"
    block = "<p>Städtle 6<br>9490 Vaduz<br>Tel. +423 237 79 0{}</p>"
    offices = ["Tax Office", "Social Services", "Einwohnerkontrolle"]
    pages = {f"/{n}": f"<h1>{name}</h1><h2>Contact</h2>{block.format(n)}" for n, name in enumerate(offices)}
    pages["/all"] = "".join(f"<div><h3>{name}</h3>{block.format(n)}</div>" for n, name in enumerate(offices))
    pages["/news/1"] = f"<h1>Council Approves Budget</h1>{block.format(9)}"
    sightings = defaultdict(list)
    for path, body in pages.items():
        for each in read(f"<main>{body}</main>{footer}", f"https://example.org{path}"):
            sightings[each.source_id].append(each)
    wanted = [(name, "Städtle 6", f"+423 237 79 0{n}") for n, name in enumerate(offices)]
    wanted.append(("Town of Vaduz", "Städtle 6", "+423 237 78 78"))
    assert sorted(summary(map(merged, sightings.values()))) == sorted(wanted)


@pytest.mark.parametrize(
    ("body", "streets"),
    [
        ("<main><p>Herrengasse 8</p></main><footer>Städtle 6, 9490 Vaduz</footer>", ["Städtle 6"]),
        ("<ul><li>Herrengasse 8</li><li>Städtle 6, 9490 Vaduz</li></ul>", ["Herrengasse 8", "Städtle 6"]),
        ("<p>Aeulestrasse 5 Vet</p><p>Town of Vaduz, Städtle 6, 9490 Vaduz</p>", ["Städtle 6"]),
        ("<ul><li>12 Oak Street</li><li>Suite 4</li><li>Dover, DE 19901</li></ul>", ["12 Oak Street, Suite 4"]),
    ],
)
def test_an_address_does_not_run_into_the_next_entry_or_the_footer(read, body, streets):
    assert [each.address.street for each in read(body)] == streets


def test_paths_can_be_kept_from_giving_places(site, read):
    body, before = "<p>12 Oak Street, Dover, DE 19901</p>", Extractor(site, Home()).version
    site.options = {"no_places": "/news/ *.pdf"}
    assert [len(read(body, f"https://example.org{path}")) for path in ("/news/1", "/shops/news/")] == [0, 1]
    extractor = Extractor(site, Home())
    assert extractor.records_in_text("12 Oak Street, Dover, DE 19901", "", "https://example.org/a.pdf", "en") == []
    assert extractor.version != before
    site.options = {"no_places": "/"}
    assert read(body, "https://example.org/") == []
    with pytest.raises(Refusal, match="--no-places takes paths"):
        check_placeless(Options(no_places="news"))


def test_a_postcode_chooses_among_namesakes_and_one_that_fits_none_leaves_the_place_unlocated(read):
    [oder], [main] = (read(f"<p>Bahnhofstraße 1, {code} Frankfurt</p>") for code in ("15230", "60311"))
    assert (round(oder.locations[0].lon), round(main.locations[0].lon)) == (15, 9)
    for address in ("1 Main St, Dover, DE 90210", "Bahnhofstraße 1, 80331 Hamburg"):
        [place] = read(f"<p>{address}</p>")
        assert (place.locations, place.tags["doubt"]) == ((), "the postcode does not fit the town")


def test_a_town_that_the_gazetteer_lacks_is_not_taken_for_its_namesake_in_another_state(read):
    [place] = read("<p>1 Main St, Chicago, VT 05601</p>")
    assert (place.locations, place.tags["doubt"]) == ((), "the gazetteer has no such town there")


def test_what_is_loaded_locates_more_exactly_and_checks_more_strictly(read, tmp_path):
    house = node(1, 0, 0, addr__street="Hämeenkatu", addr__housenumber="5", addr__city="Helsinki")
    street = (node(8, 5, 0), node(9, 9, 0), way(1, [8, 9], highway="residential", name="Hämeenkatu"))
    running.load(osm_file(tmp_path / "streets.osm", house, *street))
    codes = ("02100\tEspoo\tUusimaa\t01\t\t\t\t\t60.1757\t24.8053", "90100\tOulu\t\t15\t\t\t\t\t65.01\t25.47")
    load(saved(tmp_path / "FI.txt", "".join(f"FI\t{each}\t6\n" for each in codes)))
    levels = {
        "Hämeenkatu 5, 2. krs, 00100 Helsinki": "house",
        "Hämeenkatu 99, 00100 Helsinki": "street",
        "Tapiontori 1, 02100 Espoo": "postcode",
        "Tapiontori 1, 90100 Espoo": None,
        "Osoite: Hämeenkatu 5": "house",
        "Osoite: Tuntematontie 5": "town",
    }
    home = home_of(Options(home="Helsinki"))
    assert {each: read(f"<p>{each}</p>", home=home)[0].tags.get("geocoded") for each in levels} == levels


def test_documents_are_read_by_patterns(site):
    text = "Notice of meeting\n\nDover Public Library\n35  Loockerman Plaza\nDover, DE 19901\n\nAgenda"
    found = Extractor(site, Home()).records_in_text(text, "Notice", "https://example.org/a.pdf", "en")
    assert summary(found) == [("Dover Public Library", "35 Loockerman Plaza", "")]


def test_code_and_scripts_are_not_read(read):
    address = "15 Loockerman Plaza, Dover, DE 19901"
    assert read(f'<script>"{address}"</script><div class="highlight"><pre>{address}</pre></div>') == []


def test_saved_pages_give_the_same_records_each_time_and_stay_as_they_were(site, samples):
    wanted = {
        "diningcity-oesterbeurs": ("Oesterbeurs", "Wijngaardstraat 2", ""),
        "eetnu-rhodos": ("Rhodos", "Korte Haaksbergerstraat 13", "+31 53 431 4050"),
        "iens-rhodos": ("Rhodos", "Korte Haaksbergerstraat 13", "+31 53 431 4050"),
    }
    for name, place in wanted.items():
        root = parse_html((samples / "pages/listings" / f"{name}.html").read_text(errors="replace"))
        before = etree.tostring(root)
        first, second = (Extractor(site, Home()).records(root, "https://example.org/", "nl") for _ in range(2))
        assert (summary(first), first, etree.tostring(root)) == ([place], second, before)
