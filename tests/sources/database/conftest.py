import sqlite3
from contextlib import closing

import pytest


class SqliteFile:
    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path}"

    def connect(self):
        return closing(sqlite3.connect(self.path, isolation_level=None))

    def execute(self, script):
        with self.connect() as connection:
            connection.executescript(script)


@pytest.fixture
def sqlite(tmp_path, catalogue):
    return SqliteFile(tmp_path / "town.db")


@pytest.fixture
def postgresql(postgres, catalogue):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)
