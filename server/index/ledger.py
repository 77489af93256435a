"""The database's record of which index follows the queue of changes, and of how far it has come.

A process can lose its lock without knowing, so each step here holds only if no other process has overtaken it.
"""

import secrets
from typing import NamedTuple

from django.db.models import F

from server.common.locks import writing
from server.common.sql import rows
from server.index.models import Ledger
from server.index.unavailable import IndexUnavailable


class State(NamedTuple):
    installation: str = ""
    generation: str = ""
    home: str = ""
    successor: str = ""
    issued: int = 0
    done: int = 0
    done_to_places: int = 0


_READ = f"SELECT {', '.join(State._fields)} FROM index_ledger"


def read() -> State:
    return next(map(State._make, rows(_READ)), State())


def installation() -> str:
    if not read().installation:
        with writing(alongside=True):
            Ledger.objects.get_or_create(pk=1)
            Ledger.objects.filter(installation="").update(installation=secrets.token_hex(16))
    return read().installation


def issue_ticket(generation: str) -> int:
    with writing(alongside=True):
        _held(Ledger.objects.filter(generation=generation).update(issued=F("issued") + 1))
        return read().issued


def record_write(generation: str, ticket: int, *, of_places: bool) -> None:
    """Tickets are done in their order, so a reader that knows one needs to look only for later ones."""
    done = {"done": ticket, "done_to_places": ticket if of_places else F("done_to_places")}
    with writing(alongside=True):
        _held(Ledger.objects.filter(generation=generation, done__lt=ticket).update(**done))


def record_acknowledging(generation: str) -> None:
    """In the transaction that takes changes off the queue. An index that is being built may never see them."""
    _held(Ledger.objects.filter(generation=generation).update(successor=""))


def begin(successor: str, *, disowning: bool) -> None:
    with writing(alongside=True):
        Ledger.objects.update(successor=successor, **({"generation": ""} if disowning else {}))


def confirm(successor: str) -> None:
    _held(read().successor == successor)


def hand_over(successor: str, home: str) -> None:
    anew = {"generation": successor, "home": home, "successor": "", "issued": 0, "done": 0, "done_to_places": 0}
    with writing(alongside=True):
        _held(Ledger.objects.filter(successor=successor).update(**anew))


def _held(condition: int) -> None:
    if not condition:
        raise IndexUnavailable("Another process took over the search index meanwhile. Try again.")
