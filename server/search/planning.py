"""From a request to the one query that answers it. Searches and subscriptions both start here."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial

from server.catalog.reading import Sources
from server.catalog.records import Kind
from server.geo.box import Point
from server.index.current import current_index
from server.index.prose import PROSE_KINDS
from server.index.terms import LONGEST_PREFIX, Clause, need_term
from server.language.expansion import Stage
from server.language.ontology import WIDESPREAD, named
from server.language.phrasebook import phrasebook
from server.language.status_words import KINDS_OF_TOPIC
from server.search import guesses, inner_names, spots, world
from server.search.attempts import Attempt, Reading, is_good
from server.search.cursors import Mode
from server.search.geography import geography_of
from server.search.interpretation import Interpretation, Words
from server.search.known_names import KnownNames
from server.search.listings import Listing, Listings
from server.search.matching import matches
from server.search.preferences import Preferences
from server.search.query import Match, Query, Request, Way
from server.search.ranking import ABOUT_KINDS
from server.search.references import Reference, resolve
from server.search.remote import Remote
from server.search.retrieval import Retrieval, clauses_for
from server.search.shortlist import Ranked
from server.search.status_order import Contender, contenders
from server.search.text_planning import is_only_for_texts, is_question, with_texts
from server.search.text_readings import as_written
from server.search.text_shortlist import TextSearch
from server.search.ways import Subject, is_no_need, may_be_a_brand, subject_of

NOWHERE = Point(0.0, 0.0)
MOST_TOWNS = 3
_BATCH = 50
_ANYTHING = Way("anything", ())
_WITHOUT_CATEGORIES = frozenset({"locality", "street", "address"})
_EVENTS: frozenset[Kind] = frozenset({"event"})
_LOOSE = frozenset({"spelling", "spare word", "street", "nearest kind", "encoder", "some words"})


class Plan:
    uses_encoder = True
    offers_rivals = True  # of a brand, after its own places

    def __init__(
        self,
        request: Request,
        sources: Sources,
        at: datetime,
        listings: Listings,
        remote: Remote | None = None,
        *,
        only_places: bool = False,
    ) -> None:
        self.listings, self.remote, self._only_places = listings, remote, only_places
        self.request, self.sources, self._at = request, sources, at
        self.known = {world.GEONAMES.id: world.GEONAMES, **sources.by_id}
        text = phrasebook().completed(request.text) if request.unfinished else request.text
        self._wanted = frozenset(id for id, source in self.known.items() if request.source in ("", source.name))
        self.here = request.near or (request.box and request.box.centre) or sources.home or NOWHERE
        self._names = KnownNames(sources, self._wanted, self.here)
        self.interpretations = inner_names.interpret_around(self._names, text, listings)
        self._references: dict[int, Reference | None] = {}
        self._subjects: dict[int, list[Subject]] = {}
        self._texts: dict[tuple[int, tuple[Clause, ...]], TextSearch] = {}

    @cached_property
    def preferences(self) -> Preferences:
        return Preferences.of(self.request.profile)

    # What is asked, without guessing. This much is the same for a search and a subscription.

    @cached_property
    def stated(self) -> int:
        """The first interpretation whose place exists, unless the whole text is the name of something."""
        last = len(self.interpretations) - 1
        first = self.interpretations[0]
        conditions = (first.where, first.when, first.order, first.only_texts, first.excluded, first.subjects[1:])
        is_structured = any(conditions) or first.within is not None or first.status or first.wrapping or first.unmet
        if is_structured and self.interpretations[last].subjects == (first.literal,) and self._is_a_name(first):
            return last
        if first.genre and first.subjects and named(" ".join(first.literal), WIDESPREAD):
            return last  # "news stand"
        return next(
            position
            for position, each in enumerate(self.interpretations)
            if each.where is None or (not each.where.is_a_guess and self.reference(position))
        )

    def matches(self, listing: Listing) -> Match | None:
        """Whether a search would find the place without guessing, indexed yet or not."""
        if not self.interpretations:
            return None
        is_a_text = any(entry.record.kind in PROSE_KINDS for entry in listing.entries)
        plain = matches(self.query(Reading(self.stated, "plain"), of_texts=is_a_text), listing, self._at)
        if is_a_text or not self._may_be_a_kind(self.stated):
            return plain
        # The entry itself is of the kind, even if the index has no other.
        of_kind = matches(self.query(Reading(self.stated, "kind")), listing, self._at)
        if (of_kind is None) == (plain is None) or (of_kind and not self._names_a_likely_town(self.stated)):
            return of_kind
        return of_kind if self._mode(self.stated) == "kind" else plain

    def every_match(self) -> Iterator[Match]:
        """Nearest first, without guessing and without the gazetteer. Of "the shortest wait" there is one."""
        if self.compares:
            yield from (contender.match for contender in self.contenders()[:1])
        elif self.interpretations:
            retrieval = self._retrieval(Reading(self.stated, self._mode(self.stated)))
            yield from retrieval.of(retrieval.query._replace(in_line=())).by_distance(_BATCH)

    @property
    def compares(self) -> bool:
        """Whether it asks for the place with the best live value."""
        may_compare = self.interpretations and self.interpretations[0].live_order
        return bool(may_compare and self.interpretations[self.stated].live_order)

    def contenders(self) -> list[Contender]:
        return contenders(self._retrieval(Reading(self.stated, self._mode(self.stated))))

    # A search may also guess.

    def best_attempt(self, *, may_guess: bool = True) -> Attempt:
        """The stated reading, unless it finds nothing good and a guess finds better."""
        best = self._best_guess(may_guess)
        if may_guess and (literal := as_written(best, self.interpretations, self.attempt)):
            return literal
        if may_guess and (name := inner_names.like_a_denial(self.interpretations, self.stated, self.attempt)):
            return name
        if may_guess and self._spot and not self._is_answered_as_stated(best):
            return self.attempt(Reading(self.stated, "spot"))
        if not (may_guess and is_question(best)) or self.request.unfinished:
            return best
        # The "free" of "free stream" or the "best" of "best method" may be a word of the question like any other.
        asked = self.interpretations[self.stated]
        is_confined = asked.where or asked.when or asked.only_texts or asked.status or asked.excluded
        position = self.stated if is_confined or self.interpretations[-1].where else len(self.interpretations) - 1
        loose = self.attempt(Reading(position, "loose"))
        return loose if loose.best else best

    def _best_guess(self, may_guess: bool) -> Attempt:
        stated = self.attempt(Reading(self.stated, self._mode(self.stated)))
        asked = self.interpretations[self.stated]
        if not may_guess or stated.reading.mode == "kind" or not asked.subjects or asked.quoted or is_good(stated):
            return stated
        if self.request.unfinished and stated.best:
            return stated
        has_bounds = stated.retrieval.scope.box or stated.retrieval.query.radius is not None
        is_confined = has_bounds or asked.when or asked.status
        if is_confined and stated.words_are_known and not self._may_be_misread(asked):
            return stated  # finding nothing there or then is an answer, as the words are known
        best = stated
        for reading in self._guesses(stated):
            attempt = self.attempt(reading)
            where = asked.where or attempt.retrieval.query.asked.where
            is_moved = reading.interpretation != self.stated and where and (asked.where or where.guessed_kinds)
            if is_moved and not attempt.is_led_by_a_place:
                continue  # "near" may be part of a name, but an article that merely has the town's name is not near it
            if best.best and best.best.score.manner == "encoder" and self._is_a_kind_in_a_town(reading):
                best = attempt  # "hotel Berlin" is not answered by the hotels here, even if Berlin is not loaded
            best = max(best, attempt, key=lambda each: each.worth)
            if is_good(best):
                break
        return best

    def attempt(self, reading: Reading) -> Attempt:
        retrieval = self._retrieval(reading)
        # A guess at places seldom changes what is asked of texts.
        key = reading.interpretation, tuple(way.clause for way in retrieval.query.text_ways)
        texts = self._texts.setdefault(key, TextSearch(retrieval, self.preferences))
        return Attempt(reading, retrieval, texts, self.preferences)

    def reference(self, position: int) -> Reference | None:
        if position not in self._references:
            where = self.interpretations[position].where
            spot = self._spot_called(where.words) if where and spots.may_be_one(where) else None
            self._references[position] = spot or (where and resolve(where, self.request.profile, self._find))
        return self._references[position]

    def subjects(self, position: int) -> list[Subject]:
        if position not in self._subjects:
            literal, asked = not self._may_expand(position), self.interpretations[position]
            opening = (*asked.wrapping.before, *asked.wrapping.determiners) if asked.wrapping else ()
            self._subjects[position] = [
                subject_of(words, self._languages, literal=literal, may_encode=self._may_encode(words), opening=opening)
                for words in asked.subjects
            ]
        return self._subjects[position]

    def query(self, reading: Reading, *, of_texts: bool = False) -> Query:
        """The ways for texts are left out unless they are asked for."""
        request, asked = self.request, self.interpretations[reading.interpretation]
        reference = self.reference(reading.interpretation)
        spot = self._spot if reading.mode == "spot" else None
        if spot:
            asked = Interpretation(position=spot.point, position_name=spot.name)
        origin, radius, areas = geography_of(request, asked, reference, self.here)
        ways = () if is_only_for_texts(request, asked) else (_ANYTHING,) if spot else tuple(self._ways(reading))
        by_distance = reading.mode == "kind" or not (asked.subjects or asked.position)
        shifted = asked.order == "best" or (bool(asked.subjects) and bool(self.preferences.terms))
        ranked = asked.order != "nearest" and not asked.live_order and (shifted or not by_distance)
        # A time alone asks what is open or on then.
        timed: frozenset[Kind] = frozenset({"place", "event"} if asked.when and ways and not asked.subjects else ())
        kinds, hidden = request.kinds or (_EVENTS if asked.only_events else timed), request.profile.hidden_sites
        query = Query(
            asked, ways, ranked, self._wanted, kinds, origin, radius, request.box, areas, hidden, request.unfinished
        )
        if of_texts:
            query = with_texts(query, request, reading.mode, reference, self._languages, self._at)
        if reading.mode == "forgiving" and not any(map(guesses.is_one_real_word, asked.subjects)):
            return query._replace(towns="nearly named")
        return query._replace(towns="begun") if request.unfinished else query

    def _may_expand(self, position: int) -> bool:
        """Words that set a condition may be part of a name after all, but never of a need: that would drop it."""
        asked, kinds = self.interpretations[position], self.request.kinds
        if asked.quoted or (kinds and kinds <= _WITHOUT_CATEGORIES) or is_only_for_texts(self.request, asked):
            return False
        first = self.interpretations[0]
        conditions = (first.needs, first.when, first.status, first.excluded, first.only_events, first.wrapping)
        if not asked.literal and (any(conditions) or first.unmet):
            return False
        if not asked.literal and first.only_texts and not named(" ".join(first.literal), WIDESPREAD):
            return False
        return asked.where is not None or not any(map(self._surely_has_a_place, range(position)))

    def _may_encode(self, words: Words) -> bool:
        """The first letters of a word are seldom the word that they spell, and every keystroke would wait."""
        is_barely_begun = self.request.unfinished and len(words) == 1 and len(words[0]) <= LONGEST_PREFIX
        return self.uses_encoder and not is_barely_begun

    def _surely_has_a_place(self, position: int) -> bool:
        where = self.interpretations[position].where
        if where is None or where.is_a_guess:
            return False
        if reference := self.reference(position):
            return reference.is_certain or all(subject.expansion.named for subject in self.subjects(position))
        return where.relation == "near" and self._names_kinds(position)

    def _is_a_kind_in_a_town(self, reading: Reading) -> bool:
        reference = self.reference(reading.interpretation)
        return bool(reference and reference.is_certain) and self._names_kinds(reading.interpretation)

    def _names_kinds(self, position: int) -> bool:
        return all(subject.expansion.stage == Stage.ONTOLOGY for subject in self.subjects(position))

    def _may_be_misread(self, asked: Interpretation) -> bool:
        """A little word such as "a" or "in" may belong to a misspelt name rather than lead to a place."""
        return asked.where is not None and asked.when is None and not self._may_be_a_kind(self.stated)

    def _guesses(self, stated: Attempt) -> Iterator[Reading]:
        has_where = self.interpretations[self.stated].where or any(map(self._surely_has_a_place, range(self.stated)))
        places = {} if has_where else {at: each.where for at, each in enumerate(self.interpretations) if each.where}
        towns = [at for at, where in places.items() if where.relation == "named" and self.reference(at)][:MOST_TOWNS]
        yield from (Reading(position, self._mode(position)) for position in towns)
        streets = [at for at, where in places.items() if where.guessed_kinds and self.reference(at)]
        if stated.is_led_by_a_place or not stated.first:  # a text may be about "parking on Main Street"
            yield from (Reading(position, self._mode(position)) for position in streets)
        yield Reading(self.stated, "forgiving")
        if self.stated != len(self.interpretations) - 1 and self.interpretations[-1].where is None:
            yield Reading(len(self.interpretations) - 1, "forgiving")
        yield from (Reading(position, "forgiving") for position in (*towns[:2], *streets))

    def _find(self, words: Words, kinds: frozenset[Kind], may_guess: bool) -> Ranked | None:
        language, unfinished = self.request.language, self.request.unfinished and may_guess
        request = Request(text=" ".join(words), near=self.here, kinds=kinds, language=language, unfinished=unfinished)
        landmarks = self.remote and self.remote.landmarks
        plan = Plan(request, self.sources, self._at, self.listings, landmarks, only_places=True)
        plan.interpretations, plan.uses_encoder = (Interpretation((words,)),), self.uses_encoder
        attempt = plan.best_attempt(may_guess=may_guess)
        return attempt.first

    def _is_answered_as_stated(self, attempt: Attempt) -> bool:
        is_stated = attempt.reading.interpretation == self.stated
        is_a_postcode = self._spot and self._spot.area  # much has both words of "00100 Helsinki"
        has_a_town = is_a_postcode and len(self.interpretations[self.stated].subjects[0]) > 1
        loose = _LOOSE | {"words"} if has_a_town else _LOOSE
        return is_stated and attempt.first is not None and attempt.first.score.manner not in loose

    @cached_property
    def _spot(self) -> Reference | None:
        """The postcode or the crossing that is all that is asked for."""
        asked = self.interpretations[self.stated]
        has_conditions = asked.where or asked.when or asked.needs or asked.status or asked.quoted
        is_bare = len(asked.subjects) == 1 and not (has_conditions or is_only_for_texts(self.request, asked))
        return self._spot_called(asked.subjects[0]) if is_bare else None

    def _spot_called(self, words: Words) -> Reference | None:
        if self._only_places or self.request.unfinished:
            return None
        streets = partial(self._names.streets_called, self._languages, self._at, self.listings)
        return spots.postcode(words, self.here, self.sources) or spots.crossing(words, self.request.text, streets)

    def _retrieval(self, reading: Reading) -> Retrieval:
        index = current_index()
        has_texts = not self._only_places and (index.texts.size().texts > 0 or (self.remote and self.remote.has_texts))
        query = self.query(reading, of_texts=bool(has_texts))
        return Retrieval(index, self.sources, query, self._at, self.listings, self.remote)

    def _ways(self, reading: Reading) -> Iterator[Way]:
        asked, subjects = self.interpretations[reading.interpretation], self.subjects(reading.interpretation)
        ways: list[Way] = [] if subjects else [_ANYTHING]
        for words, subject in zip(asked.subjects, subjects, strict=True):
            # Among alternatives, each that names a kind means that kind.
            as_kind = reading.mode == "kind" or (len(subjects) > 1 and subject.as_kind)
            if as_kind and subject.as_kind:
                ways.append(subject.as_kind)
            elif self._is_only_a_name(asked, words, subject):
                ways += (way for way in subject.ways if way.manner not in ABOUT_KINDS)
            else:
                ways += subject.ways
            if self.request.unfinished and asked.where is None:
                ways += guesses.completing_ways(words, self._languages, current_index())
            if reading.mode == "forgiving":
                ways += guesses.corrected_ways(words, self._languages, current_index(), asked.transliterated)
                if self.remote:
                    theirs = guesses.corrected_ways(words, self._languages, self.remote, asked.transliterated)
                    ways += [way for way in theirs if way not in ways]
                if self.uses_encoder and self._may_expand(reading.interpretation):
                    ways += guesses.loosely_expanded_ways(words, self._languages, tuple(ways), current_index())
        if asked.status and _is_implied_by_the_status(asked, subjects):
            ways.append(Way("live value", ()))
        needs = tuple(frozenset({need_term(need)}) for need in sorted(asked.needs))
        needs = (frozenset[str]().union(*needs),) if asked.any_need else needs
        yield from (way._replace(clause=way.clause + needs) for way in ways)
        if needs and not asked.where and not asked.when:  # "Vegan Corner" need not be tagged to be found
            yield from subject_of(asked.literal, self._languages, literal=True).ways

    def _is_only_a_name(self, asked: Interpretation, words: Words, subject: Subject) -> bool:
        """Where no score would put the places of that name before the others."""
        is_by_distance = asked.order == "nearest"
        if is_by_distance and is_no_need(words, subject) and self._names.is_something_called(words):
            return True
        return (is_by_distance or not self.offers_rivals) and self.is_a_brand(words, subject)

    def is_a_brand(self, words: Words, subject: Subject) -> bool:
        return may_be_a_brand(words, subject) and self._names.has_a_place_called([words])

    def _may_be_a_kind(self, position: int) -> bool:
        subjects = self.subjects(position)
        return bool(subjects) and all(subject.as_kind for subject in subjects) and not self.request.unfinished

    def _mode(self, position: int) -> Mode:
        """A kind of place is read as a name only when nothing of that kind is loaded, or a town is likelier."""
        if not self._may_be_a_kind(position) or self._names_a_likely_town(position):
            return "plain"
        query = self.query(Reading(position, "kind"))
        kinds = tuple(subject.as_kind for subject in self.subjects(position) if subject.as_kind)
        if self.remote and any(self.remote.has_category(kind.clause[0]) for kind in kinds):
            return "kind"
        return "kind" if current_index().has_any(clauses_for(query._replace(ways=kinds), self.sources)) else "plain"

    def _names_a_likely_town(self, position: int) -> bool:
        asked = self.interpretations[position]
        return not asked.literal and asked.where is None and world.names_a_likely_town(asked.subjects[0], self.here)

    def _is_a_name(self, asked: Interpretation) -> bool:
        """As "Open Kitchen" or "Frankfurt am Main" is. A kiosk called "News" does not put an end to news."""
        if (asked.genre and len(asked.literal) == 1) or is_only_for_texts(self.request, Interpretation()):
            return False
        is_remote = self.remote and self.remote.has_a_place_called(asked.typed)
        may_go_on = self.request.unfinished and inner_names.may_have_lost_words(asked)  # "Ciao! C" starts a name
        return is_remote or self._names.is_something_called(asked.literal, may_go_on=may_go_on)

    @cached_property
    def _languages(self) -> frozenset[str]:
        asked_for = (self.request.language or self.request.profile.language)[:2].lower()
        return WIDESPREAD | world.languages_at(self.here) | {asked_for}


def _is_implied_by_the_status(asked: Interpretation, subjects: list[Subject]) -> bool:
    """What has free spaces is a car park, unless its source says that it is something else."""
    kinds = {kind for each in asked.status if each.relation != "any" for kind in KINDS_OF_TOPIC.get(each.about, ())}
    return any(not kinds.isdisjoint({*each.expansion.named, *each.expansion.kinds}) for each in subjects)
