"""Makes a wrapper from the values that an operator has copied from one page."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import islice

import msgspec

from server.catalog.models import Source, Wrapper
from server.catalog.records import Record
from server.common.errors import Refusal
from server.common.locks import writing
from server.sources import schedule
from server.sources.extraction import finding
from server.sources.extraction.locating import Likely
from server.sources.extraction.page import Page, common_ancestor, lineage
from server.sources.extraction.places import PlaceMaker
from server.sources.extraction.sites import Site
from server.sources.extraction.taught import Stored
from server.sources.extraction.wrappers import LONGEST_VALUE, Row, Span, Wrapping
from server.sources.feeds.choices import home_of
from server.sources.feeds.items import digest
from server.sources.markup import parse_html
from server.sources.options import Options
from server.sources.site.errands import fetch_page

MOST_OCCURRENCES = 100

Example = Mapping[str, str]  # by field: name, address and perhaps phone


def teach(
    source: Source, url: str, examples: Sequence[Example], *, keep: bool = True
) -> tuple[int | None, list[Record]]:
    """The new wrapper's id, and what it finds on that page."""
    if source.type != "site":
        raise Refusal(f'"{source.name}" is not a site. Wrappers are for sources that were added with --type site.')
    url, markup = fetch_page(source, url)
    if (root := parse_html(markup)) is None:
        raise Refusal("The page is empty.")
    page = Page(root)
    stored, finds = _learnt(page, sorted((_located(page, each) for each in examples), key=lambda row: row["address"]))
    home = home_of(msgspec.convert(source.options, Options))
    records = PlaceMaker(source, home).records(finds, Site.of(root, url, page.text), url, Likely.of(home, url, finds))
    if not keep:
        return None, records
    stored.matched = [digest(url)]
    with writing():
        wrapper = Wrapper.objects.create(source=source, url=url, examples=examples, rules=msgspec.to_builtins(stored))
    _read_again(source)
    return wrapper.pk, records


def remove(number: int) -> None:
    wrapper = Wrapper.objects.filter(pk=number).select_related("source").first()
    if wrapper is None:
        raise Refusal(f"There is no wrapper {number}. `hereabouts wrapper list` shows the ids.")
    with writing():
        wrapper.delete()
    _read_again(wrapper.source)


def _read_again(source: Source) -> None:
    schedule.ask(Source.objects.filter(pk=source.pk), schedule.Request.RUN)


def _located(page: Page, example: Example) -> Row:
    """A value may stand in several places, as in a menu too. Those that are closest together are meant."""
    found = {field: _occurrences(page, field, value) for field, value in example.items()}

    def apart(address: Span, other: Span) -> tuple[bool, int, int]:
        shared = common_ancestor(page.element_at(address[0]), page.element_at(other[0]))
        return other[0] < address[1] and address[0] < other[1], -len(lineage(shared)), abs(address[0] - other[0])

    rows = [
        {field: min(spans, key=lambda span: apart(address, span)) for field, spans in found.items()}
        | {"address": address}
        for address in found["address"]
    ]
    return min(rows, key=lambda row: (page.is_in_the_frame(row["address"][0]), apart(row["address"], row["name"])))


def _occurrences(page: Page, field: str, value: str) -> list[Span]:
    """Whatever the case, the spaces, the line ends and the punctuation."""
    if len(value) > LONGEST_VALUE or not any(map(str.isalnum, value)):
        raise Refusal(f"--{field} takes some text from the page, of up to {LONGEST_VALUE} characters.")
    letters = r"\W{0,5}".join(filter(str.isalnum, unicodedata.normalize("NFC", value)))
    pattern = re.compile(rf"(?<![a-z0-9])[(+\"“]{{0,2}}{letters}(?![a-z0-9])[.)!\"”]{{0,2}}", re.I)
    if spans := [found.span() for found in islice(pattern.finditer(page.text), MOST_OCCURRENCES)]:
        return spans
    advice = "Copy it as the page shows it. What a script adds to a page cannot be read."
    raise Refusal(f'The {field} "{value}" is not on the page. {advice}')


def _learnt(page: Page, examples: Sequence[Row]) -> tuple[Stored, list[finding.Find]]:
    """One example does not show which element repeats, so a looser wrapper is tried too."""
    wrapping, attempts = Wrapping(page), []
    is_free_form = not all(finding.looks_like_an_address(page.text, row["address"]) for row in examples)
    for looser in (0, 1):
        rules = wrapping.generalised(examples, looser)
        finds = finding.by_wrapper(page, wrapping, rules, is_free_form=is_free_form)
        pairs = {(find.name, find.address.start) for find in finds}
        if all(_is_among(page, row, pairs) for row in examples):
            attempts.append((Stored(list(rules.items()), is_free_form), finds))
    if not attempts:
        raise Refusal(
            "No one rule finds these examples. Take each one's values from a single entry, and all from one list."
        )
    return attempts[0] if is_free_form else max(attempts, key=lambda attempt: len(attempt[1]))


def _is_among(page: Page, example: Row, found: set[tuple[str, int]]) -> bool:
    name, (start, end) = " ".join(page.text[slice(*example["name"])].split()), example["address"]
    return any(each == name and start <= position < end for each, position in found)
