import pytest

from server.language.categoriser import categorise, topics_meant
from server.language.place_words import lexicon_for
from server.language.tokens import words
from server.language.topics import topics, topics_related_to
from server.language.usage import LANGUAGES, language_of


@pytest.mark.parametrize(
    ("title", "text", "topic"),
    [
        ("Streets flooded", "The river rose overnight.", "flood"),
        ("Oboe and cello", "Sonatas and a fugue.", "music"),  # none of these is listed: their hypernyms are
        ("Embezzlement and forgery", "", "crime"),
        ("Gunman opens fire", "Police arrested a suspect.", "crime"),
        ("Schwerer Verkehrsunfall", "Zwei Menschen wurden verletzt.", "accident"),
        ("Alluvione a Cagliari", "", "flood"),
    ],
)
def test_the_main_topic_comes_first(title, text, topic):
    assert categorise(title, text)[0] == topic


def test_the_other_words_choose_a_words_sense():
    assert categorise("Strike", "The union wants higher wages.") == ["labour"]
    assert categorise("Strike", "The pitcher ended the inning and his team won.") == ["sport"]


@pytest.mark.parametrize("text", ["", "Thank you all, and see you next week.", "A brand new idea", "?!" * 50])
def test_a_text_may_have_no_topic(text):
    assert categorise(text) == []


@pytest.mark.parametrize("language", ["", "de", "fr"])
@pytest.mark.parametrize("title", ["Beethoven: Symphony No. 9", "Jazz Session", "Piano Recital"])
def test_an_english_title_has_its_topic_in_any_feed(title, language):
    assert categorise(title, "", language) == ["music"]


def test_a_false_friend_is_not_read_as_english():
    assert categorise("Pain frais", "", "fr") == []


@pytest.mark.parametrize(
    ("title", "topic"),
    [
        ("Council flooded with complaints", "flood"),
        ("A flood of calls", "flood"),
        ("Storm of protest greets plan", "storm"),
        ("Minister under fire", "fire"),
        ("Landslide victory for mayor", "landslide"),
    ],
)
def test_a_figure_of_speech_is_no_disaster(title, topic):
    assert topic not in categorise(title)


@pytest.mark.parametrize(
    "title",
    [
        "Homes flooded with sewage",
        "Basement flooded by burst pipe",
        "Homes flooded, with residents evacuated",
        "Flooding of businesses feared",
    ],
)
def test_a_real_flood_may_be_of_with_or_by_something(title):
    assert "flood" in categorise(title)


def test_one_word_in_a_long_text_is_not_its_topic():
    text = (
        "The council met and the mayor asked voters to back the candidates in the election. A dog barked at the rain."
    )
    assert categorise("Election nears", text) == ["politics"]


@pytest.mark.parametrize(
    ("query", "meant"),
    [("floods", ["flood"]), ("concerts", ["music"]), ("Hochwasser", ["flood"]), ("the hotel", []), ("", [])],
)
def test_a_querys_words_mean_topics(query, meant):
    assert list(topics_meant(words(query))) == meant


def test_only_a_topics_own_name_means_all_of_it():
    assert all(topics_meant(words(topic)).get(topic) == 1 for topic in topics())
    assert topics_meant(["burglary"])["crime"] < 1


def test_topics_are_related_both_ways():
    assert "storm" in topics_related_to("flood")
    assert all(topic in topics_related_to(other) for topic in topics() for other in topics_related_to(topic))


@pytest.mark.parametrize(
    ("text", "stated", "language"),
    [
        ("Der Pegel steigt weiter", "", "de"),
        ("Der Pegel steigt weiter", "en-US", "de"),
        ("Strade chiuse per il maltempo", "", "it"),
        ("Roma", "pt_BR", "pt"),
        ("Roads are shut", "tlh", "en"),
        ("", "", "en"),
    ],
)
def test_a_texts_language_is_told(text, stated, language):
    assert language_of(text, stated) == language


def test_every_language_has_its_word_lists():
    assert all(lexicon_for("", language).conjunctions for language in LANGUAGES)
