from typing import Any

from server.catalog.models import Resource
from server.config.management.base import HereaboutsCommand
from server.index import indexer
from server.search.encoding import prepare_encoder
from server.sources.redrawing import redraw_missing_maps


class Command(HereaboutsCommand):
    help = "Rebuilds the index while search goes on. Also draws any missing map and fetches a missing encoder."
    may_move_index = is_long_work = True

    def handle(self, *args: Any, **options: Any) -> None:
        indexer.rebuild(self.progress)
        indexer.catch_up(self.progress, insist=True)
        prepare_encoder(self.progress, try_again=True)
        redraw_missing_maps(self.progress)
        self.say(f"Indexed {Resource.objects.count():,} resources.")
