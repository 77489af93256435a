"""What of a search may leave this node. Nothing else decides that, but for the words of `subjects`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from server.community.coarseness import coarse_cell
from server.community.search.protocol import MOST_CATEGORIES, Question, Reach
from server.community.search.subjects import impersonal
from server.geo.box import Box
from server.geo.geodesic import distance
from server.index.prose import PROSE_KINDS
from server.language import wordnet
from server.language.ontology import WIDESPREAD
from server.language.phrasebook import phrasebook
from server.language.tokens import words as words_of
from server.search import weights, world
from server.search.attempts import Reading
from server.search.interpretation import Words
from server.search.planning import NOWHERE, Plan
from server.search.query import Query
from server.search.references import LEAST_TOWN_METRES, Reference
from server.search.text_planning import is_only_for_texts
from server.search.ways import Subject, expansion_of, subject_of

REACHES: tuple[Reach, ...] = get_args(Reach)
CELL_METRES = 6_000  # from its middle to its corners, at most


class Asking(NamedTuple):
    question: Question
    is_placed: bool = True  # otherwise its cell means nothing
    town: str = ""  # that the query names, for an engine that takes only words


def questions_for(plan: Plan) -> list[Asking]:
    """One for each place that the query may be about."""
    request, readings = plan.request, plan.interpretations
    if not readings or readings[0].position or request.unfinished or request.source or request.by_site:
        return []
    return list(dict.fromkeys(filter(None, _askings(plan))))


def _askings(plan: Plan) -> Iterator[Asking | None]:
    readings = plan.interpretations
    first = next(at for at in range(len(readings)) if not _is_split_at_an_article(plan, at))
    where = readings[first].where
    if where is None or where.is_a_guess:
        stated = next(position for position, each in enumerate(readings) if each.where is None)
        streets = (at for at, each in enumerate(readings) if each.where and each.where.guessed_kinds)
        if (street := next(filter(plan.reference, streets), None)) is not None:  # "pharmacy Rue Grimaldi"
            yield from (_asking(plan, street, place) for place in (None, street))
            return
        yield _asking(plan, stated, stated)
        if not _names_kinds(plan, stated):  # "pharmacy Monaco"
            towns = (at for at, each in enumerate(readings) if each.where and plan.reference(at))
            yield from (_asking(plan, town, town) for town in [*towns][:1])
        return
    # What follows "near" or "in" never leaves, even if no such place is known and it may be part of a name.
    stated_places = (at for at, each in enumerate(readings) if each.where and not each.where.is_a_guess)
    placed = next(filter(plan.reference, stated_places), None)
    if placed is not None:
        yield _asking(plan, first, placed)
    is_unknown, needs = _may_be_known_only_there(plan, first, placed), _kinds_needed(plan, first)
    if (is_unknown or needs) and (here := _asking(plan, first, None, needs)):
        yield here
        if is_unknown:
            yield here._replace(question=Question(here.question.cell, REACHES[0], landmarks=True))


def _is_split_at_an_article(plan: Plan, position: int) -> bool:
    """The "a" of "I need a pharmacy" is not the "in" of "farmacia a Roma", and what follows it is the subject."""
    asked = plan.interpretations[position]
    if not (where := asked.where) or where.relation != "inside" or plan.reference(position):
        return False
    if f" a {' '.join(where.typed)} " not in f" {' '.join(asked.literal)} ":
        return False
    if any(word.isdigit() for each in plan.interpretations[position + 1].subjects for word in each):
        return False
    words = [word for each in asked.subjects for word in each]
    words += where.typed if _names_kinds(plan, position) else ()  # "drink a beer", but not "bar a Via Roma"
    return all(word in phrasebook().filler or wordnet.lemmas_of(word) for word in words)


def _kinds_needed(plan: Plan, position: int) -> list[str]:
    """What the whole text means, if it may name no place at all: "quelque chose à boire"."""
    where, reference = plan.interpretations[position].where, plan.reference(position)
    if not where or where.relation != "inside" or (reference and reference.is_certain) or _names_kinds(plan, position):
        return []
    whole = len(plan.interpretations) - 1
    return _kinds_of(plan.subjects(whole)) + _guessed_kinds(plan.interpretations[whole].subjects, WIDESPREAD)


def _kinds_of(subjects: list[Subject]) -> list[str]:
    return [kind for each in subjects for kind in (*sorted(each.expansion.named), *each.expansion.kinds)]


def _guessed_kinds(subjects: tuple[Words, ...], languages: frozenset[str]) -> list[str]:
    """The search here guesses too, and would find only this node's own places of those kinds, however far away."""
    return list(dict.fromkeys(kind for each in subjects for kind in expansion_of(each, languages, guess=True).kinds))


def _names_kinds(plan: Plan, position: int) -> bool:
    return all(subject.expansion.named for subject in plan.subjects(position))


def _may_be_known_only_there(plan: Plan, first: int, placed: int | None) -> bool:
    """To a traveller, "the station" is not the one at home."""
    where = plan.interpretations[first if placed is None else placed].where
    if where is None or where.point or any(where.words in names for names in phrasebook().own_places):
        return False
    if placed is None or (reference := plan.reference(placed)) is None:
        return True
    if _is_a_town(reference):  # which may be a guess, as at Grimaldi for "12 Rue Grimaldi"
        return where.relation == "near" and words_of(reference.name) != where.words
    is_saved = any(each.name == reference.name for each in plan.request.profile.saved_places)
    return not is_saved and distance(reference.point, plan.here) > weights.SAME_REGION_METRES


def _is_a_town(reference: Reference) -> bool:
    is_a_postcode = any(map(str.isdigit, reference.name))
    return not is_a_postcode and reference.area is not None and reference.area.size >= LEAST_TOWN_METRES


def _asking(plan: Plan, subject: int, place: int | None, needed_kinds: Sequence[str] = ()) -> Asking | None:
    """With the subject of one reading and the place of another, or else the searcher's."""
    request, asked = plan.request, plan.interpretations[subject]
    languages = (
        WIDESPREAD | world.languages_at(plan.here) | {(request.language or request.profile.language)[:2].lower()}
    )
    subjects = impersonal(asked, request.text, request.profile, languages)
    if asked.subjects and not subjects:
        return None
    query = plan.query(Reading(subject if place is None else place, "plain"))
    if place is None:
        query = query._replace(origin=plan.here, areas=())
    area = _smallest_area(query)
    cell = coarse_cell(query.origin if area is None or area.contains(query.origin) else area.centre)
    needed = CELL_METRES + (area.radius if area else 0)
    meant = plan.subjects(subject) if subjects == asked.subjects else [subject_of(each, languages) for each in subjects]
    categories = dict.fromkeys((*_kinds_of(meant), *needed_kinds))
    vague = () if categories or asked.quoted or is_only_for_texts(request, asked) else subjects
    kinds = query.kinds or (PROSE_KINDS if is_only_for_texts(request, asked) else ())
    question = Question(
        cell,
        next((reach for reach in REACHES if reach >= needed), REACHES[-1]),
        subjects,
        tuple(categories)[:MOST_CATEGORIES],
        guesses=tuple(_guessed_kinds(vague, languages))[:MOST_CATEGORIES],
        needs=() if subjects else tuple(sorted(asked.needs))[:10],
        live=() if subjects else tuple(each.about for each in asked.status)[:10],
        kinds=tuple(sorted(kinds)),
        genre=asked.genre,
        past=asked.looks_back,
    )
    reference = None if place is None else plan.reference(place)
    is_in_it = query.asked.where is not None and query.asked.where.relation != "near"
    town = reference.name if reference and is_in_it and _is_a_town(reference) else ""
    return Asking(question, area is not None or query.origin != NOWHERE, town)


def _smallest_area(query: Query) -> Box | None:
    circle = None if query.radius is None else Box.around(query.origin, query.radius)
    boxes = filter(None, (query.box, circle, *(area.box for area in query.areas)))
    return min(boxes, key=lambda box: box.radius, default=None)
