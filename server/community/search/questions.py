"""What of a search may leave this node. Nothing else decides that."""

import re
from collections.abc import Iterator
from typing import NamedTuple, get_args

from server.accounts.profiles import Profile
from server.community.coarseness import coarse_cell
from server.community.search.protocol import MOST_CATEGORIES, Question, Reach
from server.geo.box import Box
from server.geo.geodesic import distance
from server.index.prose import PROSE_KINDS
from server.language.phrasebook import phrasebook
from server.language.tokens import fold
from server.language.tokens import words as words_of
from server.search import weights
from server.search.attempts import Reading
from server.search.conditions import expression
from server.search.interpretation import Interpretation, Words
from server.search.planning import NOWHERE, Plan
from server.search.query import Query
from server.search.references import LEAST_TOWN_METRES, Reference
from server.search.text_planning import is_only_for_texts

REACHES: tuple[Reach, ...] = get_args(Reach)
LONGEST_WORD = 100
CELL_METRES = 6_000  # from its middle to its corners, at most
# Coordinates in a form or a place in which the parser does not take them, and links, which may hold some.
_LIKE_A_POSITION = re.compile(r"\S*(?:\d[.,]\d{2}|\d\s*[°'′\"″]|://|geo:|\w{4}\+\w{2})\S*")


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
    where = readings[0].where
    if where is None or where.relation == "named":
        stated = next(position for position, each in enumerate(readings) if each.where is None)
        yield _asking(plan, stated, stated)
        if not all(subject.expansion.named for subject in plan.subjects(stated)):  # "pharmacy Monaco"
            towns = (at for at, each in enumerate(readings) if each.where and plan.reference(at))
            yield from (_asking(plan, town, town) for town in [*towns][:1])
        return
    # What follows "near" or "in" never leaves, even if no such place is known and it may be part of a name.
    stated_places = (at for at, each in enumerate(readings) if each.where and each.where.relation != "named")
    placed = next(filter(plan.reference, stated_places), None)
    if placed is not None:
        yield _asking(plan, 0, placed)
    if _may_be_known_only_there(plan, placed) and (here := _asking(plan, 0, None)):
        yield here
        yield here._replace(question=Question(here.question.cell, REACHES[0], landmarks=True))


def _may_be_known_only_there(plan: Plan, placed: int | None) -> bool:
    """To a traveller, "the station" is not the one at home."""
    where = plan.interpretations[placed or 0].where
    if where is None or where.point or any(where.words in names for names in phrasebook().own_places):
        return False
    if placed is None or (reference := plan.reference(placed)) is None:
        return True
    if _is_a_town(reference):  # which may be a guess, as at Grimaldi for "12 Rue Grimaldi"
        return where.relation == "near" and words_of(reference.name) != where.words
    is_saved = any(each.name == reference.name for each in plan.request.profile.saved_places)
    return not is_saved and distance(reference.point, plan.here) > weights.SAME_REGION_METRES


def _is_a_town(reference: Reference) -> bool:
    return reference.area is not None and reference.area.size >= LEAST_TOWN_METRES


def _asking(plan: Plan, subject: int, place: int | None) -> Asking | None:
    """With the subject of one reading and the place of another, or else the searcher's."""
    request, asked = plan.request, plan.interpretations[subject]
    subjects = _impersonal(asked, request.text, request.profile)
    if asked.subjects and not subjects:
        return None
    query = plan.query(Reading(subject if place is None else place, "plain"))
    if place is None:
        query = query._replace(origin=plan.here, areas=())
    area = _smallest_area(query)
    cell = coarse_cell(query.origin if area is None or area.contains(query.origin) else area.centre)
    needed = CELL_METRES + (area.radius if area else 0)
    expansions = [each.expansion for each in plan.subjects(subject)] if subjects == asked.subjects else []
    categories = dict.fromkeys(kind for each in expansions for kind in (*sorted(each.named), *each.kinds))
    kinds = query.kinds or (PROSE_KINDS if is_only_for_texts(request, asked) else ())
    question = Question(
        cell,
        next((reach for reach in REACHES if reach >= needed), REACHES[-1]),
        subjects,
        tuple(categories)[:MOST_CATEGORIES],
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


def _impersonal(asked: Interpretation, text: str, profile: Profile) -> tuple[Words, ...]:
    """The subjects without coordinates, and without what the user calls their own places."""
    positions = _LIKE_A_POSITION.findall(text)
    private = [words_of(each) for each in positions]
    private += [words_of(each.name) for each in profile.saved_places if not each.resource]
    # In "apteekki Kalevankatu 3 lähellä" nothing shows where the subject ends and the place begins.
    folded = fold(text).rstrip(" .?!")
    is_postposed = asked.where and any(each.end() == len(folded) for each in expression("near").finditer(folded))
    kept = []
    for subject in (each[:1] for each in asked.subjects) if is_postposed else asked.subjects:
        line = f" {' '.join(subject)} "
        line = line[: near.start()] if (near := expression("near").search(line)) and not asked.quoted else line
        for name in filter(None, private):
            line = line.replace(f" {' '.join(name)} ", " ")
        kept.append(
            tuple(word[:LONGEST_WORD] for word in line.split() if not (positions and any(map(str.isdigit, word))))
        )
    return tuple(filter(None, kept))
