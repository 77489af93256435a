"""A page's text in lines, with the element that each piece of it came from."""

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from server.sources.extraction.patterns import LONGEST_TEXT
from server.sources.extraction.vocabulary import CAPITAL
from server.sources.markup import Element

FOOT_CHARACTERS = 400
MOST_PIECES = 100_000
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_UNSEEN = frozenset(
    {"head", "script", "style", "template", "svg", "select", "textarea", "iframe", "code", "samp", "del", "s", "math"}
)
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "data", "em", "font", "i", "ins", "label", "mark", "nobr", "q", "small"}
    | {"span", "strong", "sub", "sup", "time", "tt", "u", "wbr", "img", "meta", "link"}
)
_STRESSED = HEADINGS | {"b", "strong", "dt", "th", "caption", "summary", "legend"}
_OF_A_NAME = re.compile(r"title|name|heading|\borg\b|\bfn\b", re.I)
_OF_THE_FRAME = re.compile(r"foot|masthead|colophon|copyright|site-?(head|info)|top-?bar|^header$|sidebar", re.I)
_OF_CODE = re.compile(r"highlight|literal-block|code")
_NEW_WORD = re.compile(rf"[a-z\d]{CAPITAL}[a-z]+\W?|[A-Za-z]\d{{3}}")  # where two elements meet
_SPACES = re.compile(r"[\s\u200b\ufeff]+")


class Piece(NamedTuple):
    start: int
    end: int
    element: Element
    row: int  # the lines of its block that are above it, as far as the last gap
    column: int  # the pieces of the same element that are before it in its line


class Page:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.pieces: list[Piece] = []
        self._texts: list[str] = []
        self._length = self._row = self._in_line = 0
        self._gap = ""
        self._columns: dict[Element, int] = {}
        self._read()
        self.text = "".join(self._texts)

    def index_at(self, position: int) -> int:
        return max(bisect_right(self._starts, position) - 1, 0)

    def element_at(self, position: int) -> Element:
        return self.pieces[self.index_at(position)].element

    def line_at(self, position: int) -> tuple[int, int]:
        end = self.text.find("\n", position)
        return self.text.rfind("\n", 0, position) + 1, len(self.text) if end < 0 else end

    def span_of(self, element: Element) -> tuple[int, int]:
        return self._spans.get(element, (0, 0))

    def is_stressed(self, start: int, end: int) -> bool:
        """Whether this text is set as a heading or a name is."""
        return any(
            (each.tag in _STRESSED or _OF_A_NAME.search(each.get("class", "")))
            and self.span_of(each)[1] >= end - 1
            and self.span_of(each)[1] - self.span_of(each)[0] < 3 * (end - start) + 20
            for each in lineage(self.element_at(start))[-4:]
        )

    def is_in_the_frame(self, position: int) -> bool:
        """Whether it is in what a site puts around all its pages. A card in a list may have a footer too."""
        for each in lineage(self.element_at(position))[2:]:
            names = f"{each.get('id', '')} {each.get('class', '')}".split()
            if each.tag in ("main", "article") or any(name.startswith("card") for name in names):
                return False
            is_marked = each.tag in ("footer", "header", "nav") or each.get("role") in ("contentinfo", "banner")
            start, end = self.span_of(each)
            holds_the_page = end - start > max(0.8 * len(self.text), FOOT_CHARACTERS)  # as "with-sidebar" does
            if is_marked or (any(map(_OF_THE_FRAME.search, names)) and not holds_the_page):
                return True
        return False

    def is_at_the_foot(self, position: int) -> bool:
        """Where a footer is that nothing marks as one."""
        is_within = any(each.tag in ("main", "article") for each in lineage(self.element_at(position)))
        return len(self.text) - position < FOOT_CHARACTERS and not is_within

    @cached_property
    def _starts(self) -> list[int]:
        return [piece.start for piece in self.pieces]

    @cached_property
    def _spans(self) -> dict[Element, tuple[int, int]]:
        starts: dict[Element, int] = {}
        ends: dict[Element, int] = {}
        for edges, pieces, side in ((starts, self.pieces, 0), (ends, self.pieces[::-1], 1)):
            for piece in pieces:
                element = piece.element
                while element is not None and element not in edges:
                    edges[element], element = (piece.start, piece.end)[side], element.getparent()
        return {element: (start, ends[element]) for element, start in starts.items()}

    def _read(self) -> None:
        walk = etree.iterwalk(self.root, events=("start", "end"))
        for event, element in walk:
            if self._length > LONGEST_TEXT or len(self.pieces) > MOST_PIECES:
                return
            tag = element.tag
            if tag not in _INLINE and (tag != "br" or event == "start"):
                self._end_the_line(is_a_break=tag == "br")
            elif event == "start" and not self._gap and self._is_set_apart(element):
                self._gap = " "
            if event == "end":
                self._add(element.tail, element.getparent())
            elif tag in _UNSEEN or (tag == "pre" and _is_code(element)):
                walk.skip_subtree()
            else:
                self._add(element.text, element)

    def _is_set_apart(self, element: Element) -> bool:
        """Neighbours with nothing between them are usually kept apart by a style sheet."""
        before = element.getprevious()
        return (
            before is not None
            and not before.tail
            and bool(element.get("class") or element.get("itemprop") or element.tag == "a")
        )

    def _end_the_line(self, *, is_a_break: bool) -> None:
        self._row = self._row + 1 if is_a_break and self._in_line else 0
        self._gap, self._in_line = "\n", 0
        self._columns.clear()

    def _add(self, raw: str | None, element: Element) -> None:
        if not raw or element is None:
            return
        for number, line in enumerate(raw.split("\n") if element.tag == "pre" else [raw]):
            if number:
                self._end_the_line(is_a_break=True)
            spaced = _SPACES.sub(" ", unicodedata.normalize("NFC", line).replace("\xad", ""))
            self._gap = self._gap or " " * spaced.startswith(" ")
            if text := spaced.strip():
                if not self._gap and self._texts and _NEW_WORD.fullmatch(self._texts[-1][-1] + text[:3]):
                    self._gap = " "
                gap = self._gap if self._length else ""
                start, column = self._length + len(gap), self._columns.get(element, 0)
                self._texts += (gap, text)
                self._length, self._columns[element] = start + len(text), column + 1
                self.pieces.append(Piece(start, self._length, element, self._row, column))
                self._gap, self._in_line = " " * spaced.endswith(" "), self._in_line + 1


def lineage(element: Element) -> list[Element]:
    """From the root down to it."""
    return [*reversed(list(element.iterancestors())), element]


def common_ancestor(one: Element, other: Element) -> Element:
    return [mine for mine, theirs in zip(lineage(one), lineage(other), strict=False) if mine is theirs][-1]


def _is_code(element: Element) -> bool:
    return any(_OF_CODE.search(each.get("class", "")) for each in (element, element.getparent()))
