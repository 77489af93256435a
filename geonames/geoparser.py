"""Finds the places that a text mentions, and the one that it is about."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from geonames import weights
from geonames.area_names import areas_named
from geonames.candidate_clues import Context, clues_for, is_doubtful
from geonames.clues import Clues, Reader, is_borrowed, part_played
from geonames.focus import Focus, focus_of
from geonames.gazetteer import Gazetteer
from geonames.lexicon import Lexicon
from geonames.quarters import names_an_unlisted_quarter
from geonames.referents import Candidate, Home, Mention, Part, Referent, Sighting
from geonames.resolving import Name, is_same_place, support_among
from geonames.sphere import metres_between
from geonames.spots import spots_in, with_spots
from geonames.spotting import MOST_LOCAL_SPANS, LocalNames, Spotter, spans_of
from geonames.text import Tokens, title_end, tokens_of
from geonames.toponyms import Toponyms

MAX_CHARACTERS = 50_000
MOST_CANDIDATES = 60
# Resolving costs the square of this, so a longer text is resolved passage by passage.
CANDIDATES_IN_A_PASSAGE = 600
LARGEST_TOWN_METRES, LARGEST_REGION_METRES = 50_000, 150_000  # of a home
LANGUAGES_OF_A_COUNTRY = 3
NO_LEXICON = Lexicon()


class TextTooLong(ValueError):
    def __init__(self) -> None:
        super().__init__(f"A text can have at most {MAX_CHARACTERS:,} characters.")


class Parse(NamedTuple):
    mentions: list[Mention]  # in the text's order
    focus: list[Focus]  # the main one first. Empty if the text is about nowhere in particular.


class _Weighed(NamedTuple):
    sighting: Sighting
    part: Part
    score: float  # that it is a place at all
    candidates: dict[Candidate, float]
    doubtful: frozenset[Candidate]
    is_borrowed: bool  # by a street or a person


class Geoparser:
    """Safe to share between threads."""

    def __init__(self, gazetteer: Gazetteer | None = None, toponyms: Toponyms | None = None) -> None:
        self.gazetteer, self.toponyms = gazetteer or Gazetteer(), toponyms or Toponyms()
        self._speakers = lru_cache(maxsize=32)(self._countries_speaking)
        self._referent_of = lru_cache(maxsize=256)(self._describe_home)

    def parse(
        self, text: str, lexicon: Lexicon = NO_LEXICON, home: Home | None = None, local: LocalNames | None = None
    ) -> Parse:
        """The text's first line counts as its title."""
        if len(text) > MAX_CHARACTERS:
            raise TextTooLong
        tokens = tokens_of(text, lexicon)
        spans = list(islice(spans_of(tokens, lexicon), MOST_LOCAL_SPANS))
        loaded = local({span.phrase for span in spans}, None) if local else {}
        sightings = Spotter(self.toponyms, lexicon).sightings(tokens, spans_of(tokens, lexicon), loaded)
        origin = self._referent_of(home) if home else None
        mentions = [
            mention
            for passage in _passages(self._weighed(text, tokens, sightings, lexicon))
            for mention in _mentions(passage, origin, tokens, text)
            if mention.confidence >= weights.LEAST_CONFIDENCE
        ]
        focus = focus_of(mentions, text, self.toponyms)
        if local:
            spots = spots_in(tokens, spans, lexicon, local, focus, origin)
            mentions, focus = with_spots(mentions, focus, spots)
        if origin and not (mentions or focus) and names_an_unlisted_quarter(tokens, sightings, lexicon):
            focus = self._home_town(origin)
        return Parse(mentions, focus)

    def areas_named(
        self, text: str, country_code: str, lexicon: Lexicon = NO_LEXICON, home: Home | None = None
    ) -> list[Referent]:
        """For a text that is known to be a list of areas in the country, as in a warning."""
        if len(text) > MAX_CHARACTERS:
            raise TextTooLong
        return areas_named(text, country_code.upper(), self.toponyms, lexicon, home and self._referent_of(home))

    def _weighed(self, text: str, tokens: Tokens, sightings: list[Sighting], lexicon: Lexicon) -> Iterator[_Weighed]:
        reader, speakers = Reader(tokens, sightings, lexicon, title_end(text)), self._speakers(lexicon.language)
        # A name that is qualified once keeps that meaning where it stands alone.
        settled = {each.name: each.candidates for each in reversed(sightings) if each.is_qualified}
        for sighting, clues in zip(sightings, reader.clues(), strict=True):
            if not (sighting.is_qualified or sighting.is_qualifier):
                sighting = sighting._replace(candidates=settled.get(sighting.name, sighting.candidates))
            usage, follows_article = reader.usage(sighting), reader.follows_an_article(sighting)
            context = Context(sighting, clues, usage, follows_article, lexicon.language == "en", speakers)
            own = {each: clues_for(each, context) for each in sighting.candidates}
            scores = {each: _score(own[each]) for each in own}
            likeliest = sorted(scores.items(), key=lambda pair: -pair[1])[:MOST_CANDIDATES]
            doubtful = frozenset(each for each, _ in likeliest if is_doubtful(each, clues, own[each]))
            yield _Weighed(sighting, part_played(clues), _score(clues), dict(likeliest), doubtful, is_borrowed(clues))

    def _home_town(self, home: Referent) -> list[Focus]:
        town = self.gazetteer.at(home.lat, home.lon).town
        towns = self.toponyms.towns([town.geonames_id]) if town and home.kind == "town" else []
        return [Focus(each, weights.UNLISTED_QUARTER) for each in towns]

    def _countries_speaking(self, language: str) -> frozenset[str]:
        spoken = self.gazetteer.languages_of
        return frozenset(code for code in self.gazetteer.countries if language in spoken(code)[:LANGUAGES_OF_A_COUNTRY])

    def _describe_home(self, home: Home) -> Referent:
        _, region, country = self.gazetteer.at(home.lat, home.lon)
        code = home.country_code or (country.country_code if country else "")
        region_id = region.geonames_id if region else None
        if home.radius <= LARGEST_TOWN_METRES:
            return Referent(None, "town", "", home.lat, home.lon, home.radius, 0, code, region_id)
        if home.radius <= LARGEST_REGION_METRES and not home.country_code:
            return Referent(region_id, "region", "", home.lat, home.lon, home.radius, 0, code)
        return Referent(None, "country", "", home.lat, home.lon, home.radius, 0, code)


def _score(clues: Clues) -> float:
    return sum(weights.CLUES[clue] * amount for clue, amount in clues.items())


def _passages(sightings: Iterator[_Weighed]) -> Iterator[list[_Weighed]]:
    passage: list[_Weighed] = []
    distinct: set[tuple[str, Candidate]] = set()
    for each in sightings:
        if len(distinct) > CANDIDATES_IN_A_PASSAGE:
            yield passage
            passage, distinct = [], set()
        passage.append(each)
        distinct.update((each.sighting.name, candidate) for candidate in each.candidates)
    if passage:
        yield passage


def _support(passage: Sequence[_Weighed], home: Referent | None) -> dict[str, dict[Referent, float]]:
    """A name is as strong as its most telling sighting."""
    best = defaultdict[str, dict[Referent, float]](dict)
    for sighting, _, score, candidates, *_ in passage:
        for (referent, _), prior in candidates.items():
            best[sighting.name][referent] = max(score + prior, best[sighting.name].get(referent, -math.inf))
    names = [Name(list(scores), list(scores.values())) for scores in best.values()]
    support = support_among(names, home)
    return {name: dict(zip(best[name], added, strict=True)) for name, added in zip(best, support, strict=True)}


def _odds(weighed: _Weighed, support: dict[str, dict[Referent, float]]) -> dict[Candidate, float]:
    added = support[weighed.sighting.name]
    return {each: math.exp(weighed.score + prior + added[each.referent]) for each, prior in weighed.candidates.items()}


def _home_vouches_for(candidate: Candidate, weighed: _Weighed, home: Referent) -> bool:
    """Streets are named after the next town, and a country has a town for many a word."""
    place = candidate.referent
    is_near = metres_between(home.lat, home.lon, place.lat, place.lon) <= weights.HOME_METRES + place.radius
    is_local = home.contains(place) if home.kind == "region" else home.kind == "town" and is_near
    return not weighed.is_borrowed and (is_local or candidate not in weighed.doubtful)


def _mentions(passage: Sequence[_Weighed], home: Referent | None, tokens: Tokens, text: str) -> Iterator[Mention]:
    support = _support(passage, home)
    unaided = _support(passage, None) if home else support
    for weighed in passage:
        sighting, part, odds = weighed.sighting, weighed.part, _odds(weighed, support)
        referent, role = best = max(odds, key=odds.__getitem__)
        total = as_a_place = sum(odds.values())
        if home and not _home_vouches_for(best, weighed, home):
            as_a_place = min(total, sum(_odds(weighed, unaided).values()))
        agreeing = sum(value for (other, _), value in odds.items() if is_same_place(referent, other))
        start, end = tokens[sighting.first].start, tokens[sighting.stop - 1].end
        is_abbreviated = role in ("abbreviation", "code") and ("." in text[start:end] or not text[start:end].isupper())
        if is_abbreviated and text.startswith(".", end):
            end += 1
        yield Mention(
            start,
            end,
            referent,
            round(agreeing / total * as_a_place / (1 + as_a_place), 3),
            "demonym" if role in ("demonym", "derived") and part != "in a name" else part,
        )
