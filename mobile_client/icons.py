"""Gathers the icons that the app uses, from the Lucide set, into one file."""

import re
import shutil
from pathlib import Path

STATIC = Path(__file__).parent / "static"
TARGET = STATIC / "vendor/icons"


def build_icons(package: Path) -> None:
    names = (STATIC.parent / "icons.txt").read_text().split()
    symbols = "".join(f'<symbol id="{name}" viewBox="0 0 24 24">{_shapes(package, name)}</symbol>' for name in names)
    TARGET.mkdir(parents=True, exist_ok=True)
    (TARGET / "icons.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{symbols}</svg>')
    shutil.copy(package / "LICENSE", TARGET / "LICENSE.txt")


def _shapes(package: Path, name: str) -> str:
    return "".join(re.findall(r"<(?!svg)[a-z]+ [^>]*/>", (package / f"icons/{name}.svg").read_text()))
