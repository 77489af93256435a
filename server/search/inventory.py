"""Everything of some kinds, in the order of its ids, which no load or search can disturb."""

from collections.abc import Iterator
from itertools import islice

from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.catalog.records import Entry, Kind
from server.common.batches import batches
from server.geo.box import Box
from server.geo.cells import ROOT
from server.index.current import current_index
from server.index.prose import PROSE_KINDS
from server.index.terms import kind_term

MOST_FROM_THE_INDEX = 20_000  # where there are more, reading through the catalogue soon finds a page of them
_BATCH = 500


def inventory(kinds: frozenset[Kind], sources: Sources, box: Box | None, after: int) -> Iterator[Entry]:
    """The kinds are all places or all texts. With a box it may leave out what is located outside it."""
    index = current_index()
    shelf, clauses = index.texts if kinds <= PROSE_KINDS else index, [(frozenset(map(kind_term, kinds)),)]
    ids = [spot.resource for spot in shelf.spots_in(clauses, box or ROOT.box, MOST_FROM_THE_INDEX)]
    ids += islice(shelf.unlocated(clauses, after), MOST_FROM_THE_INDEX - len(ids))
    if len(ids) < MOST_FROM_THE_INDEX:
        later = sorted({id for id in ids if id > after})
        pages = (sorted(catalog.entries(batch), key=lambda entry: entry.id) for batch in batches(later, _BATCH))
    else:
        pages = (page for page in catalog.all_entries(_BATCH, after))
    return (entry for page in pages for entry in page if entry.source in sources.by_id and entry.record.kind in kinds)
