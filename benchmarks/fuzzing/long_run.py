"""Started by `fuzzing`, in a data folder and a network of its own."""

import logging
import sys
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import Random

from django.conf import settings
from hypothesis import given, strategies

from benchmarks.figures import Figure
from benchmarks.fuzzing.tally import Tally, repeatably
from benchmarks.in_process import print_figures
from benchmarks.running import serving


def _of_the_parsers() -> Iterator[Tally]:
    from benchmarks.fuzzing.targets import TARGETS
    from benchmarks.fuzzing.trying import Target, attempt
    from benchmarks.fuzzing.world import World, publishing

    def tally_of(target: Target) -> Tally:
        tally = Tally(target.name)

        @repeatably(target.cases)
        @given(strategies.randoms(use_true_random=True))
        def run(random: Random) -> None:
            with tally.trying(case := target.make(random), time.process_time):
                attempt(target, world, case)

        run()
        return tally

    with publishing() as publisher:
        world = World(Path(settings.DATA_FOLDER), publisher)
        yield from map(tally_of, TARGETS)


def _of_the_server() -> Iterator[Tally]:
    from benchmarks.fuzzing.described import Session, try_the_description, try_the_sockets
    from benchmarks.fuzzing.world import publishing
    from server.accounts import tokens, users
    from server.accounts.models import TokenKind

    with publishing() as publisher, serving(Path(settings.DATA_FOLDER)) as address:
        people = users.create("user"), users.create("admin", admin=True), users.create("spare")
        user, administrator, spare = (
            Session(address, tokens.issue(each.pk, TokenKind.API, "fuzzing")[1], publisher.url) for each in people
        )
        yield try_the_sockets(address, spare)
        yield from try_the_description(address, user, administrator)


def _measure() -> Iterator[Figure]:
    from benchmarks.fuzzing.trying import MOST_SECONDS
    from server.common.progress import SILENT
    from server.sources import demo

    logging.getLogger().handlers = [logging.NullHandler()]  # a line for each request
    demo.load_once(SILENT)
    tallies = []
    for tally in chain(_of_the_parsers(), _of_the_server()):
        print(
            f"{tally.name}: {tally.failures} of {tally.cases:,} failed, slowest {tally.slowest:.2f} s", file=sys.stderr
        )
        tallies.append(tally)
        yield Figure(f"Cases: {tally.name}", tally.cases, "", at_least=1)
    slowest = max(tallies, key=lambda tally: tally.slowest)
    yield Figure("Cases in all", sum(tally.cases for tally in tallies), "")
    yield Figure("Failures", sum(tally.failures for tally in tallies), "", 0)
    yield Figure(f"Slowest case, among {slowest.name}", slowest.slowest, "s", MOST_SECONDS)


if __name__ == "__main__":
    print_figures(_measure)
