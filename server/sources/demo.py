"""The demo city: an ordinary source, offered once to an empty catalogue."""

from django.conf import settings

from fixtures import DEMO_EXTRACT
from server.catalog.models import Source
from server.common.progress import Progress

NAME = "demo"


def load_once(progress: Progress) -> None:
    # Without this mark, a demo that was removed would come back at the next start.
    offered = settings.DATA_FOLDER / "demo-offered"
    if offered.exists():
        return
    # The demo's own source may be there from a first start that was interrupted.
    if not Source.objects.exclude(name=NAME).exists() and not Source.objects.exclude(loaded_at=None).exists():
        from server.sources.osm.loading import load  # slow to import, and needed at the first start only

        load(DEMO_EXTRACT, NAME, progress=progress)
    offered.touch()
