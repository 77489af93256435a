"""The places found on small organisations' pages, against the labels of the webstruct project.

A hash of its host puts each site in the tuning half or the held-out one, and only that has a target.
docs/extraction.md gives the rules for matching.
"""

import hashlib
import json
import re
import statistics
import tarfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.checks import needs
from benchmarks.figures import Figure
from benchmarks.in_process import figures_of, print_figures
from benchmarks.running import SAMPLES
from geonames import name_key
from server.catalog.records import Record

FOLDER = SAMPLES / "pages" / "addresses"
TARGET = 0.85
_OF_A_LOCALITY = ("CITY", "STATE", "ZIPCODE", "COUNTRY")


class Labelled(NamedTuple):
    """Each part is without case, accents, spaces or punctuation."""

    street: str
    town: str
    postcode: str
    names: frozenset[str]  # any of which is right


class Sample(NamedTuple):
    url: str
    markup: str
    labelled: list[Labelled]
    is_held_out: bool
    streets: list[str]  # as they were labelled


Judged = Sequence[tuple[Sample, list[Record]]]


def addresses(folder: Path) -> Iterator[Figure]:
    needs(FOLDER)
    yield from figures_of("benchmarks.addresses", folder / "addresses")


def samples() -> Iterator[Sample]:
    pages = {page["file"]: page for page in map(json.loads, (FOLDER / "gold.jsonl").read_bytes().splitlines())}
    with tarfile.open(FOLDER / "pages.tar.xz") as archive:
        for member in archive:
            if (page := pages.get("/".join(member.name.split("/")[-2:]))) and (file := archive.extractfile(member)):
                site = (urlsplit(page["url"] or "").hostname or page["file"]).removeprefix("www.")
                is_held_out = hashlib.sha256(site.encode()).digest()[0] % 2 == 1
                labels = [(each["type"], each["text"]) for each in page["entities"]]
                streets = [text for kind, text in labels if kind == "STREET"]
                yield Sample(
                    page["url"] or "", file.read().decode(errors="replace"), _grouped(labels), is_held_out, streets
                )


def _grouped(labels: list[tuple[str, str]]) -> list[Labelled]:
    """The labels are not grouped into records, so each street takes the name before it and the locality after it."""
    labels = [(kind, _without_legal_form(text) if kind == "ORG" else name_key(text)) for kind, text in labels]
    found = []
    for position, (kind, street) in enumerate(labels):
        if kind == "STREET":
            following = dict(
                reversed(list(takewhile(lambda label: label[0] in _OF_A_LOCALITY, labels[position + 1 :])))
            )
            is_named = position and labels[position - 1][0] == "ORG"
            names = [text for kind, text in ([labels[position - 1]] if is_named else labels) if kind == "ORG"]
            found.append(Labelled(street, following.get("CITY", ""), following.get("ZIPCODE", ""), frozenset(names)))
    return found


def _without_legal_form(name: str) -> str:
    return name_key(re.sub(r"(?i)^the |[ ,]+(inc|llc|llp|ltd|limited|plc|gmbh|lda|pty)\b\.?", "", name))


def same_street(record: Record, labelled: Labelled) -> bool:
    return name_key(record.address.street) == labelled.street


def overlapping_street(record: Record, labelled: Labelled) -> bool:
    shorter, longer = sorted((name_key(record.address.street), labelled.street), key=len)
    return bool(shorter) and shorter in longer


def same_address(record: Record, labelled: Labelled) -> bool:
    address = record.address
    towns = {name_key(address.town), name_key(address.town + address.region)}  # as "Washington DC" is labelled
    return same_street(record, labelled) and name_key(address.postcode) == labelled.postcode and labelled.town in towns


def same_record(record: Record, labelled: Labelled) -> bool:
    return same_address(record, labelled) and (not labelled.names or _without_legal_form(record.name) in labelled.names)


def scores(judged: Judged, matches: Callable[[Record, Labelled], bool]) -> tuple[float, float, float]:
    """Precision, recall and F1. Each distinct street of a page counts once, on either side."""
    right = found = wanted = 0
    for sample, records in judged:
        places = [each for each in records if each.kind == "place" and each.address.street]
        pairs = {
            (name_key(each.address.street), label.street)
            for each in places
            for label in sample.labelled
            if matches(each, label)
        }
        right += min(len({own for own, _ in pairs}), len({theirs for _, theirs in pairs}))
        found += len({name_key(each.address.street) for each in places})
        wanted += len({label.street for label in sample.labelled})
    return right / found, right / wanted, 2 * right / (found + wanted)


def f1_of_words(judged: Judged) -> float:
    """Of the words in each page's distinct streets, so that a floor more or less costs only its own."""
    right = total = 0
    for sample, records in judged:
        found, wanted = (
            _words_of(each.address.street for each in records if each.kind == "place"),
            _words_of(sample.streets),
        )
        right, total = right + (found & wanted).total(), total + found.total() + wanted.total()
    return 2 * right / total


def _words_of(streets: Iterable[str]) -> Counter[str]:
    distinct = {name_key(street): street for street in streets}
    return Counter(name_key(word) for street in distinct.values() for word in re.findall(r"\w+", street))


def figures(title: str, half: Sequence[Sample], target: float | None) -> Iterator[Figure]:
    from server.catalog.models import Source
    from server.sources.extraction import finding
    from server.sources.extraction.extractor import Extractor
    from server.sources.extraction.locating import Likely
    from server.sources.extraction.page import Page
    from server.sources.extraction.places import PlaceMaker
    from server.sources.extraction.sites import Site
    from server.sources.feeds.choices import Home
    from server.sources.markup import parse_html

    source, _ = Source.objects.get_or_create(name="pages", type="site", visibility="public")
    extractor, maker = Extractor(source, Home()), PlaceMaker(source, Home())
    whole, alone, costs = [], [], []
    for sample in half:
        root = parse_html(sample.markup)
        started = time.process_time()
        whole.append((sample, extractor.records(root, sample.url, "en")))
        costs.append(time.process_time() - started)
        page = Page(root)
        site = Site.of(root, sample.url, page.text)
        alone.append(
            (sample, maker.records(finding.on_page(page, site, "", induces=False), site, sample.url, Likely()))
        )
    precision, recall, f1 = scores(whole, same_street)
    yield Figure(f"{title}: streets, precision", precision, "")
    yield Figure(f"{title}: streets, recall", recall, "")
    yield Figure(f"{title}: streets, F1", f1, "", at_least=target)
    yield Figure(f"{title}: streets by patterns alone, F1", scores(alone, same_street)[2], "")
    yield Figure(f"{title}: streets, one within the other, F1", scores(whole, overlapping_street)[2], "")
    yield Figure(f"{title}: words of streets, F1", f1_of_words(whole), "")
    yield Figure(f"{title}: street, town and postcode, F1", scores(whole, same_address)[2], "")
    yield Figure(f"{title}: whole records, F1", scores(whole, same_record)[2], "")
    yield Figure(f"{title}: CPU for a page, median", 1_000 * statistics.median(costs), "ms")


def _measure() -> Iterator[Figure]:
    every = list(samples())
    yield from figures("Tuning half", [each for each in every if not each.is_held_out], None)
    yield from figures("Held out", [each for each in every if each.is_held_out], TARGET)


if __name__ == "__main__":
    print_figures(_measure)
