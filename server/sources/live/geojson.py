"""Polls GeoJSON. The properties that say what and where a place is make its record, and the rest its status."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import asdict, replace

from server.catalog.records import Record
from server.catalog.status import MOST_KEYS, Value, is_a_key, is_a_value
from server.common.errors import Refusal
from server.language.needs import TAGS_MEETING
from server.language.ontology import ontology
from server.language.status_words import key_meaning
from server.sources.files import columns, layout
from server.sources.files.loading import Reading
from server.sources.files.records import GEOCODED
from server.sources.job import Job
from server.sources.live import polling

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_LASTING = re.compile(r"opening_hours|phone|telefon|mail|height|^(total_?)?capacity$")
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


def run(job: Job) -> None:
    job.memory.clear()  # a list that has not changed still renews its values
    readings: polling.Readings = {}
    job.stage(_without_status(job, readings))
    polling.commit(job, readings)


def _without_status(job: Job, readings: polling.Readings) -> Iterator[Record]:
    chosen = {column.casefold() for name, column in asdict(job.options).items() if name.endswith("_column")}
    renamed = _renamed(job.options.status_keys)
    for record in Reading(job).records():
        values = {key: _typed(text) for key, text in record.tags.items() if key.casefold() not in chosen}
        live = [key for key, value in values.items() if (key in renamed or _is_live(key)) and is_a_value(value)]
        live.sort(key=lambda key: key_meaning(renamed.get(key, key)).topic is None)
        kept = live[:MOST_KEYS]
        readings[record.source_id] = {renamed.get(key, key): values[key] for key in kept}
        yield replace(record, tags={key: text for key, text in record.tags.items() if key not in kept})


def _renamed(pairs: str) -> dict[str, str]:
    """From "grp_disponible=free_spaces,attente=wait_minutes"."""
    found = [[side.strip() for side in pair.split("=")] for pair in pairs.split(",") if pair.strip()]
    if not all(len(pair) == 2 and all(map(is_a_key, pair)) for pair in found):
        raise Refusal("--status-keys takes PROPERTY=KEY, with commas between, as in places_libres=free_spaces.")
    return dict(map(tuple, found))  # type: ignore[arg-type]


@lru_cache(maxsize=1_024)
def _is_live(key: str) -> bool:
    if not is_a_key(key):
        return False
    if key_meaning(key).is_explicit:
        return True
    fits = (columns.fit(key, role) for role in (*layout.LOCATING, *layout.DESCRIBING))
    has_a_role = any(fit and fit.closeness in (columns.WHOLE, columns.WORD) for fit in fits)
    is_a_tag = any(key in tags for tags in TAGS_MEETING.values()) or key in ontology().labels
    return not (has_a_role or is_a_tag or key == GEOCODED or _LASTING.search(key.lower()))


def _typed(text: str) -> Value:
    """The readers give text. A code such as "007" stays that."""
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[2] else int(text)
    return _TRUTHS.get(text.lower(), text)
