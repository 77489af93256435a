"""Which index is in use. A rebuild writes a new generation and then moves a link or an alias, so search never stops."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec

from django.conf import settings

from server.common.errors import Refusal
from server.index import ledger
from server.index.folder import Folder
from server.index.interface import OPENSEARCH, Home, Index
from server.index.unavailable import IndexBroken
from server.index.unavailable import IndexUnavailable as IndexUnavailable

# Raise this with any change to tokens, terms, keys or likeness. Another format is rebuilt at the next start.
FORMAT = 5


def current_index() -> Index:
    """For reading, by this thread. Ask again to be sure of seeing later writes."""
    return _home().for_reading()


def check_usable() -> None:
    """Raises what a search would raise now."""
    current_index()
    _home().last_write()


def is_usable() -> bool:
    try:
        check_usable()
    except IndexUnavailable:
        return False
    return True


def for_writing() -> tuple[str, Index]:
    """The generation that follows the queue."""
    return (generation := _generation_in_step()), _home().for_writing(generation)


def is_broken() -> bool:
    """Raises IndexUnavailable if there is no telling."""
    try:
        _generation_in_step()
    except IndexBroken:
        return not _is_anothers()
    return False


def is_elsewhere() -> bool:
    """Whether building an index in this data folder would take search away from other processes."""
    if not _is_anothers():
        return False
    with suppress(IndexBroken):
        _generation_in_step()  # as when only the machine's name has changed
        return False
    return True


def _is_anothers() -> bool:
    state, home = ledger.read(), _home()
    may_be_shared = state.home == OPENSEARCH or bool(settings.DATABASE_URL)
    return isinstance(home, Folder) and may_be_shared and bool(state.generation) and state.home not in ("", home.name)


@contextmanager
def replacement(*, of_a_broken_one: bool) -> Iterator[Index]:
    """An empty index, which becomes the current one if the block ends well. A broken one answers nothing meanwhile."""
    home = _home()
    generation = home.new_name(ledger.installation())
    home.remove_leftovers()
    with home.created(generation) as index:
        ledger.begin(generation, disowning=of_a_broken_one)
        yield index
    ledger.confirm(generation)
    home.publish(generation)
    ledger.hand_over(generation, home.name)
    home.remove_leftovers()
    if not isinstance(home, Folder):
        shutil.rmtree(settings.DATA_FOLDER / "index", ignore_errors=True)


def _generation_in_step() -> str:
    """A database that was restored is behind its index, and an index that was restored is behind its database."""
    state = ledger.read()
    generation, ticket = _home().last_write()
    if generation != state.generation or not state.done <= ticket <= ledger.read().issued:
        raise IndexBroken("The search index does not match the database. `hereabouts reindex` rebuilds it.")
    return generation


def _home() -> Home:
    urls = settings.OPENSEARCH_URLS
    return _cluster(tuple(urls), FORMAT) if urls else _folder(settings.DATA_FOLDER, FORMAT)


_folder = cache(Folder)


@cache
def _cluster(urls: tuple[str, ...], format: int) -> Home:
    if not find_spec("opensearchpy"):
        raise Refusal("HEREABOUTS_OPENSEARCH_URL needs a library that is not installed. Install hereabouts[cluster].")
    from server.index.opensearch.cluster import Cluster

    return Cluster(urls, format)
