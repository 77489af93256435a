import pytest

from geonames import Geoparser, Home, Referent
from server.language.place_words import lexicon_for

GEOPARSER = Geoparser()
HOMES = {
    "de": Home(51.96, 7.63),  # Münster
    "en": Home(51.46, -0.97),  # Reading
    "fi": Home(61.50, 23.79),  # Tampere
    "fr": Home(48.11, -1.67),  # Rennes
    "it": Home(39.23, 9.12),  # Cagliari
}


def focus(language, text, has_home=True, local=None):
    parse = GEOPARSER.parse(text, lexicon_for(text, language), HOMES[language] if has_home else None, local)
    return [(each.referent.name, each.referent.kind) for each in parse.focus]


@pytest.mark.parametrize("has_home", [True, False])
@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "New bakery opens on London Street"),
        ("en", "Burglary in Bristol Close"),
        ("de", "Unfall auf der Weseler Straße"),
        ("fr", "Travaux avenue du Général Laval"),
        ("it", "Lavori in largo Milano"),
        ("it", "Addio a Giovanni Ferrara\nAveva 88 anni. Ferrara aveva aperto la sua libreria nel 1962."),
        ("fr", "Accident rue de Nantes\nIl a été transporté au CHU."),
        ("fr", "Panne chez Orange"),
        ("de", "Neue Halle für den Sportverein"),
        ("de", "Essen auf Rädern wird teurer"),
        ("de", "Zeugen nach Brand gesucht"),
        ("de", "Wetter: Es bleibt kalt"),
        ("fi", "Kolarissa loukkaantui kaksi ihmistä"),
        ("en", "Tributes to Jack Preston\nPreston, 80, ran the shop for years."),
        ("it", "Intervista a Luca Napoli"),
        ("it", "Prato nuovo allo stadio"),
    ],
)
def test_streets_people_acronyms_and_words_are_no_towns(language, text, has_home):
    assert focus(language, text, has_home) == []


@pytest.mark.parametrize(
    ("language", "text", "town"),
    [
        ("de", "Brand in Essen", "Essen"),
        ("de", "Essen: Mann festgenommen", "Essen"),
        ("de", "Berlin wählt neu", "Berlin"),
        ("fr", "Tours : un incendie en ville", "Tours"),
        ("it", "Roma vieta i botti", "Rome"),
        ("fr", "Incendie à Orange", "Orange"),
        ("it", "Ferrara, crolla un ponte", "Ferrara"),
        ("it", "Folla in piazza Duomo di Milano", "Milan"),
        ("en", "Bristol close to a deal on buses", "Bristol"),
        ("en", "Reading man jailed for burglary", "Reading"),
        ("de", "Münsteraner Weihnachtsmarkt zieht Bilanz", "Münster"),
        ("de", "Telgter Weihnachtsmarkt öffnet", "Telgte"),
        ("fi", "Ylöjärven uusi koulu", "Ylöjärvi"),
        ("fi", "Kolari Aleksanterinkadulla Helsingissä", "Helsinki"),
    ],
)
def test_a_local_source_still_names_towns_near_and_far(language, text, town):
    assert focus(language, text) == [(town, "town")]


@pytest.mark.parametrize(
    ("genitive", "town"),
    [("Helsingin", "Helsinki"), ("Tampereen", "Tampere"), ("Seinäjoen", "Seinäjoki"), ("Riihimäen", "Riihimäki")],
)
def test_a_genitive_is_the_town_and_not_its_district(genitive, town):
    assert focus("fi", f"{genitive} keskustassa paloi talo", has_home=False) == [(town, "town")]


def test_an_inflected_street_is_found_in_an_inflected_town():
    street = Referent(None, "spot", "Aleksanterinkatu", 60.169, 24.945, 400)

    def local(phrases, town):
        return {street.name: [street]} if town and town.name == "Helsinki" and street.name in phrases else {}

    text = "Kolari Aleksanterinkadulla\nHelsingin keskustassa on ruuhkaa."
    assert focus("fi", text, local=local) == [(street.name, "spot")]


def test_an_unlisted_quarter_is_taken_for_the_home_towns():
    assert focus("it", "Maltempo, strade allagate a Pirri") == [("Cagliari", "town")]
    assert focus("it", "Maltempo, strade allagate a Pirri", has_home=False) == []
    assert focus("it", "Maltempo, strade allagate a Natale") == []


@pytest.mark.parametrize("text", ["Heavy rain flooded the streets of Cagliari.", "Heavy rain has flooded Cagliari."])
def test_a_citys_name_is_enough_in_a_short_text(text):
    assert focus("en", text, has_home=False) == [("Cagliari", "town")]
