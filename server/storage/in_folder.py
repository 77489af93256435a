from collections.abc import Callable
from pathlib import Path

from server.common.private_files import read_or_generate


class FolderFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path_of(self, name: str) -> Path | None:
        return path if (path := self._folder / name).exists() else None

    def version_of(self, name: str) -> int | None:
        return path.stat().st_mtime_ns if (path := self.path_of(name)) else None

    def names(self, start: str) -> list[str]:
        return sorted(path.relative_to(self._folder).as_posix() for path in self._folder.glob(f"{start}*"))

    def keep(self, name: str, draft: Path) -> None:
        (self._folder / name).parent.mkdir(exist_ok=True)
        draft.replace(self._folder / name)

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def read_or_generate(self, name: str, generate: Callable[[], bytes]) -> bytes:
        return read_or_generate(self._folder / name, generate)
