"""Whether a status meets what a query asks of it, under whatever key the operator chose."""

import operator
from collections.abc import Sequence
from functools import lru_cache

from server.catalog.status import Status
from server.language.status_words import KINDS_OF_TOPIC, amount_in, key_meaning, status_words
from server.language.tokens import words
from server.search.interpretation import Live

_TESTS = {"at_least": operator.ge, "at_most": operator.le, "above": operator.gt, "below": operator.lt}
# How surely a key is about what was asked for. Beside `free`, `spaces` is the capacity.
NOT_AT_ALL, LOOSELY, BY_NAME, BY_KIND_OF_PLACE, EXPLICITLY = range(5)


def meets(condition: Live, status: Status, categories: Sequence[str]) -> bool:
    if condition.relation == "any":
        return True
    amount = amount_of(condition.about, status, categories)
    return amount is not None and bool(_TESTS[condition.relation](amount, condition.number))


def amount_of(about: str, status: Status, categories: Sequence[str]) -> float | None:
    """Of several keys for the same thing, a sensor's counts, so that no other spelling can override it."""
    is_of_the_kind = any(category.startswith(KINDS_OF_TOPIC.get(about, ())) for category in categories)
    is_of_the_kind |= not categories and about == "spaces"  # lists of car parks seldom say that they are
    found = [
        (report.by == "sensor", fit, report.time, amount)
        for key, report in status.items()
        if (fit := fit_of(key, about)) and (fit != BY_KIND_OF_PLACE or is_of_the_kind)
        if (amount := amount_in(report.value, key_meaning(key).minutes)) is not None and amount >= 0
    ]
    if found and about in KINDS_OF_TOPIC and _is_out_of_service(status):
        return 0  # a closed car park is empty
    return max(found)[-1] if found else None


def _is_out_of_service(status: Status) -> bool:
    return any(
        report.by == "sensor" and isinstance(report.value, str | bool) and amount_in(report.value) == 0
        for key, report in status.items()
        if "".join(words(key)) in status_words().states
    )


@lru_cache(maxsize=4_096)
def fit_of(key: str, about: str) -> int:
    meaning = key_meaning(key)
    if not meaning.spellings:
        return BY_KIND_OF_PLACE if meaning.is_explicit and about in KINDS_OF_TOPIC else NOT_AT_ALL
    if meaning.topic == about and meaning.is_loose:
        return LOOSELY
    if meaning.topic == about or not meaning.spellings.isdisjoint(status_words().spellings(about.split())):
        return EXPLICITLY if meaning.is_explicit else BY_NAME
    return NOT_AT_ALL
