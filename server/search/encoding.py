"""Getting the sentence encoder, and doing without it."""

import json
import logging
import os
import shutil
import tempfile
import threading
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from server.common.errors import Refusal
from server.common.locks import folder_lock
from server.common.progress import Progress

if TYPE_CHECKING:
    from server.language.encoder import Encoder

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
WITHOUT_ENCODER = "This server has no sentence encoder, so it understands fewer ways to ask for something."
_CHECKSUMS = "checksums.json"

logger = logging.getLogger(__name__)
_loading = threading.Lock()
_loaded: dict[Path, "Encoder"] = {}


def is_available() -> bool:
    return settings.ENCODER != "off" and (bool(_loaded) or os.path.exists(f"{settings.DATA_FOLDER}/encoder/ready"))  # noqa: PTH110


def current_encoder() -> "Encoder | None":
    """Loaded when it is first needed."""
    try:
        return _load() if is_available() else None
    except Exception:  # onnxruntime's and the tokenizer's errors have no common type
        with suppress(FileNotFoundError):
            (_own_folder() / "ready").unlink()
            logger.error("The encoder cannot be loaded. %s `hereabouts reindex` mends it.", WITHOUT_ENCODER)
        return None


def prepare_encoder(progress: Progress, *, try_again: bool) -> None:
    """A download that failed is tried again only on request, so that no command waits for a hub that is not there."""
    folder = _own_folder()
    ready, failed, source = folder / "ready", folder / "unavailable", str(settings.ENCODER or MODEL)

    def is_ready() -> bool:
        return ready.exists() and ready.read_bytes() == source.encode() and (not try_again or _is_usable())

    if settings.ENCODER == "off" or is_ready():
        return
    with folder_lock("encoder"):
        if (failed.exists() and not try_again and not settings.ENCODER) or is_ready():
            return
        folder.mkdir(exist_ok=True)
        ready.unlink(missing_ok=True)
        if _model_folder().exists():
            progress.start("Checking the encoder")
            _discard_what_is_damaged()
        if not settings.ENCODER and not _download(progress):
            failed.touch()
            logger.warning("The encoder could not be fetched from the model hub. %s", WITHOUT_ENCODER)
            return
        progress.start("Preparing the encoder")
        try:
            _load()
        except Exception as error:  # onnxruntime's and the tokenizer's errors have no common type
            raise Refusal(
                f"{_model_folder()} holds no usable ONNX sentence encoder with its tokenizer.json."
            ) from error
        failed.unlink(missing_ok=True)
        (folder / _CHECKSUMS).write_text(json.dumps(_checksums()))
        ready.write_text(source)


def _download(progress: Progress) -> bool:
    if _model_folder().exists():
        return True
    progress.start("Fetching the encoder")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(dir=_own_folder()) as unfinished:
        try:
            for name in FILES:
                shutil.copy(hf_hub_download(MODEL, name, token=False), unfinished)
        except Exception:  # whatever the reason, search works without it
            return False
        Path(unfinished).rename(_model_folder())  # at once, so that a full disk leaves no half of it
    return True


def _load() -> "Encoder":
    from server.language.encoder import Encoder  # slow to import

    with _loading:
        if (folder := _model_folder()) not in _loaded:
            if _have_files_changed():
                raise ValueError("a file has changed")
            _loaded[folder] = Encoder(folder, cache=_own_folder())
        return _loaded[folder]


def _is_usable() -> bool:
    with suppress(Exception):
        return bool(_load())
    return False


def _checksums() -> dict[str, int]:
    """Of the model, if it was downloaded, and of what was worked out with it."""
    paths = (*_own_folder().glob("model/*"), *_own_folder().glob("*.npy"))
    return {path.name: zlib.crc32(path.read_bytes()) for path in paths}


def _have_files_changed() -> bool:
    """Noise among a model's weights would load, and mislead every search."""
    path = _own_folder() / _CHECKSUMS
    noted = json.loads(path.read_bytes()) if path.exists() else {}
    return any(noted.get(name, checksum) != checksum for name, checksum in _checksums().items())


def _discard_what_is_damaged() -> None:
    """The model goes last, as the hub may be out of reach."""
    if not _is_usable():
        for path in _own_folder().glob("*.npy"):
            path.unlink()
        if not _is_usable():
            shutil.rmtree(_own_folder() / "model", ignore_errors=True)
            (_own_folder() / _CHECKSUMS).unlink(missing_ok=True)


def _own_folder() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "encoder"


def _model_folder() -> Path:
    return Path(settings.ENCODER) if settings.ENCODER else _own_folder() / "model"
