import multiprocessing
from multiprocessing.process import BaseProcess

from server.common.progress import Progress

POLL_SECONDS = 0.2


class ChildProgress(Progress):
    """A child process advances it, and its parent shows that."""

    def __init__(self) -> None:
        self._done = multiprocessing.RawValue("q", 0)

    def advance(self, count: int = 1) -> None:
        self._done.value += count

    def relay(self, child: BaseProcess, progress: Progress) -> None:
        """Until the child has ended."""
        reported = 0
        while child.is_alive():
            child.join(POLL_SECONDS)
            progress.advance((done := self._done.value) - reported)
            reported = done
