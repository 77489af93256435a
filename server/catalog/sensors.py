"""Sensors' tokens. They belong to a source and to no account, and only their hashes are stored."""

from server.accounts.tokens import digest_of, new_secret
from server.catalog.models import Sensor, Source
from server.common.errors import Refusal
from server.common.locks import writing

LONGEST_NAME = 100


def add(name: str, source_name: str) -> str:
    """Returns its token."""
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A sensor's name needs 1 to {LONGEST_NAME} printable characters.")
    secret = new_secret()
    with writing():
        if (source := Source.objects.filter(name=source_name).first()) is None:
            raise Refusal(f'There is no source named "{source_name}". `hereabouts source list` shows the names.')
        if Sensor.objects.filter(name=name).exists():
            raise Refusal(f'There is already a sensor named "{name}". Remove it first, or choose another name.')
        Sensor.objects.create(name=name, source=source, digest=digest_of(secret))
    return secret


def remove(name: str) -> None:
    with writing():
        if not Sensor.objects.filter(name=name).delete()[0]:
            raise Refusal(f'There is no sensor named "{name}". `hereabouts sensor list` shows the names.')


def sensor_with(secret: str) -> Sensor | None:
    return Sensor.objects.filter(digest=digest_of(secret)).first()
