import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def read_or_generate(path: Path, generate: Callable[[], bytes]) -> bytes:
    """Of two processes that find a key missing at the same moment, one wins, and neither sees half a file."""
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(generate())
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_bytes()
