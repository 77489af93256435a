"""Takes the conditions out of folded text: order, distance, time, needs and what is not wanted."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from server.language import wordnet
from server.language.ontology import WIDESPREAD, named, ontology
from server.language.phrasebook import AMOUNTS, DISTANCE, HOURS_IN, NUMBERS, SPAN, TIME, phrasebook
from server.language.tokens import phrase, words
from server.search.interpretation import Date, Denial, Genre, When, Words

ALTERNATIVE = "\n"  # stands for OR
NAME = "__"  # stands around the name of something loaded
LATE_MINUTE, EVENING_MINUTE = 22 * 60, 18 * 60
WALKED_METRES_PER_MINUTE = 80
WALKABLE_METRES = 1_000
LEAST_BARE_METRES = 100  # less is a pool's length, or a house's number and letter
METRES_PER_UNIT = {"k": 1_000, "min": WALKED_METRES_PER_MINUTE, "mi": 1_609.344, "f": 0.3048, "y": 0.9144, "m": 1}
FIRST_MORNING_HOUR = 5
RECENT_MINUTES = 14 * 24 * 60
LONGEST_SUBJECT_OF_A_DENIAL = 3  # in words, unless it is a kind of place. More is likelier a sentence of a text

_NEED = "\1"  # where one was taken out
_CLOCKS = ("until", "after", "before", "at")
_DAYS = ("next_weekend", "next_week", "weekend", "week", "month", "tomorrow", "today")
_PAST_DAYS = ("last_weekend", "last_week", "last_month", "yesterday")
_GENRES = ("feeds", *(genre for genre in get_args(Genre) if genre != "feeds"))  # "news feeds" holds "news"
_OTHERS = (
    "here", "nearest", "best", "within", "walkable", "bare distance", "open", "now", "always", "late", "later",
    "tonight", "events", "but", "without", "not", "anything", "non", "beyond", "unrecorded",
)  # fmt: skip
_TIMES = ("late", "always", "later", "tonight", "open", "now", "weekday", "holiday", "day and month", "month and day")
_OF_DENIALS = ("denial", "deniable", "next condition", "next item", "denied too")


@cache
def expression(key: str) -> re.Pattern[str]:
    if key in _OF_DENIALS:
        return re.compile(_patterns_of_denials()[key])
    book = phrasebook()
    on, day = book.pattern("before_a_day"), r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
    unwanted = rf"(?:{book.pattern('articles')} )?(?P<word>{'|'.join(book.needs.values())}|[a-z_][^\s,]*)"
    composed = {
        "weekday": rf"(?:{on} )?\b(?P<name>{book.choice('weekdays')})s?\b",
        # Without its preposition, a date is likelier a street's name.
        "day and month": rf"{on} (?:the )?{day} (?:of |de )?(?P<month>{book.pattern('months')})",
        "month and day": rf"{on} (?P<month>{book.pattern('months')}) {day}\b(?!:)",
        "holiday": rf"{on} (?P<name>{'|'.join(sorted(book.dates, key=len, reverse=True))})\b",
        "unwanted": unwanted,
        "non": rf"(?:{book.choice('non')})[ -]",  # also before a hyphen
        "denied first": rf"^\W*(?:{book.choice('non')})[ -]{unwanted}(?= (?P<rest>.+))",
        "anything but": rf"^\W*{book.pattern('anything')},? (?:but(?! not)|{book.pattern('but')}) {unwanted}",
        "bare distance": rf"\b{DISTANCE}\W*$",
        "flat": rf"(\d[^,]*?)[, ]+(?:{book.pattern('flats')}|#\w+)",
        "label": rf"(?:^|(?<=[, ]))(?:{book.choice('address_labels')})(?:(?<=\.)|(?= \d))",
        "any need": rf"{_NEED}\s*(?:{ALTERNATIVE}|{book.pattern('either')})\s*{_NEED}",
    }
    return re.compile(composed.get(key) or book.needs.get(key) or book.pattern(key))


@cache
def _patterns_of_denials() -> dict[str, str]:
    def any_of(*keys: str) -> str:
        return re.sub(r"\?P<\w+>", "?:", f"(?:{'|'.join(expression(key).pattern for key in keys)})")

    time, need = any_of(*_TIMES, *_CLOCKS, *_DAYS, "past", *_PAST_DAYS), any_of(*phrasebook().needs)
    reach, place, nor = any_of("here", "within", "walkable"), any_of("near", "inside"), any_of("either", "nor")
    denial, other = any_of("but", "without", "not"), any_of("nearest", "best", "latest", "bare distance")
    condition = rf"(?:{time}|{reach}|{other}|{denial}|{place}(?= +\S))"
    following = rf"{ALTERNATIVE}|,?(?: {nor})? (?:{condition}|{need})"
    return {
        # "Without gluten" is a need, and "not far from" is near.
        "denial": rf"(?<=\S) +(?!{need}|{any_of('within', 'near')})"
        rf"(?:(?P<but>{any_of('but')})|{any_of('without')}|(?P<not>{any_of('not')})) +",
        "deniable": rf"{time}(?: (?:{nor} )?{time})*|{reach}|{place}",
        "next condition": following,
        "next item": rf"{following}|,| {nor} ",
        "denied too": rf"(?:,? (?P<nor>{nor})|,) (?!{condition})(?=(?P<word>[a-z_]\S*))",
    }


@cache
def _any_condition() -> re.Pattern[str]:
    """Most queries have none, and are spared the rest."""
    keys = (*_OTHERS, *_CLOCKS, *_DAYS, *_PAST_DAYS, *_GENRES, "past", "recently", "latest", *phrasebook().needs)
    days = (phrasebook().choice("weekdays"), phrasebook().pattern("months"), *phrasebook().dates)
    return re.compile(rf"(?<!\w)(?:{'|'.join([*(expression(key).pattern for key in keys), *days])})")


class _Text:
    def __init__(self, text: str) -> None:
        self.left = text

    def find(self, key: str) -> re.Match[str] | None:
        return expression(key).search(self.left)

    def take(self, key: str, leaving: str = " ") -> re.Match[str] | None:
        if found := self.find(key):
            self.drop(found, leaving)
        return found

    def drop(self, found: re.Match[str], leaving: str = " ") -> None:
        self.left = f"{self.left[: found.start()]}{leaving}{self.left[found.end() :]}"


def take_conditions(folded: str) -> tuple[str, dict[str, Any]]:
    """What is left, and the fields of an `Interpretation` that the conditions set."""
    if not _any_condition().search(folded):
        return folded, {}
    text, conditions = _Text(folded), dict[str, Any]()
    # These go first, or "not open now" would be open now, and "over 1 km away" within it.
    opposites = [*_take_beyond(text), *_take_unrecorded(text)]
    excluded, unmet = _take_denials(text)
    # Longer phrases go first: "le plus proche" holds "proche", and "heute Abend" holds "heute".
    conditions["here"] = _take_here(text)
    past = _take_past(text)
    within = _take_distance(text)
    conditions["when"] = past or _take_time(text)
    for order in ("nearest", "best", "latest"):
        if text.take(order):
            conditions["order"] = order
    if text.take("recently"):  # after "most recent"
        conditions["when"] = conditions["when"] or When(relation="past", minute=RECENT_MINUTES)
    conditions["only_events"] = bool(text.take("events"))
    conditions["genre"] = not conditions["only_events"] and next(filter(text.take, _GENRES), None)
    conditions["excluded"] = tuple(filter(None, [*excluded, _take_leading_denial(text)]))
    conditions["unmet"] = (*opposites, *unmet)
    conditions["needs"] = frozenset(need for need in phrasebook().needs if text.take(need, _NEED))
    while text.take("any need", _NEED):
        conditions["any_need"] = True
    stated = {name: value for name, value in conditions.items() if value}
    if within is not None or (within := _take_bare_distance(text)) is not None:
        stated["within"] = within
    return text.left.replace(_NEED, " "), stated


def _take_here(text: _Text) -> bool:
    here = text.find("here")
    onward = here and expression("near").match(text.left, here.start())  # "in der Nähe vom Bahnhof"
    return bool(here and not (onward and onward.end() > here.end()) and text.take("here"))


def _take_distance(text: _Text) -> float | None:
    if within := text.take("within", " near "):
        return _metres(within[0])
    return WALKABLE_METRES if text.take("walkable", " near ") else None


def _take_bare_distance(text: _Text) -> float | None:
    """As in "cafe 200 m". "Parking 30 min" is how long, and "half marathon 21 km" is not how far to look."""
    found = text.find("bare distance")
    if not found or re.search(r"min(?:ute)?s?\W*$", found[0]) or _metres(found[0]) < LEAST_BARE_METRES:
        return None
    if not (text.left.lstrip().startswith(NAME) or _everyday_kind(text.left[: found.start()])):
        return None
    text.take("bare distance")
    return _metres(found[0])


def needs_called(text: str) -> list[str]:
    return [need for need in phrasebook().needs if expression(need).fullmatch(text)]


def names_a_kind(text: Words) -> frozenset[str]:
    return named(" ".join(text), WIDESPREAD) or named(" ".join(phrasebook().content(text)), WIDESPREAD)


def before_any_place(text: str) -> Words:
    return words(expression("inside").split(expression("near").split(text)[0])[0])


def _everyday_kind(text: str) -> Words:
    """The name of an everyday one, if that is what the text starts with."""
    subject = before_any_place(text)
    is_everyday = any(kind in ontology().common or kind.startswith("cuisine/") for kind in names_a_kind(subject))
    return subject if is_everyday else ()


def _take_beyond(text: _Text) -> Iterator[Denial]:
    """As in "hotel far from the station". "Floods over 2 m" has a depth, and "1 km away from home" is within it."""
    if not (found := text.find("beyond")) or not words(subject := text.left[: found.start()]):
        return
    nearness = [each for key in ("within", "near") for each in expression(key).finditer(text.left)]
    overlapping = [each for each in nearness if each.start() < found.end() <= each.end()]
    if any(each.start() <= found.start() for each in overlapping):
        return
    if overlapping or _everyday_kind(take_conditions(subject)[0]):
        end = _end_of("next condition", text.left, max(each.end() for each in (found, *overlapping)))
        yield Denial(words(text.left[found.start() : end]))
        text.left = f"{subject.rstrip()} {text.left[end:].lstrip()}"


def _take_unrecorded(text: _Text) -> Iterator[Denial]:
    """As in "alcohol-free bar". "Car-free day" is an event."""
    if found := text.find("unrecorded"):
        (rest := _Text(text.left)).drop(found)
        if not rest.find("unrecorded") and _everyday_kind(take_conditions(rest.left)[0]):
            text.left = rest.left
            yield Denial(words(found[0]))


def _take_denials(text: _Text) -> tuple[list[Words], list[Denial]]:
    """What is left out, and what is denied in vain. As in "restaurant without pizza", but not "bar no Porto"."""
    if (found := text.find("anything but")) and names_a_kind(word := words(found["word"])):
        text.left = f"{'restaurant' if _is_a_cuisine(word) else ','} except {text.left[found.start('word') :]}"
    excluded, unmet, start = list[Words](), list[Denial](), 0
    subject = None
    while found := expression("denial").search(text.left, start):
        subject = take_conditions(text.left[: found.start()])[0] if subject is None else subject
        if not (read := _read_denial(text.left, found, subject)):
            start = found.end()
            continue
        end, unwanted, denial = read
        excluded += filter(None, [unwanted])
        unmet += filter(None, [denial])
        more = expression("denied too").match(text.left, end)
        goes_on = more and (more["nor"] or names_a_kind(words(more["word"])))  # a town may follow a comma
        rest = found[0] + text.left[more.end() :] if more and goes_on else f" {text.left[end:].lstrip()}"
        text.left = text.left[: found.start()].rstrip() + rest
    return excluded, unmet


def _read_denial(text: str, found: re.Match[str], subject: str) -> tuple[int, Words, Denial | None] | None:
    """Where it ends, what it leaves out, and itself if that may not be all that it means."""
    kind, start = _everyday_kind(subject), found.end()
    if condition := expression("deniable").match(text, start):
        end = _end_of("next condition", text, condition.end())
        is_meant = kind or found["but"] or len(words(subject)) <= LONGEST_SUBJECT_OF_A_DENIAL
        return (end, (), Denial(words(text[found.start() : end]))) if is_meant else None
    first = expression("unwanted").match(text, start)
    if not first or not (kind or found["but"]):
        return None
    end, word = _end_of("next item", text, first.end()) if kind else first.end(), words(first["word"])
    what = words(text[first.start("word") : end])
    if expression("near").fullmatch(what[-1] if what else ""):  # "ei aseman lähellä"
        return end, (), Denial(words(text[found.start() : end]))
    may_be_a_name = found["but"] or found["not"]
    known, is_english = _kind_or_need(what, kind), all(map(wordnet.is_in_use, what))
    may_end_in_a_town = not (known or may_be_a_name or all(map(wordnet.is_in_use, what[len(word) :])))
    if may_end_in_a_town and (known := _kind_or_need(word, kind)):
        end = first.end()  # "restaurant without pizza Helsinki"
    is_plain = _is_a_cuisine(known) or needs_called(" ".join(known))
    is_plain_english = not known and is_english and all(map(wordnet.lemmas_of, kind))
    if expression("inside").fullmatch(found[0].strip()) and not (is_plain or is_plain_english):
        return None  # "restaurante no mercado" is in the market
    if known:
        return end, known, None
    is_a_name = found["but"] or (found["not"] and not is_english)
    denial = None if is_a_name and len(what) == 1 else Denial(words(text[found.start() : end]), what)
    return end, what if is_a_name else (), denial


def _end_of(key: str, text: str, start: int) -> int:
    found = expression(key).search(text, start)
    return found.start() if found else len(text)


def _kind_or_need(what: Words, kind: Words) -> Words:
    kinds = (each for each in (what, (*kind[-1:], *what)) if named(" ".join(each), WIDESPREAD))
    return next(kinds, what if needs_called(" ".join(what)) else ())


def _take_leading_denial(text: _Text) -> Words:
    """As in "non-vegan restaurant"."""
    if not ((found := text.find("denied first")) and (kind := _everyday_kind(found["rest"]))):
        return ()
    unwanted = _kind_or_need(words(found["word"]), kind)
    is_a_place = expression("inside").match(found[0].strip()) and not _is_a_cuisine(unwanted)
    if not unwanted or (is_a_place and not needs_called(found["word"])):
        return ()
    text.drop(found)
    return unwanted


def _is_a_cuisine(text: Words) -> bool:
    return any(kind.startswith("cuisine/") for kind in names_a_kind(text))


def _take_past(text: _Text) -> When | None:
    """Like a calendar, "last week" ends on Sunday. "In the last week" ends now."""
    span = text.find("past")
    if span and not any(expression(day).fullmatch(span[0]) for day in _PAST_DAYS):
        text.take("past")
        return When(relation="past", minute=60 * _hours(span[0]))
    return next((When(day) for day in _PAST_DAYS if text.take(day)), None)  # type: ignore[arg-type]


def _hours(text: str) -> int:
    span = next(re.finditer(rf"\b{SPAN}$", text.replace("-", " ")))[0]
    number, unit = re.findall(rf"(\d+|{'|'.join(NUMBERS)})? ?(.+)", span)[0]
    hours = next(hours for start, hours in HOURS_IN.items() if re.match(start, unit))
    return hours * (NUMBERS.get(number) or int(number or 1))


def _take_time(text: _Text) -> When | None:
    when = _take_day(text)
    if text.take("late"):
        when = when._replace(relation="after", minute=LATE_MINUTE)
    elif text.take("always"):
        when = when._replace(relation="always")
    elif later := text.take("later"):
        amount = re.findall(r"(\d+) ?([a-z]+)", later[0])[-1]
        when = When(relation="in", minute=int(amount[0]) * (1 if amount[1].startswith("m") else 60))
    is_evening = bool(text.find("evening"))
    if text.take("tonight"):
        when, is_evening = When("today", "after", EVENING_MINUTE), True
    for relation in _CLOCKS:
        found = text.find(relation)
        is_a_flat = found and re.search(r"\d\W*$", text.left[: found.start()])  # "Kalevankatu 3 A 5"
        if found and not is_a_flat and (minute := _minute(found[0], relation, is_evening)) is not None:
            when = when._replace(relation=relation, minute=minute)  # type: ignore[arg-type]
            text.take(relation)
    if any([text.take("open"), text.take("now")]) and when == When():
        return When(relation="now")
    return None if when == When() else when


def _take_day(text: _Text) -> When:
    book = phrasebook()
    for order in ("day and month", "month and day"):
        if (found := text.find(order)) and (
            date := Date(book.months[phrase(found["month"])], int(found["day"]))
        ).exists:
            text.take(order)
            return When(date)
    if found := text.take("holiday"):
        return When(Date(*book.dates[found["name"]]))
    if found := text.take("weekday"):
        return When(book.weekdays[phrase(found["name"])])
    return next((When(day) for day in _DAYS if not text.find("tonight") and text.take(day)), When())  # type: ignore[arg-type]


def _metres(text: str) -> float:
    amount = re.search(rf"{DISTANCE}\b", text)
    number, unit = re.findall(rf"([\d.,]+|{'|'.join(AMOUNTS)}) ?([a-z]+)", amount[0] if amount else "")[0]
    factor = next(factor for start, factor in METRES_PER_UNIT.items() if unit.startswith(start))
    is_thousands = factor <= 1 and re.fullmatch(r"\d+[.,]\d{3}", number)  # "1,000 m", but "1,500 km"
    return (AMOUNTS.get(number) or float(re.sub("[.,]", "" if is_thousands else ".", number))) * factor


def _minute(text: str, relation: str, is_evening: bool) -> int | None:
    clock = next(re.finditer(rf"\b{TIME}", text))[0].strip()
    if clock in ("noon", "midnight"):
        return 720 if clock == "noon" else 0
    hour, minute, *_ = *map(int, re.findall(r"\d+", clock)), 0
    if half := re.search(r"([ap])\.?m", clock):
        hour = hour % 12 + 12 * (half[1] == "p")
    elif re.fullmatch(r"[1-9]\d?(?:[:.]\d\d)?(?: ?oclock)?", clock) and hour <= 12:
        hour += 12 * _is_past_noon(hour, relation, is_evening)
    return (hour * 60 + minute) % 1_440 if hour <= 24 and minute < 60 else None


def _is_past_noon(hour: int, relation: str, is_evening: bool) -> bool:
    """As people mean a bare hour: "dinner at 8", "open until 9", "lunch at 1", but "bar open until 2"."""
    if hour < FIRST_MORNING_HOUR:
        return not is_evening
    return is_evening or (relation in ("until", "after") and hour < 12)
