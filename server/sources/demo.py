"""The demo city: an ordinary source, offered once to an empty catalogue."""

from fixtures import DEMO_EXTRACT
from server.catalog.models import Source
from server.common.locks import lock
from server.common.progress import Progress
from server.storage.files import files

NAME = "demo"
_OFFERED = "demo-offered"  # without this mark, a demo that was removed would come back at the next start


def load_once(progress: Progress) -> None:
    with lock("demo"):
        if files().version_of(_OFFERED):
            return
        # The demo's own source may be there from a first start that was interrupted.
        if not Source.objects.exclude(name=NAME).exists() and not Source.objects.exclude(loaded_at=None).exists():
            from server.sources.osm.loading import load  # slow to import, and needed at the first start only

            load(DEMO_EXTRACT, NAME, progress=progress)
        files().read_or_generate(_OFFERED, bytes)
