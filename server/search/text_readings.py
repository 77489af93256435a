"""Takes a query word for word where a site's pages show that it is meant so, as "open file" may be."""

from collections.abc import Callable, Sequence

from server.catalog.records import Record
from server.index.prose import is_timeless, moment_of
from server.language.tokens import words as words_of
from server.search.attempts import Attempt, Reading, is_good
from server.search.interpretation import Interpretation, Proximity, Words
from server.search.text_phrases import has_phrase, occurs

PAGES_ASKED = 10  # the best


def as_written(
    best: Attempt, interpretations: Sequence[Interpretation], attempt: Callable[[Reading], Attempt]
) -> Attempt | None:
    """The reading without any condition, if it is likelier than the best one so far."""
    query, last = best.retrieval.query, len(interpretations) - 1
    words = query.asked.literal
    if not (words and query.text_ways) or query.unfinished or interpretations[last].subjects != (words,):
        return None
    if best.reading.interpretation == last or _is_answered(best):
        return None
    literal = attempt(Reading(last, "plain"))
    pages = [each.match.entry.record for each in literal.texts.ranked[:PAGES_ASKED]]
    pages = list(filter(is_timeless, pages))
    if best.is_led_by_a_place and (best.reading.mode == "kind" or is_good(best)):
        is_meant = any(_is_called(page, words) for page in pages)  # "open house"
    else:
        is_meant = any(has_phrase(page, Proximity(words)) for page in pages) or (bool(pages) and _leads_nowhere(best))
    return literal if is_meant else None


def _is_answered(best: Attempt) -> bool:
    """By news or an event, or by places where the condition is plainly one, as in "pharmacy open now"."""
    asked = best.retrieval.query.asked
    is_plain = (
        asked.here or asked.status or asked.within is not None or (asked.where and asked.where.relation == "near")
    )
    if is_plain or not (asked.subjects or asked.only_texts):
        return True
    if best.reading.mode == "kind" and not (_is_merely_open(asked) or _is_merely_wrapped(asked)):
        return True
    if best.first is None or best.is_led_by_a_place:
        return False
    record = best.first.match.entry.record
    return not is_timeless(record) or (moment_of(record) is not None and bool(asked.when or asked.only_texts))


def _is_called(page: Record, words: Words) -> bool:
    return any(occurs(Proximity(words), words_of(name)) for name in (page.name, *page.link_texts))


def _leads_nowhere(best: Attempt) -> bool:
    """Nothing lies "in Java" and no "open connection" has opening hours, nor is a kind of place sought."""
    query = best.retrieval.query
    if (
        query.asked.order in ("nearest", "latest")
        and best.first
        and is_timeless(first := best.first.match.entry.record)
    ):
        return query.asked.order == "latest" or not first.locations  # there is nothing to order them by
    if any(way.manner in ("kind", "ontology") for way in query.ways):
        return False
    return _is_merely_open(query.asked) or (best.first is None and not query.asked.when)


def _is_merely_wrapped(asked: Interpretation) -> bool:
    return asked.wrapping is not None and asked.literal == asked.as_said(asked.subjects[0])


def _is_merely_open(asked: Interpretation) -> bool:
    """Without "now" or any other word of a condition."""
    is_now = asked.when is not None and asked.when.relation == "now"
    return is_now and len(asked.literal) == sum(len(asked.as_said(subject)) for subject in asked.subjects) + 1
