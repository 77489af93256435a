"""Compiles word frequencies from wordfreq and personal names from Faker. Runs when the package is built."""

import importlib
import pkgutil
from collections.abc import Iterator

import faker.providers.person
import wordfreq

from server.language.usage import LANGUAGES, LEAST_ZIPF, USAGE

SCHEMA = """
CREATE TABLE frequencies (word TEXT, language INTEGER, tenths INTEGER, PRIMARY KEY (word, language)) WITHOUT ROWID;
CREATE TABLE personal_names (word TEXT PRIMARY KEY, is_given INTEGER, is_surname INTEGER) WITHOUT ROWID;
"""


def build_usage() -> None:
    given, surnames = set(_personal_names("first_names")), set(_personal_names("last_names"))
    with USAGE.rebuilt(SCHEMA) as database:
        database.executemany("INSERT INTO frequencies VALUES (?, ?, ?)", sorted(_frequencies()))
        rows = ((name, name in given, name in surnames) for name in sorted(given | surnames))
        database.executemany("INSERT INTO personal_names VALUES (?, ?, ?)", rows)


def _frequencies() -> Iterator[tuple[str, int, int]]:
    for number, language in enumerate(LANGUAGES):
        for centibels, words in enumerate(wordfreq.get_frequency_list(language, "small")):
            if (zipf := wordfreq.cB_to_zipf(-centibels)) >= LEAST_ZIPF:
                yield from ((word, number, round(10 * zipf)) for word in words if word.isalpha())


def _personal_names(list_name: str) -> Iterator[str]:
    for locale in pkgutil.iter_modules(faker.providers.person.__path__):
        # The plain "en" lists hold thousands of rare names, most places among them.
        if locale.name != "en" and locale.name.partition("_")[0] in (*LANGUAGES, "no"):
            provider = importlib.import_module(f"faker.providers.person.{locale.name}").Provider
            names = getattr(provider, list_name, ())
            yield from (name.casefold() for name in (() if isinstance(names, property) else names) if name.isalpha())
