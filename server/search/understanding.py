"""Tells the user how their query was read."""

from typing import NamedTuple

from server.geo.box import Point
from server.language.ontology import ontology
from server.language.related import related_topics
from server.search import encoding
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.planning import Attempt, Plan
from server.search.ranking import ABOUT_KINDS, Score
from server.search.references import Reference

NOTES = {
    "spelling": "Nothing is spelled just so. These are spelled nearly the same.",
    "spare word": "Nothing has all those words. These lack one of them.",
    "nearest kind": "Nothing of just that kind is loaded. These come closest.",
    "street": "That house number is not known, so this is the street.",
}


class Understanding(NamedTuple):
    asked: Interpretation
    kinds: list[str]
    manner: str | None  # in which the first result matched
    reference: Reference | None
    origin: Point
    ranked: bool
    notes: list[str]
    reading: Interpretation  # as parsed, where `asked` may have been guessed at
    listings: Listings

    @property
    def is_about_kinds(self) -> bool:
        return self.manner is None or self.manner in ABOUT_KINDS

    @property
    def related(self) -> list[str]:
        return related_topics(self.asked.subjects[0], self.kinds) if self.asked.subjects else []

    def as_json(self) -> dict[str, object]:
        asked, reference = self.asked, self.reference
        where = None
        if reference and asked.where:
            relation = "near" if asked.where.relation == "near" else "in"
            where = {"relation": relation, "name": reference.name, "point": list(reference.point)}
        return {
            "what": " OR ".join(map(" ".join, asked.subjects)),
            "kinds": [{"category": kind, "label": ontology().labels.get(kind, kind)} for kind in self.kinds],
            "matched_by": self.manner,
            "phrases": [" ".join(quote.words) for quote in asked.quoted],
            "without": list(map(" ".join, asked.excluded)),
            "where": where,
            "position": asked.position and list(asked.position),
            "within": asked.within,
            "when": asked.when and str(asked.when),
            "needs": sorted(asked.needs),
            "status": list(map(str, asked.status)),
            "order": "status" if asked.live_order else "score" if self.ranked else "distance",
            "notes": self.notes,
        }


def understanding_of(plan: Plan, attempt: Attempt, best: Score | None) -> Understanding:
    position, query = attempt.reading.interpretation, attempt.retrieval.query
    expansions = [subject.expansion for subject in plan.subjects(position)]
    about_kinds = best is None or best.manner in ABOUT_KINDS
    kinds = [kind for each in expansions for kind in (*sorted(each.named), *(each.kinds if about_kinds else ()))]
    kinds = list(dict.fromkeys(kinds))
    notes = [NOTES[best.manner]] if best and best.manner in NOTES else []
    unplaced = next((each.where for each in plan.interpretations[:position] if each.where), None)
    if unplaced and unplaced.relation == "near" and query.asked.where is None and (best is None or notes):
        notes.append(f"No place called “{' '.join(unplaced.words)}” is known. Your own can be saved in your profile.")
    if query.asked.subjects and not encoding.is_available() and attempt.reading.mode != "kind":
        notes.append(encoding.WITHOUT_ENCODER)
    if query.asked.status and best is None:
        notes.append("Nothing here reports that just now.")
    reference = plan.reference(position)
    boxes = [source.box for source in plan.sources.by_id.values() if source.box]
    if reference and best is None and not any(box.contains(reference.point) for box in boxes):
        notes.append(f"No map data is loaded for {reference.name}.")
    manner, reading = best and best.manner, plan.interpretations[position]
    return Understanding(
        query.asked, kinds, manner, reference, query.origin, query.ranked, notes, reading, plan.listings
    )
