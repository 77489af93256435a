"""What a text asks for, before anything has been looked up."""

from typing import Literal, NamedTuple

from server.geo.box import Point

Words = tuple[str, ...]


class When(NamedTuple):
    """In the local time of each place or event."""

    day: Literal["", "today", "tomorrow", "weekend", "week"] | int = ""  # or a weekday, from 0 for Monday
    relation: Literal["", "now", "always", "at", "after", "before", "until"] = ""
    minute: int = 0  # of the day

    def __str__(self) -> str:
        weekdays = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
        day = weekdays[self.day] if isinstance(self.day, int) else self.day.replace("week", "this week")
        clock = f"{self.relation} {self.minute // 60:02}:{self.minute % 60:02}"
        return f"{day} { {'': '', 'now': 'now', 'always': 'at all hours'}.get(self.relation, clock) }".strip()


class Where(NamedTuple):
    words: Words
    relation: Literal["near", "inside", "named"]  # "named" is a town that trails the query without a preposition
    typed: Words = ()  # with its article, which a saved place's name may have


class Proximity(NamedTuple):
    """A phrase, or words within a few of each other in any order."""

    words: Words
    slack: int | None = None  # None for a phrase


class Interpretation(NamedTuple):
    subjects: tuple[Words, ...] = ()  # any of them. None at all asks for anything
    quoted: tuple[Proximity, ...] = ()
    excluded: tuple[Words, ...] = ()
    where: Where | None = None
    within: float | None = None  # metres
    when: When | None = None
    needs: frozenset[str] = frozenset()
    order: Literal["", "nearest", "best"] = ""
    position: Point | None = None  # pasted
    literal: Words = ()  # where conditions were taken out, all the words, which may be a name after all
    typed: str = ""  # the whole text, in lower case
    transliterated: bool = False
    cost: float = 0.0  # how unlikely this reading is, in points of score
