from abc import ABC, abstractmethod
from typing import Any

from server.catalog.models import Resource
from server.common.errors import Refusal
from server.common.progress import Progress
from server.config.backups.restoring import Replaced
from server.config.management.base import HereaboutsCommand
from server.config.terminal import TerminalProgress
from server.index import indexer
from server.index.current import is_usable
from server.sources.redrawing import redraw_missing_maps


class ReplacingCommand(HereaboutsCommand, ABC):
    """Replaces the data before preparing it, since what is there now may be too damaged to open."""

    may_move_index = True

    @abstractmethod
    def replace(self, progress: Progress, options: dict[str, Any]) -> Replaced: ...

    def execute(self, *args: Any, **options: Any) -> None:
        progress = TerminalProgress()
        try:
            self._replaced = self.replace(progress, options)
        except OSError as error:
            raise Refusal(f"The data was not replaced: {error.strerror or error}.") from error
        finally:
            progress.finish()
        super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        redraw_missing_maps(self.progress)
        self.say(f"{self._replaced.what}, with {Resource.objects.count():,} resources.")
        for note in self._replaced.notes:
            self.say(note)
        if not is_usable():
            raise Refusal("The index could not be built, so search does not work yet. `hereabouts reindex` says why.")
        indexer.catch_up(self.progress)
