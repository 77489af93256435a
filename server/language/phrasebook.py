"""The words of `words/*.toml`, all languages together."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from server.language.tokens import fold, phrase, words

FOLDER = Path(__file__).parent / "words"
SHORTEST_STEM = 3
TIME = r"(?:\d{1,2}(?:[:.h]\d\d)? ?(?:[ap]\.?m\.?|h|uhr|horas|oclock)?|noon|midnight)"
_UNIT = r"(?:min(?:ute)?s?(?: walk)?|km|kilomet\w+|m|met(?:er|re|ro|ri)\w*|mi|miles?|ft|feet|yards?|yd)"
DURATION = r"(?:\d{1,3} ?(?:min\w*|h|hours?|hrs?|heures?|horas?|ore|stunden?))"
# How the word for each unit starts, and its hours.
HOURS_IN = {
    "h|stund|or[ae]|tun|chas": 1,
    "d|tag|jour|giorn|paiv|vuorok": 24,
    "w|se[mt]|viik|nedel": 7 * 24,
    "mo|mes|kuuk": 30 * 24,
}
NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "few": 3, "couple of": 2}
AMOUNTS = {"half a": 0.5, "a": 1, "one": 1, **NUMBERS, "fifteen": 15, "twenty": 20}  # as they are dictated
_SPOKEN_UNIT = r"(?:minutes?(?: walk)?|km|kilomet\w+|miles?)"
DISTANCE = rf"(?:(?:\d*[.,])?\d+ ?{_UNIT}(?::n)?|\b(?:{'|'.join(AMOUNTS)}) {_SPOKEN_UNIT})"
_SPAN_UNIT = (
    r"h|hrs?|hours?|stunden|heures|horas|ore|tuntia|chas(?:a|ov)|days?|tagen?|jours|dias|giorni|paivaa|dn(?:ya|ey)"
    r"|weeks?|wochen|semaines|semanas|settimane|viikkoa|nedeli?|months?|monaten?|mois|meses|mesi|kuukautta"
)
SPAN = rf"(?:(?:\d{{1,3}}|{'|'.join(NUMBERS)}) ?(?:{_SPAN_UNIT})|hour|day|week|month)"
_BLANKS = {
    "time": TIME,
    "distance": DISTANCE,
    "duration": DURATION,
    "span": SPAN,
    "number": r"[a-z]?\d{1,4}(?:st|nd|rd|th|er|e|[a-z])?\.?",
    "what": "(.+)",
}


class Phrasebook:
    def __init__(self, files: Iterable[dict[str, Any]]) -> None:
        self._files = list(files)
        self.filler = frozenset(word for file in self._files for word in words(file.get("filler", "")))
        self.foreign_filler = self.filler.difference(words(self._files[0]["filler"]))
        self.idle = frozenset(word for file in self._files for word in words(file.get("idle", "")))
        self.articles = frozenset(map(phrase, self.listed("articles")))
        self.inside_endings = self.listed("inside_endings")
        self.needs = {need: _pattern(self._under("needs", need)) for need in self._files[0]["needs"]}
        self.weekdays, self.months = self._numbered("weekdays", 0), self._numbered("months", 1)
        self.dates = {phrase(name): date for file in self._files for name, date in file.get("dates", {}).items()}
        self.own_places = [frozenset(map(words, self.listed(key))) for key in ("home", "work")]
        self._equivalents: dict[str, set[str]] = defaultdict(set)
        for short, full in self._pairs("abbreviations"):
            self._equivalents[short].add(full)
            self._equivalents[full].add(short)
        self.abbreviations = frozenset(short for short, _ in self._pairs("abbreviations"))
        self._endings = list(self._pairs("endings"))
        # Nobody writes a street's name with a one-letter ending, but people search for it so.
        self._endings += [(full, short) for short, full in self._endings if len(short) >= SHORTEST_STEM]

    def listed(self, key: str) -> list[str]:
        return [entry for file in self._files for entry in file.get(key, ())]

    def pattern(self, key: str) -> str:
        """A regular expression for any of a key's phrases in folded text."""
        return _pattern(self.listed(key))

    def choice(self, key: str) -> str:
        """The same, but also as part of a word."""
        return _choice(self.listed(key))

    def content(self, text: Iterable[str]) -> list[str]:
        return [word for word in text if word not in self.filler]

    def completed(self, text: str) -> str:
        """Finishes a condition whose last word is half typed: "pharmacy open n", "wheelchair acc"."""
        folded, rests = f" {fold(text)}", self._rests_of_phrases
        if not folded.endswith(tuple(rests)):
            return text
        return text + next(rest for start, rest in rests.items() if folded.endswith(start))

    @cached_property
    def _rests_of_phrases(self) -> dict[str, str]:
        needs = (entry for need in self.needs for entry in self._under("needs", need))
        open_now = (f"{word} {file['now'][0]}" for file in self._files for word in file.get("open", ()))
        rests: dict[str, str] = {}
        for entry in (fold(entry) for entry in (*open_now, *needs) if " " in entry):
            for cut in range(entry.rindex(" ") + 2, len(entry)):
                rests.setdefault(f" {entry[:cut]}", entry[cut:])
        return rests

    def equivalents(self, word: str) -> set[str]:
        """What the word may be short for, and how it may be shortened."""
        return self._equivalents.get(word, set()) | {
            word.removesuffix(ending) + other
            for ending, other in self._endings
            if word.endswith(ending) and len(word) > max(len(ending) + 1, SHORTEST_STEM)
        }

    def _numbered(self, key: str, first: int) -> dict[str, int]:
        return {phrase(name): number for file in self._files for number, name in enumerate(file.get(key, ()), first)}

    def _under(self, table: str, key: str) -> list[str]:
        return [entry for file in self._files for entry in file.get(table, {}).get(key, ())]

    def _pairs(self, table: str) -> Iterator[tuple[str, str]]:
        for file in self._files:
            for short, meanings in file.get(table, {}).items():
                yield from ((phrase(short), phrase(full)) for full in meanings)


def _pattern(entries: Iterable[str]) -> str:
    return rf"(?<![\w-])(?:{_choice(entries)})(?![\w-])"


def _choice(entries: Iterable[str]) -> str:
    def expression(entry: str) -> str:
        text = "[ -]".join(re.escape(piece) for piece in re.split(r"[ -]", fold(entry)))
        return re.sub(r"\\{(\w+)\\}", lambda blank: _BLANKS[blank[1]], text)

    return "|".join(map(expression, sorted(set(entries), key=lambda entry: (-len(entry), entry))))


@cache
def phrasebook() -> Phrasebook:
    paths = sorted(FOLDER.glob("*.toml"), key=lambda path: (path.stem != "en", path.stem))
    return Phrasebook(tomllib.loads(path.read_text("utf-8")) for path in paths)
