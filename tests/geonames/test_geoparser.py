import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from geonames import MAX_CHARACTERS, Geoparser, Home, Referent, TextTooLong
from geonames.extents import MOST_VERTICES, extent_of
from server.language.place_words import lexicon_for

GEOPARSER = Geoparser()


def parse(text, **options):
    return GEOPARSER.parse(text, lexicon_for(text), **options)


def where(referent):
    region = GEOPARSER.toponyms.area(referent.region_id)
    return f"{referent.name}, {region.name if region and referent.country_code == 'US' else referent.country_code}"


def found(text, **options):
    return {text[each.start : each.end]: where(each.referent) for each in parse(text, **options).mentions}


def focus(text, **options):
    return [each.referent.name for each in parse(text, **options).focus]


@pytest.mark.parametrize(
    ("text", "phrase", "place"),
    [
        ("Fire in Paris", "Paris", "Paris, FR"),
        ("Fire in Paris, Texas", "Paris", "Paris, Texas"),
        ("Fire at Paris in Texas", "Paris", "Paris, Texas"),
        ("Storm hits Portland, ME", "Portland", "Portland, Maine"),
        ("Storm hits Portland, Ore., overnight", "Ore.", "Oregon, US"),
        ("Crash near London, Ont. closes highway", "London", "London, CA"),
        ("Bushfire near Bega, NSW", "NSW", "New South Wales, AU"),
        ("Floods in Saint Louis", "Saint Louis", "St. Louis, Missouri"),
        ("Deputies in Multnomah County agree", "Multnomah County", "Multnomah County, Oregon"),
        ("The Norwegians won", "Norwegians", "Norway, NO"),
        ("Sicilian farmers protest", "Sicilian", "Sicilia, IT"),
        ("Londoners face a tube strike", "Londoners", "London, GB"),
        ("Le gouvernement italien adopte son budget", "italien", "Italy, IT"),
        ("🔥🔥 Fire in Malmo\u0308 today", "Malmo\u0308", "Malmö, SE"),
    ],
)
def test_a_name_is_found_and_resolved(text, phrase, place):
    assert found(text)[phrase] == place


def test_neighbours_outweigh_a_famous_namesake():
    assert found("Buses run from Cambridge to Ely and Newmarket.")["Cambridge"] == "Cambridge, GB"
    assert found("Buses run from Cambridge to Somerville and Medford.")["Cambridge"] == "Cambridge, Massachusetts"


def test_a_name_keeps_the_meaning_that_it_was_given():
    mentions = parse("Athens votes. The mayor of Athens, Ohio, expects a record turnout in Athens.").mentions
    assert [where(each.referent) for each in mentions if each.referent.kind == "town"] == ["Athens, Ohio"] * 3


def test_a_list_of_states_is_no_address():
    assert found("Polls open in Delaware, Ohio and Iowa.")["Delaware"] == "Delaware, US"


def test_the_home_settles_doubts_but_not_what_is_stated():
    ontario = Home(43.2, -81.0)
    assert found("Fire in London")["London"] == "London, GB"
    assert found("Fire in London", home=ontario)["London"] == "London, CA"
    assert found("Fire in London, England", home=ontario)["London"] == "London, GB"
    assert found("Earthquake in Tokyo", home=ontario)["Tokyo"] == "Tokyo, JP"
    assert focus("Council raises parking fees", home=ontario) == []


def test_more_evidence_gives_more_confidence():
    doubtful, sure = (parse(text).mentions[0].confidence for text in ("Fire in Salem", "Fire in Salem, Oregon"))
    assert doubtful < 0.9 < sure <= 1


@pytest.mark.parametrize(
    "text",
    [
        "Paris Hilton launches a new perfume",
        "Michael Jordan sells his mansion",
        "The award went to Mr. Preston, who thanked his family",
        "Paolo Ferrara vince il premio",
        "Writing a parser in Java",
        "Apple releases macOS Ventura and Swift 6",
        "Building apps with Phoenix and Elixir",
        "Best Deals On Mobile Phones For Summer Reading",
        "Nice Weather Brings Hope To Farmers",
        "POLICE SAY MAN IS SAFE AFTER FALL",
        "How to roast a turkey",
        "Das Essen in der Kantine wird teurer",
        "Starker Regen und Wind am Wochenende erwartet",
        "Les tours de bureaux se vident",
        "Chiusa via Roma per lavori",
        "A lorry overturned on Manchester Road",
        "Read it at https://example.org/Berlin/Paris",
        "Storms hit London, Paris, Berlin, Madrid and Rome",
        "Floods in Europe",
        "",
    ],
)
def test_some_texts_are_about_nowhere_in_particular(text):
    assert focus(text) == []


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Cagliari floods: two missing", "Cagliari"),
        ("floods in cagliari this week", "Cagliari"),
        ("TORNADO TOUCHES DOWN NEAR TULSA", "Tulsa"),
        ("Police Hunt Suspect After Shooting In Leeds", "Leeds"),
        ("Brand in Essen: Drei Verletzte", "Essen"),
        ("Münchner Polizei sucht Zeugen", "Munich"),
        ("Waldbrände in der Toskana", "Toscana"),
        ("Un homme blessé à Tours", "Tours"),
        ("Incidente a Sestu (CA), due feriti", "Sestu"),
        ("Huelga de metro en Londres", "London"),
        ("Tulipalo Tampereella", "Tampere"),
        ("Пожар в Москве", "Moscow"),
        ("北京发生地震", "Beijing"),
        ("Italy raises the pension age", "Italy"),
        ("Floods in Cagliari\nRoads are shut in Sardinia, and Italy has sent help.", "Cagliari"),
        ("Snow closes schools in Leeds, Bristol, Norwich, Exeter and Carlisle", "England"),
        (
            "Italy raises the pension age\nItaly's workers retire later. Italy is ageing, said a Turin economist.",
            "Italy",
        ),
    ],
)
def test_the_focus_is_as_narrow_as_the_mentions_agree(text, place):
    assert focus(text) == [place]


def test_two_towns_can_share_the_focus():
    assert sorted(focus("Trains between Hamburg and Bremen are cancelled")) == ["Bremen", "Hamburg"]


def test_an_aside_does_not_place_a_long_text():
    essay = "On naming things\n" + "Good names make code easier to read and to change. " * 40
    text = essay + "I first heard this in Lisbon."
    assert (found(text), focus(text)) == ({"Lisbon": "Lisbon, PT"}, [])


def test_it_works_without_word_lists():
    assert [where(each.referent) for each in GEOPARSER.parse("Fire in Paris, Texas").focus] == ["Paris, Texas"]


def test_local_names_are_sought_only_in_the_town_of_the_focus():
    street = Referent(None, "spot", "Berlin Road", 53.8, -1.5, 200, local_id=7)

    def local(phrases, town):
        return {"Berlin Road": [street]} if town and town.name == "Leeds" and "Berlin Road" in phrases else {}

    assert focus("Crash on Berlin Road in Leeds", local=local) == ["Berlin Road"]
    assert focus("Crash on Berlin Road in Bristol", local=local) == ["Bristol"]


def test_a_long_text_is_resolved_to_its_end():
    towns = GEOPARSER.gazetteer.towns_in(-180, -90, 180, 90, limit=600)
    text = " ".join(f"It rained in {town.name}." for town in towns) + " It snowed in Paris, Texas."
    assert where(parse(text).mentions[-2].referent) == "Paris, Texas"


def test_too_long_a_text_is_refused():
    with pytest.raises(TextTooLong):
        GEOPARSER.parse("a" * (MAX_CHARACTERS + 1))


PIECES = [
    "Paris",
    "Texas",
    "St.",
    "Louis",
    "U.S.",
    "county",
    "in",
    "W. Va.",
    "Ont.",
    "French",
    "北京",
    "\u0301",
    "İ",
    "of",
]


@given(st.lists(st.sampled_from([*PIECES, " ", ", ", ". ", "\n", "-", "("]) | st.text(max_size=3)).map("".join))
def test_mentions_lie_in_the_text_in_order(text):
    mentions = parse(text).mentions
    edges = [0, *(edge for each in mentions for edge in each[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(0 < each.confidence <= 1 for each in mentions)


@pytest.mark.parametrize(
    ("text", "country", "areas"),
    [
        ("Gironde", "FR", ["Gironde, FR"]),
        ("Litoral norte de Girona", "ES", ["Girona, ES"]),
        ("Kreis Ludwigsburg", "DE", ["Ludwigsburg, DE"]),
        ("Washington, OR", "US", ["Washington County, Oregon"]),
        ("Multnomah; Washington County", "US", ["Multnomah County, Oregon", "Washington County, Oregon"]),
        ("Washington County", "US", []),  # there are thirty
        ("Gironde", "IT", []),
        ("Coastal waters", "GB", []),
    ],
)
def test_a_warnings_areas_are_found_within_its_country(text, country, areas):
    lexicon = lexicon_for("", GEOPARSER.gazetteer.languages_of(country)[0])
    assert [where(area) for area in GEOPARSER.areas_named(text, country, lexicon)] == areas


@pytest.mark.parametrize(
    ("name", "country", "inside", "outside"),
    [
        ("Bayern", "DE", [(11.58, 48.14), (9.93, 49.79)], [(9.18, 48.78), (13.05, 47.8)]),
        ("Gironde", "FR", [(-0.58, 44.84)], [(0.72, 45.18), (-2.0, 44.8)]),
        ("Alaska", "US", [(-149.9, 61.2)], [(-135.05, 60.72)]),
        ("Russia", "RU", [(37.6, 55.75), (-173.2, 64.42), (20.5, 54.7)], [(24.94, 60.17)]),
        ("Monaco", "MC", [(7.42, 43.735)], [(7.26, 43.7)]),
    ],
)
def test_an_area_has_a_shape(name, country, inside, outside):
    (area,) = GEOPARSER.areas_named(name, country)
    shape = extent_of(area, GEOPARSER.gazetteer, GEOPARSER.toponyms)
    assert shape.is_valid
    assert shapely.get_num_coordinates(shape) <= 1.1 * MOST_VERTICES
    assert [point for point in inside + outside if shapely.intersects_xy(shape, *point)] == inside
