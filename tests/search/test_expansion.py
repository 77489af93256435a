import pytest

from server.language import wordnet
from server.language.senses import ranked_senses
from server.search.encoding import WITHOUT_ENCODER
from tests.support.worlds import names, place, store, understood


@pytest.fixture(autouse=True)
def town(catalogue):
    store(
        [
            place("Stage", 100, "amenity/theatre"),
            place("Screen", 300, "amenity/cinema"),
            place("Da Mario", 400, "amenity/restaurant", "cuisine/italian"),
            place("Golden Dragon", 200, "amenity/restaurant", "cuisine/chinese"),
            place("Eliel", 500, "amenity/pharmacy"),
            place("Ekberg", 150, "amenity/cafe"),
            place("Blooms", 700, "shop/florist"),
            place("Conveniences", 600, "amenity/toilets"),
            place("Clipper", 250, "shop/hairdresser"),
        ]
    )


@pytest.mark.parametrize(
    ("text", "first", "stage"),
    [
        ("movie theatre", "Screen", "kind"),
        ("italienisch", "Da Mario", "kind"),
        ("painkillers", "Eliel", "ontology"),
        ("acheter des fleurs", "Blooms", "ontology"),
        ("loo", "Conveniences", "wordnet"),
    ],
)
def test_the_cheap_stages(text, first, stage):
    assert (names(text)[0], understood(text)["matched_by"]) == (first, stage)


@pytest.mark.parametrize(("text", "first"), [("antipasti", "Da Mario"), ("my hair is too long", "Clipper")])
def test_the_encoder_answers_what_they_leave_open(encoder, text, first):
    assert (names(text)[0], understood(text)["matched_by"], understood(text)["notes"]) == (first, "encoder", [])


@pytest.mark.parametrize("text", ["xqzzyv", "blorft", "asdf qwer", "wibble wobble", "gas leak", "zoo"])
def test_nonsense_and_what_is_not_there_find_nothing(encoder, text):
    assert names(text, source="test") == []


def test_without_the_encoder_search_works_and_says_so():
    assert understood("painkillers")["notes"] == [WITHOUT_ENCODER]


def test_an_expanded_match_never_outranks_a_literal_one(encoder):
    store([place("The Old Antipasti and Wine House of Helsinki", 400), place("Painkillers Tattoo", 500)], "literal")
    assert names("antipasti")[:2] == ["The Old Antipasti and Wine House of Helsinki", "Da Mario"]
    assert names("painkillers") == ["Painkillers Tattoo", "Eliel"]


def test_a_narrow_kind_falls_back_on_its_broader_one():
    assert names("teahouse") == ["Ekberg"]


@pytest.mark.parametrize(("beside", "topic"), [("river", "noun.object"), ("loan", "noun.group")])
def test_the_other_words_choose_the_sense(beside, topic):
    nouns = [sense for sense in wordnet.senses("bank") if sense.pos == "n"]
    assert wordnet.synset(ranked_senses(nouns, [beside])[0].synset).topic == topic


def test_a_river_bank_lends_no_money():
    store([place("Nordea", 10, "amenity/bank"), place("Vantaa", 900, "waterway/river")])
    assert names("river bank", source="test") == ["Vantaa"]


def test_synonyms_of_the_chosen_sense_find_events():
    store([place("Riverbank by the river closed", kind="event"), place("Riverbank loan scheme", kind="event")], "news")
    assert names("bank river", source="news") == ["Riverbank by the river closed"]
    assert names("bank loan", source="news") == []


def test_related_topics(client):
    related = client.get("/api/v1/search?q=cafe").json()["related"]
    assert "coffeehouse" in related
    assert "restaurant" in related


def test_a_folder_without_a_model_is_named(quick_installation, tmp_path):
    installation = quick_installation()
    installation.environment["HEREABOUTS_ENCODER"] = str(tmp_path)
    assert "no usable ONNX" in installation.run("search", "cafe", succeeds=False).stderr


def test_a_hub_that_cannot_be_reached_stops_nothing(installation, receiver, tmp_path):
    del installation.environment["HEREABOUTS_ENCODER"]
    installation.environment |= {"HF_ENDPOINT": receiver.url, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    searched = installation.run("search", "Oslo")
    assert ("Norway" in searched.stdout, WITHOUT_ENCODER in searched.stderr) == (True, True)
