"""What a node keeps doing. Every `serve` and `worker` process repeats each of these, with a pause between."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from server.common.locks import lock
from server.community import membership, offer, peers, tallies, upkeep
from server.community.copies import packing, rounds
from server.community.crawling import volunteering
from server.community.directory import entries, exploring, publishing
from server.community.search import opening

_survey = offer.Survey()


def alone(name: str, work: Callable[[], None]) -> Callable[[], None]:
    """Skips its turn while another process is at it."""

    def chore() -> None:
        with ExitStack() as held:
            try:
                held.enter_context(lock(f"community-{name}", wait=False))
            except BlockingIOError:
                return
            work()

    return chore


def _tidy() -> None:
    tallies.forget_expired()
    entries.forget_expired()
    peers.forget_the_long_gone()


CHORES: list[tuple[str, Callable[[], None], float]] = [
    ("Joining", membership.Joiner(), 1),
    ("Checking peers", alone("checking", upkeep.check_due_peers), 1),
    ("Exploring the directory", alone("exploring", exploring.Explorer()), 1),
    ("Surveying the offer", alone("surveying", lambda: publishing.insert(_survey.cells())), 1),
    ("Publishing", alone("publishing", publishing.send_due), 1),
    ("Packing", alone("packing", packing.pack_what_has_changed), 0.5),
    ("Packing large sources", alone("packing-large", partial(packing.pack_what_has_changed, large=True)), 5),
    ("Copying", alone("copying", rounds.Rounds()), rounds.ROUND_SECONDS),
    ("Volunteering", alone("volunteering", volunteering.announce), 10),
    ("Tidying the community", alone("tidying", _tidy), 60),
    ("Forgetting shown results", alone("forgetting", opening.forget_expired), 60),
]
