"""Files in PostgreSQL, of which each data folder keeps copies. A copy's name has its version, so none is stale."""

import io
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from django.db import connection, transaction

from server.common.locks import folder_lock, key_of, writing
from server.common.sql import rows
from server.storage.models import Piece, StoredFile

PIECE_BYTES = 4_000_000


class DatabaseFiles:
    def __init__(self, folder: Path) -> None:
        self._copies = folder / "copies"

    def path_of(self, name: str) -> Path | None:
        while file := _find(name):
            if (copy := self._copy_of(file)).exists() or self._fetch(file, copy):
                return copy
        return None

    def version_of(self, name: str) -> int | None:
        return file.version if (file := _find(name)) else None

    def names(self, start: str) -> list[str]:
        return sorted(StoredFile.objects.filter(name__startswith=start).values_list("name", flat=True))

    def keep(self, name: str, draft: Path) -> None:
        with draft.open("rb") as contents:
            file = store(name, contents)
        self._copies.mkdir(exist_ok=True)
        draft.replace(self._copy_of(file))

    def remove(self, name: str) -> None:
        if file := _find(name):
            with transaction.atomic():
                _delete(name)
            self._copy_of(file).unlink(missing_ok=True)

    def read_or_generate(self, name: str, generate: Callable[[], bytes]) -> bytes:
        if (file := _find(name)) is None:
            with writing():
                file = _find(name) or store(name, io.BytesIO(generate()))
        return b"".join(pieces_of(file))

    def forget_outdated_copies(self) -> None:
        copies = set(self._copies.glob("[0-9]*"))
        for copy in copies.difference(map(self._copy_of, StoredFile.objects.all())):
            copy.unlink(missing_ok=True)

    def _copy_of(self, file: StoredFile) -> Path:
        return self._copies / f"{file.version}-{PurePosixPath(file.name).name}"

    def _fetch(self, file: StoredFile, copy: Path) -> bool:
        """False if the file was replaced meanwhile."""
        self._copies.mkdir(exist_ok=True)
        draft = self._copies / f"draft-{key_of(file.name)}"
        with folder_lock(draft.name):
            if copy.exists():
                return True
            with draft.open("wb") as contents:
                contents.writelines(pieces_of(file))
                contents.flush()
                os.fsync(contents.fileno())
            if draft.stat().st_size < file.size:
                draft.unlink()
                return False
            draft.replace(copy)
        return True


def store(name: str, contents: IO[bytes]) -> StoredFile:
    """Without the write lock, as a country's tiles take minutes."""
    with transaction.atomic():
        _delete(name)
        file = StoredFile.objects.create(name=name, version=time.time_ns(), size=0)
        statement = "COPY storage_piece (file_id, start, contents) FROM STDIN (FORMAT BINARY)"
        with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types(["bigint", "bigint", "bytea"])
            while piece := contents.read(PIECE_BYTES):
                copy.write_row((file.pk, file.size, piece))
                file.size += len(piece)
        file.save()
    return file


def pieces_of(file: StoredFile) -> Iterator[bytes]:
    """They end early if the file is replaced meanwhile."""
    start = 0
    while found := rows("SELECT contents FROM storage_piece WHERE file_id = %s AND start = %s", file.pk, start):
        yield (piece := found[0][0])
        start += len(piece)


def _find(name: str) -> StoredFile | None:
    found = rows("SELECT id, name, version, size FROM storage_storedfile WHERE name = %s", name)
    return StoredFile(*found[0]) if found else None


def _delete(name: str) -> None:
    rows("SELECT pg_advisory_xact_lock(%s)", key_of(f"file {name}"))
    Piece.objects.filter(file__name=name).delete()
    StoredFile.objects.filter(name=name).delete()
