"""How often the categoriser's main topic is right, on the model-labelled texts of topics.tsv."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, percent
from server.language.categoriser import categorise


def topics(folder: Path) -> Iterator[Figure]:
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    for half, texts in (("tuning half", rows[0::2]), ("held out", rows[1::2])):
        right = [(categorise(title, text) or ["-"])[0] in labels.split(",") for labels, title, text in texts]
        yield Figure(f"Topics, {half}: main topic right ({len(right)})", percent(right), "%")
