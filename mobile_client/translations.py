"""The app's translations, for the pages that the server writes."""

import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "static/app/lang"


@cache
def languages() -> list[str]:
    return ["en", *sorted(path.stem for path in FOLDER.glob("*.json"))]


@cache
def catalogue(language: str) -> dict[str, str]:
    """From each English text to its translation."""
    return {} if language == "en" else dict(json.loads((FOLDER / f"{language}.json").read_bytes()))
