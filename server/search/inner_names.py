"""A loaded name inside a longer query, which must keep all its words: "cafe near Happy Hours", "Bar Perto open now"."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from server.language.phrasebook import phrasebook
from server.language.tokens import fold
from server.language.tokens import words as words_of
from server.search.attempts import Attempt, Reading
from server.search.conditions import expression, names_a_kind, needs_called, take_conditions
from server.search.interpretation import Interpretation, Words
from server.search.known_names import KnownNames
from server.search.listings import Listings
from server.search.vocabulary import interpret

LONGEST_NAME_IN_WORDS = 6


def interpret_around(names: KnownNames, text: str, listings: Listings) -> tuple[Interpretation, ...]:
    readings = interpret(text, listings)
    if name := _name_in(text, readings, names.has_a_place_called):
        readings = _better_of(readings, interpret(text, listings, name))
    return tuple(_with_denied_names(names, _with_its_article(names, each)) for each in readings)


def like_a_denial(
    readings: Sequence[Interpretation], stated: int, attempt: Callable[[Reading], Attempt]
) -> Attempt | None:
    """A part of a name, or one with a slip: "Hotel Sans Souci", "Restaurant Not Guilyt"."""
    asked = readings[stated]
    is_doubtful = asked.unmet or not all(names_a_kind(each) or needs_called(" ".join(each)) for each in asked.excluded)
    if not is_doubtful or readings[-1].subjects != (asked.literal,):
        return None
    whole = attempt(Reading(len(readings) - 1, "forgiving"))
    if whole.first is None or whole.first.score.manner not in ("name", "words", "spelling"):
        return None
    return whole if expression("denial").search(f". {fold(whole.first.match.entry.record.name)}") else None


def may_have_lost_words(asked: Interpretation) -> bool:
    return bool(asked.wrapping or asked.excluded or asked.unmet) or asked.within is not None


def _with_its_article(names: KnownNames, asked: Interpretation) -> Interpretation:
    """It stays in "where is The Body Shop" and "take me to El Paso"."""
    around = asked.wrapping
    if not (around and around.determiners and len(asked.subjects) == 1):
        return asked
    name = (around.determiners[-1], *asked.subjects[0])
    if not names.is_something_called(name):
        return asked
    return asked._replace(subjects=(name,), wrapping=around._replace(determiners=around.determiners[:-1]))


def _with_denied_names(names: KnownNames, asked: Interpretation) -> Interpretation:
    """A denial is understood after all if it is of a loaded place: "cafe not Coffee House"."""
    denied = [each.what for each in asked.unmet if each.what and names.has_a_place_called([each.what])]
    if not denied:
        return asked
    unmet = tuple(each for each in asked.unmet if each.what not in denied)
    return asked._replace(excluded=tuple(dict.fromkeys((*asked.excluded, *denied))), unmet=unmet)


def _name_in(text: str, readings: Sequence[Interpretation], is_any_loaded: Callable[[Sequence[Words]], bool]) -> Words:
    """The longest that the first reading has cut, or the one before a bare distance, as in "Starbucks 1 km"."""
    asked = next((each for each in readings if not (each.where and each.where.is_a_guess)), Interpretation())
    names = [*_before_a_distance(text, asked), *_cut_runs(asked)]
    if asked.quoted or not names or not is_any_loaded(names):
        return ()
    # A place called "Cafe Open" takes no word from "cafe open now, please".
    plain = (name for name in names if take_conditions(" ".join(name))[1].keys() <= {"excluded", "unmet", "within"})
    return next((name for name in plain if is_any_loaded([name])), ())


def _better_of(plain: tuple[Interpretation, ...], named: tuple[Interpretation, ...]) -> tuple[Interpretation, ...]:
    """The name may not break up a condition, as "Bar Near" would in "bar near me"."""
    first, second = (
        (each.when, each.needs, each.status, each.order, each.here, each.only_texts) for each in (plain[0], named[0])
    )
    return named if first == second else plain


def _before_a_distance(text: str, asked: Interpretation) -> Iterator[Words]:
    found = asked.within is None and len(asked.subjects) == 1 and expression("bare distance").search(fold(text))
    if found and (name := asked.subjects[0] if asked.where else asked.subjects[0][: -len(words_of(found[0]))]):
        yield name


def _cut_runs(asked: Interpretation) -> Iterator[Words]:
    """Those with a word that was kept and a telling one that was not. The whole text has a reading of its own."""
    if not may_have_lost_words(asked):
        return
    words, filler = asked.literal, phrasebook().filler
    denied = (*asked.excluded, *(each.what for each in asked.unmet))
    kept = {*chain(*asked.subjects, *denied), *(asked.where.words if asked.where else ())}
    for length in range(min(LONGEST_NAME_IN_WORDS, len(words) - 1), 1, -1):
        for start in range(len(words) - length + 1):
            run = words[start : start + length]
            lost = set(run) - kept
            if not kept.isdisjoint(run) and (lost - filler or (lost and run[-1:] in denied)):
                yield run
