"""The people, bodies and places that a text names."""

import re
from collections import Counter
from collections.abc import Iterator

from geonames import Mention
from server.language import usage
from server.language.place_words import lexicon_for

MOST_MENTIONS = 12
LONGEST_NAME_WORDS = 5
LEAST_CONFIDENCE = 0.5
COMMON_ZIPF = 4.9  # so common a word that opens a sentence is no part of the name after it
FUNCTION_WORD_ZIPF = 5.6
_CAPITALISING_NOUNS = frozenset({"de", "lb"})
_SENTENCE_END = re.compile(r"(?<=[.!?:…])[\s\"”’]+|\n|[“„«\"|]")
_WORD = re.compile(r"[^\W\d_]+(?:[-'’&][^\W\d_]+)*|\S")
_LINKS = frozenset({"of", "de", "del", "di", "da", "van", "von", "der", "bin", "al"})
_CALENDAR = re.compile(
    r"(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan(uary)?|Feb(ruary)?|Mar(ch)?|Apr(il)?|May"
    r"|June?|July?|Aug(ust)?|Sept?(ember)?|Oct(ober)?|Nov(ember)?|Dec(ember)?|[AP]M|UTC|GMT|[A-Z][DS]T|Mrs?|Ms|Dr"
)


def mentions_in(text: str, places: list[Mention], language: str) -> tuple[str, ...]:
    """The commonest first. `places` are those that the geoparser found in this very text."""
    sure = [each for each in places if each.confidence >= LEAST_CONFIDENCE]
    as_written = {text[each.start : each.end] for each in sure}
    sentences = _SENTENCE_END.split(text)
    names = Counter(name for each in sentences for name in _names_in(each, language) if name not in as_written)
    for short in [name for name in names if " " not in name]:
        if full := next((name for name in names if name.endswith(f" {short}")), None):  # a surname on its own
            names[full] += names.pop(short)
        elif names[short] == 1 and lexicon_for("", language).usage(short.casefold()).is_ordinary:
            del names[short]  # a label or a heading, more likely than a name
    names.update(each.referent.name for each in sure if each.part in ("setting", "named"))
    return tuple(name for name, _ in names.most_common(MOST_MENTIONS))


def _names_in(sentence: str, language: str) -> Iterator[str]:
    words = _WORD.findall(sentence)
    if not any(word.islower() and len(word) > 3 for word in words):
        return  # In A Headline, OR IN SHOUTING, capitals say nothing.
    run: list[str] = []
    for position, word in enumerate([*words, "."]):
        is_capital = word[0].isupper() and len(word) > 1 and not _CALENDAR.fullmatch(word)
        if (is_capital and (position or _zipf(word, language) < COMMON_ZIPF)) or (run and word in _LINKS):
            run.append(word)
            continue
        opens_the_sentence = position == len(run)
        while run and run[-1] in _LINKS:
            run.pop()
        if len(run) > 1 or (run and _is_a_name_alone(run[0], language, opens_the_sentence)):
            yield from [re.sub(r"['’]s$", "", " ".join(run))] if len(run) <= LONGEST_NAME_WORDS else []
        run = []


def _is_a_name_alone(word: str, language: str, opens_the_sentence: bool) -> bool:
    if re.match(r"I['’]", word) or _zipf(word, language) >= FUNCTION_WORD_ZIPF:
        return False
    return (word.isupper() and len(word) > 2) or not (opens_the_sentence or language in _CAPITALISING_NOUNS)


def _zipf(word: str, language: str) -> float:
    return usage.frequencies(word.casefold()).get(language, 0.0)
