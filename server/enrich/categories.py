"""Maps what a publisher calls a kind of place, in any language, onto the ontology."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz import process

from server.common.errors import Refusal
from server.language.ontology import WIDESPREAD, Bond, common_names, meanings, ontology
from server.language.tokens import words
from server.search.world import gazetteer

LONGEST_LABEL_WORDS = 8
LONGEST_NAME_WORDS = 4
SHORTEST_END = 5
LANGUAGES_OF_A_COUNTRY = 3
_PLURAL_ENDINGS = ("s", "n", "en", "e", "er", "es", "t")
# Plurals that change the singular's end, as "plural>singular".
_PLURAL_CHANGES = {
    "fi": "kit>kki kot>kko kat>kka pat>ppa tit>tti tat>tta nnat>nta dit>ti dat>ta kset>s eet>e set>nen",
    "it": "i>o i>e e>a che>ca chi>co",
    "pl": "i>a y>a e>a y> i> e> a>o a>um",
    "cs": "y>a y> a>o",
    "nl": "a>um zen>s",
    "pt": "ais>al eis>el oes>ao ns>m",
    "fr": "aux>al x>",
    "sv": "or>a ar>",
    "ca": "es>a ques>ca",
}
_SLASH_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d]{3}) ?/ ?(?=[^\W\d]{3})")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Too vague to be told from a word in passing.
_VAGUE = ("building", "landuse", "place", "type", "boundary", "barrier", "highway/service", "natural/water/basin")
_IN_ANY_TITLE = {"map", "maps", "karte", "carte", "mapa", "information", "station", "stations", "stationen"}

Kinds = tuple[str, ...]


@lru_cache(maxsize=8_192)
def kinds_called(label: str, country_code: str = "") -> Kinds:
    """Of a cell such as "Grundschule", "fast_food_restaurant", "amenity=cafe" or "Café; Bakery"."""
    parts = (each for part in re.split("[;,|]", label) for each in _alternatives(part.strip()))
    found = (kind for part in parts for kind in _kinds_of_one(part, _languages(country_code)))
    return tuple(dict.fromkeys(found))


def kinds_in_title(title: str, country_code: str = "", *, in_any_language: bool = False) -> Kinds:
    """Of a file's name such as "muenster-ev-chargers". Only a kind's very name counts here."""
    phrases = [
        each
        for each in _phrases(words(_CAMEL_HUMP.sub(" ", title)))
        if each not in _IN_ANY_TITLE and not _is_a_town(each)
    ]
    languages = WIDESPREAD if in_any_language else frozenset({"en", *_languages(country_code)})
    named = (_listed(each, languages) or _named(each, languages, Bond.NAME) for each in phrases)
    return _with_broader(next(filter(None, map(_telling, named)), ()) or _by_its_end(phrases, languages))


def kinds_asked_for(text: str) -> Kinds:
    if found := kinds_called(text):
        return found
    alike = " or ".join(f'"{name}"' for name, *_ in process.extract(text.lower(), common_names(), limit=3))
    raise Refusal(f'--category does not know "{text}". Give a kind of place such as {alike}, or a tag: amenity=cafe.')


def _alternatives(label: str) -> list[str]:
    """Of "Pub/bar/nightclub", but not of a kind's id, a tag or a path."""
    is_one = label in ontology().labels or label.startswith(("/", "http")) or "=" in label
    return [label] if is_one else _SLASH_BETWEEN_WORDS.split(label)


def _kinds_of_one(label: str, languages: frozenset[str]) -> Kinds:
    if label in ontology().labels and "/" in label:
        return _with_broader([label])
    key, _, value = label.partition("=")
    if value:
        return ontology().categories_of({key.strip(): value.strip()})
    found = words(_CAMEL_HUMP.sub(" ", label))
    if not 0 < len(found) <= LONGEST_LABEL_WORDS:
        return ()
    whole, *parts = _phrases(found, LONGEST_LABEL_WORDS)
    kinds = _best(whole, languages) or _tag_values().get(whole, ())
    kinds = kinds or next(filter(None, (_telling(_best(part, languages, loosely=False)) for part in parts)), ())
    cuisines = [each.category for part in parts for each in meanings(part) if each.bond == Bond.CUISINE]
    return _with_broader(
        [*kinds, *(cuisines if "restaurant" in found else ())] or _by_its_end([whole, *parts], languages)
    )


def _best(phrase: str, languages: frozenset[str], *, loosely: bool = True) -> Kinds:
    """The country's own language comes first: a German "Gymnasium" is a school."""
    if listed := _listed(phrase, languages):
        return listed
    for spoken in (languages - {"en"}, frozenset({"en"})):
        if found := _named(phrase, spoken, Bond.NAME) or (_named(phrase, spoken, Bond.TERM) if loosely else ()):
            return found
    return _named(phrase, WIDESPREAD, Bond.NAME) if loosely else ()


def _named(phrase: str, languages: frozenset[str], loosest: Bond) -> Kinds:
    """A mere search term counts only if it leads to one kind."""
    for form in _singulars(phrase, languages):
        found = {
            each.category
            for each in meanings(form)
            if each.language in languages and each.bond <= loosest and each.bond != Bond.CUISINE
        }
        is_one_kind = len({kind.rpartition("/")[2] for kind in found}) == 1
        if found and (loosest == Bond.NAME or (is_one_kind and form == phrase)):
            return tuple(sorted(found, key=lambda kind: (kind not in ontology().common, kind)))
    return ()


def _listed(phrase: str, languages: frozenset[str]) -> Kinds:
    marks = ("", *(f"@{language}" for language in sorted(languages) if languages != WIDESPREAD))
    names = (form + mark for form in _singulars(phrase, languages) for mark in marks)
    return next(((_own_names()[name],) for name in names if name in _own_names()), ())


def _by_its_end(phrases: Iterable[str], languages: frozenset[str]) -> Kinds:
    """A "Waldorfschule" is a "Schule"."""
    forms = [form for phrase in phrases if " " not in phrase for form in _singulars(phrase, languages)]
    ends = ((name, kind) for name, kind in _own_names().items() if len(name) >= SHORTEST_END)
    return next(((kind,) for name, kind in ends for form in forms if form.endswith(name)), ())


def _singulars(phrase: str, languages: frozenset[str]) -> list[str]:
    """The changes of all the widespread languages together would make too much of any word."""
    spoken = sorted(languages) if languages != WIDESPREAD else []
    changes = [
        *((ending, "") for ending in _PLURAL_ENDINGS),
        *(change.split(">") for language in spoken for change in _PLURAL_CHANGES.get(language, "").split()),
    ]
    stems = (phrase.removesuffix(plural) + singular for plural, singular in changes if phrase.endswith(plural))
    return [phrase, *(stem for stem in stems if len(stem) >= SHORTEST_END)]


def _phrases(found: tuple[str, ...], longest: int = LONGEST_NAME_WORDS) -> Iterator[str]:
    """The longest first, and of those the last, which is the noun in "cocktail bar"."""
    for length in range(min(len(found), longest), 0, -1):
        for start in range(len(found) - length, -1, -1):
            yield " ".join(found[start : start + length])


def _telling(kinds: Kinds) -> Kinds:
    return tuple(kind for kind in kinds if "/" in kind and not kind.startswith(_VAGUE))


def _with_broader(kinds: Iterable[str]) -> Kinds:
    """As if it had the kind's tags in OpenStreetMap, where a church is a place of worship too."""
    every = [each for kind in kinds for each in (kind, *ontology().categories_of(_tags_by_kind().get(kind, {})))]
    return tuple(dict.fromkeys(each for each in every if "/" in each or each in ("shop", "office")))


def _is_a_town(phrase: str) -> bool:
    return any(
        place.population >= 50_000 and words(place.name) == words(phrase) for place, _ in gazetteer().named(phrase)
    )


@cache
def _languages(country_code: str) -> frozenset[str]:
    spoken = gazetteer().languages_of(country_code)[:LANGUAGES_OF_A_COUNTRY]
    return frozenset(spoken[:1] if spoken[:1] == ("en",) else spoken)


@cache
def _own_names() -> dict[str, str]:
    lines = (line.split(": ") for line in Path(__file__).with_suffix(".txt").read_text().splitlines() if line[0] != "#")
    return {name: kind for kind, names in lines for name in names.split(", ")}


@cache
def _tags_by_kind() -> dict[str, dict[str, str]]:
    return {rule.category: rule.tags for rule in sorted(ontology().rules, key=lambda rule: rule.weight)}


@cache
def _tag_values() -> dict[str, Kinds]:
    """OpenStreetMap's own words, such as "fast_food" and "doityourself", which exports carry without their key."""
    kinds = sorted(
        (kind for kind in ontology().labels if kind.count("/") == 1), key=lambda kind: kind in ontology().common
    )
    return {" ".join(words(kind.partition("/")[2])): (kind,) for kind in kinds if kind in ontology().common}
