"""Opens archives, within limits that a bomb cannot pass."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from server.common.errors import Refusal
from server.sources import formats

MOST_MEMBERS = 10_000
MOST_BYTES = 20_000_000_000
# A shapefile's padded table shrinks to a hundredth, and a bomb to a thousandth.
HIGHEST_RATIO = 300
ALWAYS_ALLOWED_BYTES = 50_000_000
_PIECE_BYTES = 1 << 20
_ENCRYPTED = 0x1


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """The stated sizes can be trusted, as zipfile reads no further than they say."""
    try:
        with formats.refusing_damage(), zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MOST_MEMBERS:
                raise Refusal(f"It is an archive of more than {MOST_MEMBERS:,} files.")
            if any(member.flag_bits & _ENCRYPTED for member in members):
                raise Refusal("It is an archive with a password. Unpack it first.")
            _check_size(sum(member.file_size for member in members), path.stat().st_size)
            yield archive
    except NotImplementedError as error:
        raise Refusal("It is an archive with an unusual compression. Unpack it first.") from error


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Without folders, and without what macOS adds."""
    return [
        member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if not member.is_dir() and not _path_of(member).name.startswith(".") and "__MACOSX" not in member.filename
    ]


def unpack(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], folder: Path) -> dict[Path, str]:
    """Gives each file's name in the archive. On disk it is a number, which can lead nowhere else, and its ending."""
    _check_room(sum(member.file_size for member in members), folder)
    stems: dict[str, int] = {}
    unpacked = {}
    for member in members:
        name = _path_of(member)
        stem = stems.setdefault(str(name.parent / name.stem).lower(), len(stems))
        target = folder / f"{stem}.{''.join(filter(str.isalnum, name.suffix.lower()))[:20]}"
        with archive.open(member) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
        unpacked[target] = name.name
    return unpacked


def decompress(path: Path, compression: str, target: Path) -> Path:
    """A bomb is told by what has been read of it so far, and not only once it has filled gigabytes."""
    with (
        formats.refusing_damage(),
        path.open("rb") as raw,
        formats.decompressed(raw, compression) as packed,
        target.open("wb") as file,
    ):
        while piece := packed.read(_PIECE_BYTES):
            _check_size(file.tell() + len(piece), raw.tell())
            file.write(piece)
    return target


def _path_of(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def _check_size(unpacked: int, packed: int) -> None:
    if unpacked > min(max(HIGHEST_RATIO * packed, ALWAYS_ALLOWED_BYTES), MOST_BYTES):
        raise Refusal(
            f"It unpacks to more than {HIGHEST_RATIO} times its size, or to more than {MOST_BYTES // 10**9} GB."
            " If you trust it, unpack it first."
        )


def _check_room(size: int, folder: Path) -> None:
    if size > shutil.disk_usage(folder).free:
        raise Refusal(f"The disk has no room to unpack its {size / 1e6:,.0f} MB.")
