"""The word lists of words.toml, as sets and as parts of regular expressions."""

import re
import tomllib
from pathlib import Path

_LISTED = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
_LAST_CYRILLIC = 0x52F

CAPITAL = "[" + "".join(filter(str.isupper, map(chr, range(_LAST_CYRILLIC)))) + "]"
LETTER = r"[^\W\d_]"


def listed(*names: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for name in names for word in _LISTED[name].split())


def any_of(*names: str) -> str:
    """In any case, the longest first, and with or without the full stops within them."""
    words = sorted(listed(*names), key=lambda word: (-len(word), word))
    spelt = (re.escape(word).replace(r"\.\ ", r"\.? ?").replace(r"\.", r"\.? ?") for word in words)
    return f"(?i:{'|'.join(spelt)})"
