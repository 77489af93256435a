"""The docs name only settings that exist, and give each with its real default."""

import itertools
import os
import re
from contextlib import suppress
from unittest.mock import patch

import pytest

from server.common.errors import Refusal
from server.config import environment
from server.config.environment import PREFIX
from tests.support.manual import PAGES, Page, page

NAME = re.compile(rf"{PREFIX}\w+")
SOME_VALUES = ("on", "7", "https://example.org", "postgresql://db", "redis://cache")
IN_WORDS = {f"{PREFIX}PUSH_CONTACT"}  # its default is worked out from the public address


def read(**variables):
    with patch.dict(os.environ, variables, clear=True), patch("os.cpu_count", return_value=8):
        return environment.read_environment()


def declared():
    read()
    return {PREFIX + name for name in environment.names}


def defaults_in(page):
    for first, default, *_ in page.rows:
        if names := NAME.findall(first):
            yield from zip(names, itertools.cycle(default.split(", ") if len(names) > 1 else [default]))


def is_default(name, stated):
    if not stated:
        return any(value in ("", []) for value in defaults_changed_by(name))
    if other := NAME.search(stated):
        return all(read(**{other[0]: value}) == read(**{other[0]: value, name: value}) for value in ("on", "off"))
    # There may be one for each operating system.
    return any(read(**{name: value}) == read() for value in re.findall(r"`(.+?)`", stated) or [stated])


def defaults_changed_by(name):
    for value in SOME_VALUES:
        with suppress(Refusal):
            yield from (usual for usual, now in zip(read(), read(**{name: value}), strict=True) if usual != now)


def wrongly_stated(page):
    stated = dict(defaults_in(page))
    wrong = {name for name in declared() & stated.keys() - IN_WORDS if not is_default(name, stated[name])}
    return wrong | declared() - stated.keys()


def unknown_in(page):
    return set(NAME.findall(page.text)) - declared()


def test_every_documented_setting_exists():
    assert {page.name: unknown for page in PAGES if (unknown := unknown_in(page))} == {}
    assert unknown_in(Page("HEREABOUTS_URL and HEREABOUTS_PORT")) == {"HEREABOUTS_PORT"}


def test_every_setting_is_documented_with_its_default():
    assert wrongly_stated(page("docs/running.md")) == set()


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("WORKERS", "| `HEREABOUTS_WORKERS` | 4 |"),
        ("RATE_LIMIT", "| `HEREABOUTS_RATE_LIMIT` | `off` |"),
        ("CRAWL_DELAY", "| `HEREABOUTS_CRAWL_DELAY` | |"),
        ("JSON_LOGS", "| `HEREABOUTS_JSON_LOGS` | As `HEREABOUTS_SIGN_UP` |"),
        ("JOIN", "| Nothing | |"),
    ],
)
def test_a_wrong_or_missing_default_is_noticed(name, row):
    text = re.sub(rf"(?m)^\| `{PREFIX}{name}` \|.*", row, page("docs/running.md").text)
    assert wrongly_stated(Page(text)) == {PREFIX + name}
