import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "ARCHITECTURE.md").read_text()


def test_the_packages_are_listed_in_the_order_of_the_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = next(each["layers"] for each in contracts if each["type"] == "layers")
    assert re.findall(r"^\| `server/(\w+)` \|", PAGE, re.MULTILINE) == layers[::-1]


def test_every_path_that_is_named_exists():
    bases = [ROOT, ROOT / "server", ROOT / "server/config", ROOT / "mobile_client/static/app"]
    named = re.findall(r"`([\w./]*/[\w./]*|\w+\.py)`", PAGE)
    assert named
    assert [path for path in named if not any((base / path).exists() for base in bases)] == []
