"""Asks questions of the extract that is loaded in HEREABOUTS_DATA, and judges the answers. Prints JSON.

What is right comes from the extract itself, read here apart from the product's importer.
"""

import json
import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest.mock import patch

import osmium

from benchmarks import typing_errors
from benchmarks.in_process import set_up
from server.geo.box import Point

if TYPE_CHECKING:
    from server.catalog.records import Record

SAMPLE = 300
SHORTEST_WITH_A_SLIP = 5
PLACE_KEYS = ("amenity", "shop", "tourism", "leisure", "office", "craft", "historic")
HERE = Path(__file__).parent
NEEDS = {
    "given": HERE.parents[1] / "shared/cases/needs.tsv",
    "tuning": HERE / "needs-tuning.tsv",
    "development": HERE / "needs-development.tsv",
    "held out": HERE / "needs-held-out.tsv",
}
LANGUAGE_OF_GIVEN = {"apteekki": "fi", "Bäckerei": "de", "аптека": "ru", "便利商店": "zh"}


class Question(NamedTuple):
    group: str
    text: str
    is_right: Callable[["Record"], bool]
    among: int = 1
    unfinished: bool = False


class Extract:
    def __init__(self, path: Path) -> None:
        self.names, self.addresses, self.tags, self.positions = set[str](), set[tuple[str, str]](), set[str](), []
        reader = osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY).with_locations()
        for item in reader.with_filter(osmium.filter.EmptyTagFilter()):
            if isinstance(item, osmium.osm.Way) and not any(
                node.ref < 0 or node.location.valid() for node in item.nodes
            ):
                continue  # it lies outside the extract
            tags = dict(item.tags)
            if tags.get("access") not in ("private", "no"):
                self.tags |= _pairs(tags)
            if "addr:street" in tags and "addr:housenumber" in tags:
                self.addresses.add((tags["addr:street"], tags["addr:housenumber"]))
            if "name" in tags and not tags.keys().isdisjoint(PLACE_KEYS):
                self.names.add(tags["name"])
                if isinstance(item, osmium.osm.Node):
                    self.positions.append(Point(item.lon, item.lat))


def _pairs(tags: dict[str, str]) -> set[str]:
    return {f"{key}={value.strip()}" for key, values in tags.items() for value in values.split(";")}


def name_questions(extract: Extract, chance: random.Random) -> Iterator[Question]:
    for name in chance.sample(sorted(extract.names), min(SAMPLE, len(extract.names))):

        def is_it(record: "Record", name: str = name) -> bool:
            return record.name.casefold() == name.strip().casefold()

        yield Question("exact name", name, is_it)
        yield Question("no accents or punctuation", typing_errors.plain(name, chance), is_it)
        if sum(map(str.isalpha, name)) >= SHORTEST_WITH_A_SLIP:
            yield Question("one slip", typing_errors.with_a_slip(name, chance), is_it, among=3)
        yield Question("first 60%", name[: math.ceil(0.6 * len(name))], is_it, among=5, unfinished=True)


def address_questions(extract: Extract, chance: random.Random) -> Iterator[Question]:
    shortened = [(typing_errors.abbreviated(*address, chance), address) for address in sorted(extract.addresses)]
    possible = [(text, address) for text, address in shortened if text]
    for text, address in chance.sample(possible, min(SAMPLE, len(possible))):

        def is_there(record: "Record", address: tuple[str, str] = address) -> bool:
            return (record.address.street.casefold(), record.address.house_number.casefold()) == tuple(
                map(str.casefold, address)
            )

        yield Question("abbreviated address", text, is_there)


def need_questions(extract: Extract) -> Iterator[Question]:
    """Those that the extract has an answer to."""
    for name, path in NEEDS.items():
        for line in path.read_text("utf-8").splitlines():
            if line and not line.startswith("#"):
                *language, text, answers = line.split("\t")
                right = set(answers.split())
                if right & extract.tags:
                    group = f"{name}/{language[0] if language else LANGUAGE_OF_GIVEN.get(text, 'en')}"
                    yield Question(group, text, lambda record, right=right: not right.isdisjoint(_pairs(record.tags)))  # type: ignore[misc]


def judge(path: Path) -> dict[str, Any]:
    from server.accounts.viewers import Viewer
    from server.common.progress import SILENT
    from server.language.expansion import Stage, expand
    from server.search import encoding, ways
    from server.search.engine import search
    from server.search.query import Request

    encoding.prepare_encoder(SILENT, try_again=True)
    if encoding.current_encoder() is None:
        sys.exit("This benchmark needs the encoder.")
    extract, chance = Extract(path), random.Random(4)
    outcomes, milliseconds, misses = defaultdict(list), [], []

    def ask(question: Question, group: str) -> float:
        near = random.Random(question.text).choice(extract.positions)  # from wherever people are
        started = time.perf_counter()
        found = search(
            Request(text=question.text, near=near, limit=10, unfinished=question.unfinished), Viewer.ANONYMOUS
        )
        seconds = time.perf_counter() - started
        records = [result.match.entry.record for result in found.results[: question.among]]
        outcomes[group].append(right := any(map(question.is_right, records)))
        if not right and "held out" not in group and not group.startswith(("ONTOLOGY", "WORDNET")):
            misses.append((group, question.text, [(record.name, record.categories[:1]) for record in records[:1]]))
        return seconds

    search(Request(text="warm up the encoder and the word lists zzyx", near=extract.positions[0]), Viewer.ANONYMOUS)
    for question in (*name_questions(extract, chance), *address_questions(extract, chance)):
        milliseconds.append(1000 * ask(question, question.group))
    for stage in reversed(Stage):
        ways._subject_of.cache_clear()
        with patch.object(ways, "expand", partial(expand, last_stage=stage)):
            for question in need_questions(extract):
                seconds = ask(question, f"{stage.name}/{question.group}")
                milliseconds += [1000 * seconds] * (stage == Stage.ENCODER)
    return {"outcomes": outcomes, "milliseconds": milliseconds, "misses": misses}


if __name__ == "__main__":
    set_up()
    print(json.dumps(judge(Path(sys.argv[1]))))
