"""Every number that the geoparser's decisions turn on.

A candidate's score is the sum of its clues' weights, as log-odds against the words naming no place at all. The
weights were set by reasoning and then adjusted by logistic regression on the tuning halves of the benchmark's corpora.
Those marked † were not adjusted, since English articles say little about them.
"""

CLUES = {
    # The words themselves. Most capitalised words that the gazetteer has are something else.
    "sighted": -5.8,
    "several words": 0.6,  # seldom a coincidence
    "everyday phrase": -0.6,  # unless it is "New Hope"
    "acronym": -1.7,
    "acronym read as a word": -3.0,  # † a few capitals among small letters seldom spell a town
    "ordinary word": -0.9,
    "ordinary word with no telling capital": -0.8,
    "no telling capital": -0.1,
    "function word": -2.9,
    "also in lower case": -1.3,  # elsewhere in the same text
    "given name": -0.5,
    "surname": -0.3,
    "script without capitals": 2.0,  # † only large places are sought, in their exact spelling
    "rare word": 0.3,  # it has no other common use
    "best known as place": 2.0,
    "best known as landform": -0.4,
    "area of that landform": 2.4,  # † an island is often a region as well
    "the famous one is missing": -2.5,  # † the gazetteer has Siberia only as a village
    "best known as person": -0.3,
    "best known as other": -0.4,
    # Writers mark the places that their readers may not know.
    "qualified": 2.6,
    "qualifier": 2.5,
    "qualified by somewhere else": -2.0,
    "dateline": 2.1,
    "called an area": 1.5,
    "called a town": 1.9,
    "after a locative": 1.2,
    "after a bearing": 0.1,
    "after a preposition": 0.5,
    "after an article": 0.6,
    "before a belonging": 1.3,
    "after a part of a town": 1.2,  # † as good as a locative
    "in a list": 0.6,
    "somewhere after a locative": 0.7,
    # † A headline has no room for other places to support a name. Outside the title, these fade as a text grows.
    "marked in a short text": 2.2,
    "in a short text": 1.2,
    "population in a short text": 0.6,
    "only a city's name, in a short text": 1.0,  # the word has no other use to be mistaken for
    # People, streets, firms and products are named after places.
    "after a title": -3.8,
    "after a given name": -2.4,
    "given name before a name": -3.1,
    "speaks": -1.6,
    "somewhere a person": -0.4,
    "a surname again": -3.5,  # † news names people in full once, and then by surname
    "after a name": -1.5,
    "before a name": -1.3,
    "after an ordinary capital": -1.6,
    "before an ordinary capital": -1.0,
    "town after an article": -4.5,  # † "das Essen". Only English lets a town stand in front of a noun.
    "before a number": -0.9,  # a version or a score
    "names a street": -6.0,
    "names a landform": -2.0,
    # Prominence.
    "population": 0.65,  # for each tenfold
    "size of a city": 0.4,  # for each tenfold again
    "capital": 0.3,
    "town": -0.3,
    "feature": 1.0,  # † it has no population to speak for it
    "district": -0.8,
    "region": -0.9,
    "country": 1.3,
    "continent": -0.6,
    "area named after its town": -1.2,
    "commoner than its size explains": -0.6,  # for each tenfold: the word must mostly mean something else
    "obscure bearer of a famous name": -0.8,
    "English is spoken there": 0.5,
    "the text's language is spoken there": 1.8,  # † any other language narrows the world far more
    # How the name leads to the place.
    "alternate name of a town": -2.5,  # GeoNames lists old names and nicknames among them
    "alternate name of a city": -1.8,
    "a city's name in another language": -0.5,  # † the gazetteer's main names are English
    "alternate name of an area": -1.3,  # unless the dictionary knows it
    "foreign": -4.0,
    "bare": -1.8,
    "abbreviation": -0.1,
    "initials": -1.6,
    "code": -6.0,  # any two capitals are some region's code
    "demonym": -0.9,
    "demonym of a region": 1.7,  # † only well-known regions have one in the dictionary
    "derived": -2.3,
    "inflected": 1.0,  # † many languages say "in" by an ending
}
LEAST_CONFIDENCE = 0.3

# How many times likelier one mention makes another.
NEIGHBOURS, NEIGHBOURHOOD_METRES = 600, 40_000  # a quarter of this at that distance
IN_THE_REGION, SAME_REGION = 150, 40
IN_THE_COUNTRY, SAME_COUNTRY = 4, 0.3
NEIGHBOURING_AREAS, AREA_NEIGHBOURHOOD_METRES = 15, 1_500_000
FEW_NAMES = 4  # among more, some lie together by chance, so each says less
HOME = 1.0  # † a source's home counts as one certain mention, however long the text
HOME_COUNTRY = 6  # † most news is domestic
HOME_METRES = 30_000  # † beyond which a home chooses among a doubtful name's places, but does not make it one

# † A local source's rare name after "in", which no gazetteer has, is mostly a quarter or a hamlet of its town.
UNLISTED_QUARTER = 0.5

# The focus. A mention votes with its confidence.
LEAST_FOR_A_FOCUS = 0.5
IN_TITLE, IN_LEAD = 4, 2  # news says where at once
LEAD_CHARACTERS = 400
AS_A_PART = {"setting": 1, "named": 0.55, "demonym": 0.4, "in a name": 0.25}  # an Italian restaurant is seldom in Italy
LEAST_VOTES, VOTES_PER_CHARACTER, MOST_FOR_LENGTH = 0.9, 1 / 2_000, 1.6  # an aside in a long essay does not place it
RIVAL_SHARE = 0.6  # of the leader's votes, to be a focus beside it
MOST_FOCUSES = 3  # with more rivals, the text is about the area around them
MAJORITY = 0.5  # of the votes, which the leaders must have together
PART_SHARE = 0.4  # of an area's own votes, below which a place inside it is only an example

# Streets and landmarks, as shares of their town's confidence.
HOME_CONFIDENCE = 0.8
SPOT_OF_SEVERAL_WORDS, SPOT_OF_ONE_WORD = 0.95, 0.85

# Warnings' areas, which are known to be places, and are districts or regions far more often than towns.
AS_AN_AREA = {"town": -2, "district": 8, "region": 8, "country": 12}
TOWN_AS_AN_AREA = 1.2  # for each tenfold of its population
AREA_BY_ANOTHER_NAME = -3
LEAST_FOR_AN_AREA = 0.7  # a warning in the wrong county is worse than one left unplaced
AREA_WORD_ZIPF = 4.3
