import gc
import weakref
from contextlib import closing

from server.index.connection import Connection


def test_it_does_not_remember_every_query(tmp_path):
    with closing(Connection(tmp_path / "index", create=True)) as database:
        for number in range(2_000):
            assert list(database.execute("SELECT ?", (number,))) == [(number,)]
        remembered = [item for held in gc.get_referents(database) if isinstance(held, list) for item in held]
        assert 0 < sum(isinstance(item, weakref.ref) for item in remembered) < 1_000
