"""How often the right answer comes first, on each sample extract."""

import json
import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from benchmarks.checks import needs
from benchmarks.figures import Figure, percent
from benchmarks.running import SAMPLES, environment, run
from server.language import wordnet
from server.language.senses import ranked_senses
from server.language.tokens import phrase, words

TARGETS = {
    "exact name": 97,
    "no accents or punctuation": 95,
    "one slip": 90,
    "first 60%": 90,
    "abbreviated address": 95,
}
NEEDS_TARGET = 85
PARTS_OF_SPEECH = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def relevance(folder: Path) -> Iterator[Figure]:
    needs(SAMPLES / "osm")
    by_need = defaultdict[str, list[bool]](list)
    for extract in sorted((SAMPLES / "osm").glob("*.pbf")):
        city = extract.name.partition("-")[0]
        if not (data := folder / city).exists():
            run(data, "load", extract)
        judging = [sys.executable, "-m", "benchmarks.judging", str(extract)]
        judged = json.loads(subprocess.check_output(judging, env=environment(data)))
        (folder / f"{city}-misses.txt").write_text("\n".join(map(str, judged["misses"])), "utf-8")
        for group, outcomes in judged["outcomes"].items():
            if group in TARGETS:
                yield Figure(f"{city}: {group} ({len(outcomes)})", percent(outcomes), "%", at_least=TARGETS[group])
                continue
            stage, source, language = group.split("/")
            by_need[f"{source}, up to {stage.lower()}"] += outcomes
            if stage == "ENCODER":
                by_need[f"{source}, in {language}"] += outcomes
        if city == "liechtenstein":
            median, slowest = np.percentile(judged["milliseconds"], [50, 99]).tolist()
            yield Figure("liechtenstein: search, p50", median, "ms", 2)
            yield Figure("liechtenstein: search, p99", slowest, "ms", 25)
    for title, outcomes in sorted(by_need.items()):
        target = NEEDS_TARGET if title.endswith("encoder") else None
        yield Figure(f"Needs, {title} ({len(outcomes)})", percent(outcomes), "%", at_least=target)


def senses(folder: Path) -> Iterator[Figure]:
    needs(SAMPLES / "text")
    answers = {
        id: set(keys) for id, *keys in map(str.split, (SAMPLES / "text/senses.key.txt").read_text().splitlines())
    }
    first, chosen = [], []
    for sentence in ElementTree.parse(SAMPLES / "text/senses.xml").iter("sentence"):
        for word in sentence.iter("instance"):
            part = PARTS_OF_SPEECH[word.attrib["pos"]]
            candidates = [sense for sense in wordnet.senses(phrase(word.attrib["lemma"])) if sense.pos == part]
            context = [each for other in sentence if other is not word for each in words(other.attrib["lemma"])]
            first.append(candidates[0].key in answers[word.attrib["id"]])
            chosen.append(ranked_senses(candidates, context)[0].key in answers[word.attrib["id"]])
    yield Figure(f"WordNet's first sense ({len(first)})", percent(first), "%")
    yield Figure("Chosen sense", percent(chosen), "%", at_least=math.ceil(100 * percent(first)) / 100)
