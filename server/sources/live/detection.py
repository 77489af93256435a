"""Tells a live list from a file that merely has places in it."""

import re

from server.language.status_words import key_meaning
from server.sources import addresses
from server.sources.feeds.dialects import json_keys_in
from server.sources.files.objects import is_geographic
from server.sources.formats import HEAD_BYTES
from server.sources.job import Job

_SAYS_IT_IS_LIVE = re.compile(r"in.?stock|^(free|available|vacant)$", re.IGNORECASE)


def is_gbfs(job: Job) -> bool:
    keys = _first_keys(job)
    return "data" in keys and (
        "station_id" in keys or ("feeds" in keys and not keys.isdisjoint({"ttl", "last_updated"}))
    )


def is_live_geojson(job: Job) -> bool:
    """The operator says that it is live, or it has a property such as `free_spaces` or `wait_minutes`."""
    keys = _first_keys(job)
    return bool(keys) and is_geographic(job.path) and (job.source.live or any(map(_is_plainly_live, keys)))


def _first_keys(job: Job) -> set[str]:
    if not addresses.is_web(job.source.address) or job.format != "json":
        return set()
    with job.path.open("rb") as file:
        return json_keys_in(file.read(HEAD_BYTES).decode(errors="replace"))


def _is_plainly_live(key: str) -> bool:
    meaning = key_meaning(key)
    is_a_count = meaning.topic is not None and meaning.is_explicit and not meaning.is_loose
    return is_a_count or key.lower().startswith("wait") or bool(_SAYS_IT_IS_LIVE.search(key))
