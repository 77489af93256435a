"""The servers that installations in tests use in place of the embedded parts. `make test-cluster` names them."""

import os
import secrets
from typing import NamedTuple

import psycopg


class Parts(NamedTuple):
    database: str = ""  # any database on the server
    redis: str = ""
    opensearch: str = ""

    def for_an_installation(self):
        """Its settings, with a new database."""
        urls = self._replace(database=self.database and self._new_database())
        return {f"HEREABOUTS_{part.upper()}_URL": url for part, url in urls._asdict().items()}

    def for_tests(self):
        return {f"TEST_{part.upper()}_URL": url for part, url in self._asdict().items()}

    def _new_database(self):
        name = f"hereabouts_{secrets.token_hex(4)}"
        with psycopg.connect(self.database, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.database.rpartition('/')[0]}/{name}"


EMBEDDED = Parts()
UNDER_TEST = Parts(*(os.environ.get(name, "") for name in EMBEDDED.for_tests()))
