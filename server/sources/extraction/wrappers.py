"""Wrappers: where on a site's pages the name, the address and the phone of each record stand."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import msgspec

from server.sources.extraction.page import HEADINGS, Page, Piece, common_ancestor, lineage
from server.sources.extraction.vocabulary import listed
from server.sources.markup import Element

LONGEST_VALUE = 300
_VARYING_CLASS = re.compile(
    r"\d|odd|even|first|last|active|current|selected|alt|featured|highlight|^(is|has|tag|category)-"
)
_DELIMITER_AT_THE_END = re.compile(r"([^\w\s]|\w+)\s*$")
_DELIMITER_AT_THE_START = re.compile(r" ?(?:[^\w\s]|\w+)")
_LABELS = listed("labels", "phones")
_HOLDS_A_LABEL = ("th", "td", "dt", "b", "strong", "label")
_STARTS_A_RECORD = HEADINGS | {"hr", "dt"}

Span = tuple[int, int]
Row = Mapping[str, Span]  # by field


class Step(msgspec.Struct, frozen=True, array_like=True):
    tag: str
    classes: tuple[str, ...] = ()
    position: int | None = None  # among its like. None is any.


class Slot(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where one field stands."""

    path: tuple[Step, ...]
    row: int | None = None
    column: int = 0
    label: str = ""  # the text before it, which is surer than any position
    after: tuple[str, int] = ("", 0)  # it starts after so many of this delimiter
    lines: int = 1  # 0 if it ends with its piece of text
    until: tuple[str, int] = ("", 0)  # it ends at this delimiter, having passed so many


Rules = dict[str, Slot]  # by field, in the order of the page


class Wrapping:
    """Learns and applies wrappers on one page."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._steps: dict[Element, Step] = {}
        self._by_depth: dict[tuple[str, ...], list[int]] = {}
        tags: dict[Element, tuple[str, ...]] = {}
        for index, piece in enumerate(page.pieces):
            if piece.element not in tags:
                tags[piece.element] = tuple(each.tag for each in lineage(piece.element))
            self._by_depth.setdefault(tags[piece.element], []).append(index)

    def shape_of(self, span: Span) -> tuple[str, ...]:
        """Examples must share this to be generalised together."""
        return tuple(each.tag for each in lineage(self._page.element_at(span[0])))

    def generalised(self, examples: Sequence[Row], looser: int = 0) -> Rules:
        """Down to the element that holds one record, any position will do. Within it, what the examples share."""
        first = examples[0]
        fields = sorted(first, key=first.__getitem__)
        elements = [self._page.element_at(row["address"][0]) for row in examples]
        if len(examples) > 1:
            depth = max(len(lineage(common_ancestor(one, other))) for one, other in pairwise(elements)) + 1
        else:
            owners = [self._page.element_at(start) for start, _ in first.values()]
            depth = min(len(lineage(common_ancestor(elements[0], other))) for other in owners)
        return {field: self._slot([row[field] for row in examples if field in row], depth + looser) for field in fields}

    def rows(self, rules: Rules, is_an_address: Callable[[Span], bool] = bool) -> list[Row]:
        """One for each address, with the nearest of the other fields on the side on which they were shown."""
        addresses = list(filter(is_an_address, self._matches(rules["address"])))
        rows: list[dict[str, Span]] = [{"address": span} for span in addresses]
        order = list(rules)
        for field in order:
            precedes = order.index(field) < order.index("address")
            spans = self._matches(rules[field]) if field != "address" else []
            for span in spans if precedes else reversed(spans):
                if 0 <= (index := bisect_left(addresses, span) - (not precedes)) < len(rows):
                    rows[index][field] = span
        for row, following in zip(rows, [*rows[1:], {}], strict=False):
            start, end = row["address"]
            limits = [each for each, _ in (*row.values(), *following.values()) if start < each < end]
            row["address"] = (start, min(limits, default=end))
        return list(rows)

    def _slot(self, spans: Sequence[Span], free_depth: int) -> Slot:
        shape = self.shape_of(spans[0])
        slots = [self._slot_of(span) for span in spans if self.shape_of(span) == shape]
        first = slots[0]
        label = first.label if all(each.label == first.label for each in slots) else ""
        path = []
        for depth, steps in enumerate(zip(*(each.path for each in slots), strict=True)):
            is_within = depth >= free_depth or (
                steps[0].tag in ("td", "p") and depth == free_depth - 1 and len(slots) > 1
            )
            is_fixed = is_within and not label and len({step.position for step in steps}) == 1
            classes = [name for name in steps[0].classes if depth > 1 and all(name in step.classes for step in steps)]
            path.append(Step(steps[0].tag, tuple(classes[:2]), steps[0].position if is_fixed else None))
        row = first.row if not label and all(each.row == first.row for each in slots) else None
        lines = max(each.lines for each in slots)
        return Slot(tuple(path), row, first.column, label, first.after, lines, first.until)

    def _slot_of(self, span: Span) -> Slot:
        (start, end), page = span, self._page
        index = page.index_at(start)
        piece = page.pieces[index]
        before, value = page.text[piece.start : start], page.text[start:end]
        opening = _DELIMITER_AT_THE_END.search(before[-LONGEST_VALUE:])
        ends_its_piece = end == piece.end and end < page.line_at(start)[1]
        closing = None if ends_its_piece else _DELIMITER_AT_THE_START.match(page.text, end)
        return Slot(
            path=tuple(map(self._step, lineage(piece.element))),
            row=piece.row,
            column=piece.column,
            label=self._label(index, start),
            after=(opening[1], before.count(opening[1])) if opening else ("", 0),
            lines=0 if ends_its_piece else value.count("\n") + 1,
            until=(closing[0], value.count(closing[0])) if closing else ("", 0),
        )

    def _label(self, index: int, start: int) -> str:
        """Such as "Address:", or a table's heading for the row."""
        pieces, text = self._page.pieces, self._page.text
        own = text[pieces[index].start : start].strip()
        previous = pieces[index - 1]
        is_beside = index and (previous.element.tag in _HOLDS_A_LABEL or "\n" not in text[previous.end : start])
        before = own or (text[previous.start : previous.end] if is_beside else "")
        is_a_label = (before.lower() in _LABELS and not self._heads_a_column(previous.element)) or (
            before.endswith(":") and len(before) <= 30 and not re.search(r"\d", before)
        )
        return before if is_a_label else ""

    def _heads_a_column(self, element: Element) -> bool:
        return element.tag == "th" and element.getnext() is None

    def _step(self, element: Element) -> Step:
        if element not in self._steps:
            parent, counts = element.getparent(), dict[object, int]()
            for each in [element] if parent is None else parent:
                if each.tag in _STARTS_A_RECORD:  # in a list that has no element for each record
                    counts.clear()
                classes = tuple(name for name in each.get("class", "").split() if not _VARYING_CLASS.search(name))
                kind = each.tag if each.tag == "td" else (each.tag, classes[:1])
                self._steps[each] = Step(each.tag, classes, counts.get(kind, 0))
                counts[kind] = counts.get(kind, 0) + 1
        return self._steps[element]

    def _matches(self, slot: Slot) -> list[Span]:
        found: list[Span] = []
        for index in self._by_depth.get(tuple(step.tag for step in slot.path), ()):
            piece = self._page.pieces[index]
            if (
                (found and piece.start < found[-1][0])
                or piece.column != slot.column
                or slot.row not in (None, piece.row)
            ):
                continue
            span = self._value(piece, slot) if self._is_on(slot.path, piece.element) else None
            if span and (not slot.label or self._label(index, span[0]) == slot.label):
                found.append(span)
        return found

    def _is_on(self, path: Sequence[Step], element: Element) -> bool:
        steps = map(self._step, lineage(element))
        return all(
            wanted.position in (None, step.position) and all(name in step.classes for name in wanted.classes)
            for wanted, step in zip(path, steps, strict=True)
        )

    def _value(self, piece: Piece, slot: Slot) -> Span | None:
        text, start, end = self._page.text, piece.start, piece.end
        for _ in range(slot.after[1]):
            if (found := text.find(slot.after[0], start, piece.end)) < 0:
                return None
            start = found + len(slot.after[0])
        start += text[start : start + 1] == " "
        for line in range(slot.lines):
            end = self._page.line_at(min(end + bool(line), len(text)))[1]
        end = min(end, start + LONGEST_VALUE)
        if delimiter := slot.until[0]:
            end = start + len(delimiter.join(text[start:end].split(delimiter)[: slot.until[1] + 1]))
        return (start, end) if start < end else None
