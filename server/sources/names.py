from server.common.errors import Refusal
from server.search.world import GEONAMES

EVENTS = "events"
LONGEST_NAME = 100


def checked_name(name: str) -> str:
    """A source's name, fit to be typed and printed."""
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise Refusal(f"A source's name needs 1 to {LONGEST_NAME} printable characters. Give one with --name.")
    if name in (GEONAMES.name, EVENTS):
        raise Refusal(f'"{name}" is the name of a built-in source. Give another with --name.')
    return name
