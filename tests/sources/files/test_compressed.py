import bz2
import gzip
import random

import pytest

from server.common.errors import Refusal
from server.sources import formats
from server.sources.files import archives

TABLE = b"name,lat,lon\n" + b"".join(b"Place %d,43.7,7.4\n" % number for number in range(20_000))


@pytest.mark.parametrize("level", [1, 9])
def test_every_level_of_compression_is_known(tmp_path, level):
    (path := tmp_path / "places").write_bytes(bz2.compress(TABLE, level))
    assert formats.format_of(path) == "bz2"


def test_damage_beyond_the_first_block_is_refused(tmp_path):
    packed = bz2.compress(TABLE, 1)
    (path := tmp_path / "places").write_bytes(packed[:-300] + bytes(100) + packed[-200:])
    assert formats.format_of(path) == "bz2"
    with pytest.raises(Refusal, match="damaged"):
        archives.decompress(path, "bz2", tmp_path / "unpacked")


def test_a_bomb_is_refused_before_the_rest_of_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 1_000_000)
    (path := tmp_path / "bomb").write_bytes(gzip.compress(bytes(100_000_000) + random.randbytes(1_000_000)))
    with pytest.raises(Refusal, match="times its size"):
        archives.decompress(path, "gz", tmp_path / "unpacked")
    assert (tmp_path / "unpacked").stat().st_size < 50_000_000
