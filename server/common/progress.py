"""How long work reports on itself."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


class Progress:
    """Reports nothing. Commands pass a subclass that does."""

    def start(self, step: str, total: int | None = None) -> None:
        """Ends the previous step."""

    def advance(self, count: int = 1) -> None:
        pass

    def track(self, items: Iterable[Item], step: str, total: int | None = None) -> Iterator[Item]:
        self.start(step, total)
        for item in items:
            yield item
            self.advance()


SILENT = Progress()
