from itertools import islice
from pathlib import Path

import chardet

from server.common.errors import Refusal

# What spreadsheets save in. Offered rarer ones too, the library takes a few accents for Tajik.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932")
COMMONEST, LEAST_CONFIDENCE = "Windows-1252", 0.04
_SAMPLE_LINES, _SAMPLE_LINE_BYTES = 2_000, 100_000


def encoding_of(path: Path, start: int = 0) -> str:
    """Of the text from byte `start` on. Lines in plain ASCII tell nothing, and may be the first million."""
    with path.open("rb") as file:
        file.seek(start)
        telling = (line for line in iter(lambda: file.readline(_SAMPLE_LINE_BYTES), b"") if not line.isascii())
        found = chardet.detect(b"".join(islice(telling, _SAMPLE_LINES)), include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise Refusal("It is not text, nor in any other format that can be loaded.")
    if found["confidence"] < LEAST_CONFIDENCE and found["encoding"] != COMMONEST:
        raise Refusal(
            "It is not in UTF-8, and has too few accents to tell what it is in. Give --encoding, as in cp1252."
        )
    return found["encoding"]
