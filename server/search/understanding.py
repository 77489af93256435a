"""Tells the user how their query was read."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from server.geo.box import Point
from server.index.prose import PROSE_KINDS
from server.language import wordnet
from server.language.ontology import ontology
from server.language.related import related_news, related_topics
from server.language.topics import topics_among, topics_called
from server.search import encoding
from server.search.attempts import Attempt
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.planning import Plan
from server.search.query import Match
from server.search.ranking import ABOUT_KINDS, Score
from server.search.references import Reference
from server.search.text_ways import asks_for_a_topic

NOTES = {
    "spelling": "Nothing is spelled just so. These are spelled nearly the same.",
    "spare word": "Nothing has all those words. These lack one of them.",
    "some words": "Nothing has all those words. These have the most telling of them.",
    "nearest kind": "Nothing of just that kind is loaded. These come closest.",
    "street": "That house number is not known, so this is the street.",
}
A_GUESS = "Nothing is called so. These are a guess at the kind of place."
RIVALS = "No place of that name fits as well, so others of its kind come first."
MANY_SENSES = 3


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
    topics_found: list[str] | None = None  # the commonest first, where the first result is a text

    @property
    def is_about_kinds(self) -> bool:
        return self.manner is None or self.manner in ABOUT_KINDS

    @property
    def related(self) -> list[str]:
        words = self.asked.subjects[0] if self.asked.subjects else ()
        is_news = self.topics_found is not None or (self.manner is None and asks_for_a_topic(self.asked))
        news = related_news(words, self.topics_found or ()) if is_news else []
        if news and self.topics_found is not None:
            return news
        return list(dict.fromkeys([*news, *(related_topics(words, self.kinds) if words else ())]))

    @property
    def topics(self) -> list[str]:
        phrases = (phrase for words in self.asked.subjects for phrase in (*words, " ".join(words)))
        return list(dict.fromkeys(topic for phrase in phrases for found in topics_called(phrase) for topic in found))

    def as_json(self) -> dict[str, object]:
        asked, reference = self.asked, self.reference
        where, by_score_or_distance = None, "score" if self.ranked else "distance"
        if reference and asked.where:
            relation = "near" if asked.where.relation == "near" else "in"
            where = {"relation": relation, "name": reference.name, "point": list(reference.point)}
            where |= {"bbox": list(reference.area.box)} if reference.area and relation == "in" else {}
        return {
            "what": " OR ".join(map(" ".join, asked.subjects)),
            "kinds": [{"category": kind, "label": ontology().labels.get(kind, kind)} for kind in self.kinds],
            "topics": self.topics,
            "genre": asked.genre,
            "matched_by": self.manner,
            "phrases": [" ".join(quote.words) for quote in asked.quoted],
            "without": list(map(" ".join, asked.excluded)),
            "where": where,
            "position": asked.position and list(asked.position),
            "within": asked.within,
            "when": asked.when and str(asked.when),
            "needs": sorted(asked.needs),
            "status": list(map(str, asked.status)),
            "order": "status" if asked.live_order else "time" if asked.order == "latest" else by_score_or_distance,
            "notes": self.notes,
        }


def _is_a_guess_at_a_kind(best: Score, attempt: Attempt) -> bool:
    """A word of many senses may be a brand that is not loaded, as "Target" is."""
    if best.manner not in ("wordnet", "encoder"):
        return False
    lemmas = (lemma for words in attempt.retrieval.query.asked.subjects for lemma in wordnet.lemmas_of(" ".join(words)))
    is_vague = any(sum(sense.pos == "n" for sense in wordnet.senses(lemma)) >= MANY_SENSES for lemma in lemmas)
    return is_vague or (best.manner == "encoder" and attempt.reading.mode == "forgiving")


def understanding_of(plan: Plan, attempt: Attempt, best: Score | None, shown: Sequence[Match]) -> Understanding:
    position, query = attempt.reading.interpretation, attempt.retrieval.query
    expansions = [subject.expansion for subject in plan.subjects(position)]
    about_kinds = best is None or best.manner in ABOUT_KINDS
    kinds = [kind for each in expansions for kind in (*sorted(each.named), *(each.kinds if about_kinds else ()))]
    kinds = list(dict.fromkeys(kinds))
    is_a_text = bool(shown) and shown[0].entry.record.kind in PROSE_KINDS
    is_for_places = bool(query.ways) and not is_a_text
    notes = [NOTES[best.manner]] if best and best.manner in NOTES else []
    subjects = zip(plan.interpretations[position].subjects, plan.subjects(position), strict=True)
    if best and about_kinds and any(plan.is_a_brand(*each) for each in subjects):
        notes.append(RIVALS)
    elif best and _is_a_guess_at_a_kind(best, attempt):
        notes.append(A_GUESS)
    notes += (f"“{' '.join(each.said)}” was not understood, so these may not meet it." for each in query.asked.unmet)
    unplaced = next((each.where for each in plan.interpretations[:position] if each.where), None)
    if (
        unplaced
        and (unplaced.relation == "near" or (best is None and not plan.reference(0)))
        and not unplaced.is_a_guess
        and query.asked.where is None
        and (best is None or notes)
    ):
        notes.append(f"No place called “{' '.join(unplaced.words)}” is known. Your own can be saved in your profile.")
    if query.asked.subjects and not encoding.is_available() and attempt.reading.mode != "kind" and is_for_places:
        notes.append(encoding.WITHOUT_ENCODER)
    if query.asked.status and best is None:
        notes.append("Nothing here reports that just now.")
    reference = plan.reference(position)
    boxes = [source.box for source in plan.sources.by_id.values() if source.box]
    if reference and best is None and is_for_places and not any(box.contains(reference.point) for box in boxes):
        notes.append(f"No map data is loaded for {reference.name}.")
    manner, reading = best and best.manner, plan.interpretations[position]
    topics = Counter(topic for match in shown for topic in topics_among(match.entry.record.categories))
    found = [topic for topic, _ in topics.most_common()] if is_a_text else None
    return Understanding(
        query.asked, kinds, manner, reference, query.origin, query.ranked, notes, reading, plan.listings, found
    )
