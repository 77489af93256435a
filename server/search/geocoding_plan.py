"""How a geocoder reads its text."""

from django.utils import timezone

from server.catalog.reading import Sources
from server.index.terms import Clause, address_term, kind_term
from server.language.ontology import named
from server.language.tokens import words as words_of
from server.search import world
from server.search.attempts import Reading
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.parse import parse
from server.search.planning import Plan
from server.search.query import Query, Request
from server.search.sought import PLACE_KINDS, Sought
from server.search.ways import Subject, subject_of


class GeocodingPlan(Plan):
    """Words are names, addresses and the names of kinds. What they may imply beyond that is not guessed."""

    uses_encoder = False

    def __init__(self, sought: Sought, sources: Sources) -> None:
        request = Request(
            near=sought.near,
            radius=sought.radius,
            box=sought.box,
            kinds=frozenset() if sought.kinds == PLACE_KINDS else sought.kinds,
            language=sought.language,
            unfinished=sought.unfinished,
        )
        super().__init__(request, sources, timezone.now(), Listings(sources), only_places=True)
        self.interpretations = _readings_of(sought.text)
        self._having = sought.having + _in_countries(sought.countries)

    def subjects(self, position: int) -> list[Subject]:
        if position not in self._subjects:
            self._subjects[position] = list(map(self._subject_of, self.interpretations[position].subjects))
        return self._subjects[position]

    def query(self, reading: Reading, *, of_texts: bool = False) -> Query:
        query = super().query(reading)
        if reading.mode == "forgiving" and not any(words[-1].isdigit() for words in query.asked.subjects):
            # The word left over may be a town, and then the same street elsewhere is no answer. A flat's number may go.
            query = query._replace(ways=tuple(way for way in query.ways if way.manner != "spare word"))
        if self._having:
            query = query._replace(ways=tuple(way._replace(clause=way.clause + self._having) for way in query.ways))
        return query

    def _may_expand(self, position: int) -> bool:
        return False

    def _subject_of(self, words: tuple[str, ...]) -> Subject:
        may_be_a_kind = not self.request.kinds or "place" in self.request.kinds
        text = " ".join(words)
        if not (may_be_a_kind and any(named(each, self._languages) for each in {text, text.removesuffix("s")})):
            return subject_of(words, self._languages, literal=True)
        subject = subject_of(words, self._languages, may_encode=False)
        return subject._replace(ways=tuple(way for way in subject.ways if way.manner in ("name", "words", "kind")))


def _readings_of(text: str) -> tuple[Interpretation, ...]:
    """Only those that say what and where, and the whole text as a name."""
    readings = parse(text)
    plain = [
        each
        for each in readings
        if len(each.subjects) <= 1
        and (each.subjects or not each.where)
        and Interpretation(each.subjects, where=each.where, position=each.position)
        == each._replace(literal=(), typed="", transliterated=False, cost=0.0)
    ]
    if readings and not (plain and plain[-1].where is None):
        last = readings[-1]
        plain.append(Interpretation((words_of(text),), typed=last.typed, transliterated=last.transliterated))
    return tuple(plain)


def _in_countries(codes: frozenset[str]) -> Clause:
    """An address ends with its country's name, except that of the country itself."""
    countries = filter(None, map(world.gazetteer().country, codes))
    terms = {address_term(max(words_of(country.name), key=len)) for country in countries}
    return (frozenset({*terms, kind_term("locality")}),) if codes else ()
