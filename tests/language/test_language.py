import unicodedata

import pytest

from server.language import pieces, stems
from server.language.ontology import WIDESPREAD, named, ontology
from server.language.tokens import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana’s Fish-Bar", "anas fish bar"),
        ("ANA'S", "anas"),
        ("Vendœuvres, Bélâbre", "vendoeuvres belabre"),
        (unicodedata.normalize("NFD", "Städtle 5a"), "stadtle 5 a"),
        ("l'Hermitage, 217th St", "l hermitage 217 st"),
        ("Landstraße", "landstrasse"),
        ("Аптека", "apteka"),
        ("7-Eleven便利店", "7 eleven 便 利 店"),
        ('" * ( %', ""),
    ],
)
def test_words(text, expected):
    assert " ".join(words(text)) == expected


@pytest.mark.parametrize(
    ("tags", "main", "also"),
    [
        (
            {"amenity": "restaurant", "cuisine": "kebab; pizza"},
            None,
            {"amenity/restaurant", "amenity/restaurant/pizza"},
        ),
        ({"amenity": "cafe", "building": "church"}, "amenity/cafe", {"building/church"}),
        ({"amenity": "bank", "atm": "yes"}, "amenity/bank", {"amenity/atm"}),
        ({"amenity": "car_repair"}, "shop/car_repair", set()),
    ],
)
def test_tags_give_categories(tags, main, also):
    categories = ontology().categories_of(tags)
    assert main in (None, categories[0])
    assert also <= set(categories)


def test_a_tag_that_says_no_gives_no_category():
    assert ontology().categories_of({"shop": "no", "atm": "no"}) == ()


@pytest.mark.parametrize(
    ("phrase", "category"),
    [
        ("pharmacy", "amenity/pharmacy"),
        ("pharmacies", "amenity/pharmacy"),
        ("toilet", "amenity/toilets"),
        ("petrol station", "amenity/fuel"),
        ("parks", "leisure/park"),
        ("parking", "amenity/parking"),
        ("apteekki", "amenity/pharmacy"),
    ],
)
def test_a_phrase_names_just_its_kind(phrase, category):
    assert named(phrase, WIDESPREAD) == {category}


def test_what_seldom_comes_twice_is_not_remembered():
    remembered = len(pieces._remembered), stems._remembered_stem.cache_info().misses
    found = pieces.words_of_long("A-4711-0815 2026-12-31 0.72915")
    assert [stems.stem_in("de", word) for word in found[1:]] == ["4711", "0815", "2026", "12", "31", "0", "72915"]
    assert {"bakri", "de/bakri"} <= stems.stems_of("bakries")
    assert (len(pieces._remembered), stems._remembered_stem.cache_info().misses) == remembered
