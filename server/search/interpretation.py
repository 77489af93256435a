"""What a text asks for, before anything has been looked up."""

import calendar
from typing import Literal, NamedTuple

from server.catalog.records import Kind
from server.geo.box import Point

Words = tuple[str, ...]
Genre = Literal["news", "podcasts", "blogs", "feeds", "classifieds"]
Day = Literal[
    "", "today", "tomorrow", "weekend", "week", "month", "next_weekend", "next_week",
    "yesterday", "last_weekend", "last_week", "last_month",
]  # fmt: skip


class Date(NamedTuple):
    month: int
    day: int

    @property
    def exists(self) -> bool:
        return 1 <= self.day <= calendar.monthrange(2000, self.month)[1]


class When(NamedTuple):
    """In the local time of each place or event."""

    # A number is a weekday, from 0 for Monday.
    day: Day | int | Date = ""
    relation: Literal["", "now", "in", "always", "at", "after", "before", "until", "past"] = ""
    minute: int = 0  # of the day, or with "in" and "past" from now

    @property
    def looks_back(self) -> bool:
        return self.relation == "past" or self.day in ("yesterday", "last_weekend", "last_week", "last_month")

    def __str__(self) -> str:
        if self.relation == "past":
            days, hours = divmod(self.minute // 60, 24)
            return f"past {days} days" if days > 1 and not hours else f"past {self.minute // 60} h"
        if isinstance(self.day, Date):
            day = f"{self.day.day} {calendar.month_name[self.day.month]}"
        elif isinstance(self.day, int):
            day = calendar.day_name[self.day]
        else:
            day = f"this {self.day}" if self.day in ("week", "month") else self.day.replace("_", " ")
        clocks = {"": "", "now": "now", "in": f"in {self.minute} minutes", "always": "at all hours"}
        clock = clocks.get(self.relation, f"{self.relation} {self.minute // 60:02}:{self.minute % 60:02}")
        return f"{day} {clock}".strip()


class Where(NamedTuple):
    words: Words
    relation: Literal["near", "inside", "named"]  # "named" is a town that trails the query without a preposition
    typed: Words = ()  # with its article, which a saved place's name may have
    point: Point | None = None  # pasted
    guessed_kinds: frozenset[Kind] = frozenset()  # where no word says "near", only such a place will do
    is_postposed: bool = False  # "aseman lähellä", where nothing shows how many words the place has

    @property
    def is_a_guess(self) -> bool:
        return self.relation == "named" or bool(self.guessed_kinds)


class Wrapping(NamedTuple):
    """What was said around the subject. No place has it, but a text may: "library opening hours"."""

    before: Words = ()
    determiners: Words = ()  # which may be part of a name
    after: Words = ()


class Denial(NamedTuple):
    """One that is not understood, or not surely. The user is told."""

    said: Words
    what: Words = ()  # unless it is a condition. It may be a name


class Proximity(NamedTuple):
    """A phrase, or words within a few of each other in any order."""

    words: Words
    slack: int | None = None  # None for a phrase


Relation = Literal["at_least", "at_most", "above", "below", "any"]


class Live(NamedTuple):
    """A condition on live status. By default, that there is some."""

    about: str  # a topic of `words/status`, such as "wait", or the words for a thing, such as "oat milk"
    relation: Relation = "above"  # "any" holds even without a value
    number: float = 0
    order: Literal["", "least", "most"] = ""

    def __str__(self) -> str:
        is_wait = self.about == "wait"
        if self.order:
            best = {"least": "shortest", "most": "longest"}[self.order] if is_wait else self.order
            return f"{best} {self.about}"
        if (self.relation, self.number) == ("at_most", 0):
            return f"no {self.about}"
        if (self.relation, self.number) == ("above", 0) and not is_wait:
            return f"{self.about} available"
        amount = f"{self.relation.replace('_', ' ')} {self.number:g}"
        return f"wait {amount} min" if is_wait else f"{amount} {self.about}"


class Interpretation(NamedTuple):
    subjects: tuple[Words, ...] = ()  # any of them. None at all asks for anything
    quoted: tuple[Proximity, ...] = ()
    excluded: tuple[Words, ...] = ()
    unmet: tuple[Denial, ...] = ()
    where: Where | None = None
    within: float | None = None  # metres
    when: When | None = None
    needs: frozenset[str] = frozenset()
    any_need: bool = False  # one of them will do
    status: tuple[Live, ...] = ()
    only_events: bool = False
    genre: Genre | None = None
    order: Literal["", "nearest", "best", "latest"] = ""
    here: bool = False  # "near me"
    position: Point | None = None  # pasted
    position_name: str = ""  # where it is that of a postcode or a crossing
    wrapping: Wrapping | None = None
    literal: Words = ()  # where conditions were taken out, all the words, which may be a name after all
    typed: str = ""  # the whole text, in lower case
    transliterated: bool = False
    cost: float = 0.0  # how unlikely this reading is, in points of score

    @property
    def looks_back(self) -> bool:
        return self.when is not None and self.when.looks_back

    @property
    def only_texts(self) -> bool:
        """No place is news, or was published yesterday."""
        return self.only_events or self.genre is not None or self.order == "latest" or self.looks_back

    def as_said(self, subject: Words) -> Words:
        around, denied = self.wrapping or Wrapping(), (word for each in self.unmet for word in each.said)
        return (*around.before, *around.determiners, *subject, *denied, *around.after) if subject else subject

    @property
    def live_order(self) -> Live | None:
        return next((condition for condition in self.status if condition.order), None) if self.status else None
