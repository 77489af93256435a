"""Compiles the ontology from the `@openstreetmap/id-tagging-schema` package. Runs when the package is built."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from server.language.ontology import ANY_VALUE, BUNDLED, Ontology, Rule
from server.language.tokens import phrase

Presets = dict[str, dict[str, Any]]

# Presets that describe an editor's objects or a state of decay, not kinds of place.
IGNORED_FAMILIES = {
    *("@templates", "addr", "address", "area", "building_part", "building_point", "demolished", "disused"),
    *("internet_access", "line", "network", "noexit", "point", "relation", "type"),
}
# With these keys the tag's value is the kind's plain name: "pharmacy", where the preset says "Pharmacy Counter".
KEYS_NAMING_A_KIND = {"amenity", "leisure", "tourism"}
# With these it names what is on offer, which other kinds may offer too: "coffee", "pizza".
KEYS_NAMING_AN_OFFER = {"craft", "cuisine", "healthcare", "historic", "shop", "sport"}
# Tags that mean the same as a preset but that the schema does not list for it.
EQUIVALENT_TAGS = {
    "amenity/atm": [{"atm": "yes"}],
    "amenity/pharmacy": [{"healthcare": "pharmacy"}],
    "amenity/dentist": [{"healthcare": "dentist"}],
    "amenity/doctors": [{"healthcare": "doctor"}],
    "amenity/clinic": [{"healthcare": "clinic"}],
    "amenity/hospital": [{"healthcare": "hospital"}],
    "boundary/administrative": [{"boundary": "administrative"}],
    "public_transport/platform/tram_point": [{"railway": "tram_stop"}],
    "public_transport/station_subway": [{"railway": "station", "station": "subway"}],
}
# What a thing is used for says more than what it is built as or stands on.
FAMILY_WEIGHTS = {"building": 0.4, "landuse": 0.5, "barrier": 0.3}
EQUIVALENT_WEIGHT = 0.96
RENAMED_WEIGHT = 0.9


def build_ontology(package: Path) -> None:
    presets: Presets = {
        category: preset
        for category, preset in _read(package / "dist/presets.json").items()
        if category.partition("/")[0] not in IGNORED_FAMILIES
    }
    english_names, other_names, related_terms = (defaultdict[str, set[str]](set) for _ in range(3))
    labels = {}
    for language, category, strings in _translations(package, presets):
        english = language.partition("-")[0] == "en"
        names = [strings.get("name", ""), *strings.get("aliases", "").splitlines()]
        for name in map(phrase, names):
            for form in _inflections(name) if english else [name]:
                (english_names if english else other_names)[form].add(category)
        if english:
            for term in strings.get("terms", "").split(","):
                related_terms[phrase(term)].add(category)
        if language == "en":
            labels[category] = strings["name"]
    for category, preset in presets.items():
        key, value = list(preset["tags"].items())[-1]
        for form in _inflections(phrase(value)) if value != "yes" else ():
            if key in KEYS_NAMING_A_KIND and len(preset["tags"]) == 1:
                english_names[form].add(category)
            elif key in KEYS_NAMING_AN_OFFER:
                related_terms[form].add(category)

    rules = list(_rules(presets, _read(package / "dist/deprecated.json")))
    tables = [_finished(table) for table in (english_names, other_names, related_terms)]
    BUNDLED.parent.mkdir(exist_ok=True)
    BUNDLED.write_bytes(msgspec.json.encode(Ontology(rules, labels, *tables)))
    shutil.copy(package / "LICENSE.md", BUNDLED.parent)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _translations(package: Path, presets: Presets) -> Iterator[tuple[str, str, dict[str, str]]]:
    for language in _read(package / "dist/translations/index.json"):
        translation = _read(package / f"dist/translations/{language}.min.json")[language]
        strings = translation.get("presets", {}).get("presets", {})
        for category, preset in presets.items():
            # A preset may borrow another's name, written as "{its/id}".
            if found := strings.get(preset.get("name", category).strip("{}")):
                yield language, category, found


def _inflections(name: str) -> set[str]:
    """English singular and plural. A stemmer would go too far, and make "parking" mean "park"."""
    if not name:
        return set()
    if name.endswith("y") and name[-2:-1] not in "aeou":
        return {name, f"{name[:-1]}ies"}
    if name.endswith(("ch", "sh", "ss", "us", "x")):
        return {name, f"{name}es"}
    return {name, name[:-1] if name.endswith("s") else f"{name}s"}


def _rules(presets: Presets, deprecations: list[dict[str, dict[str, str]]]) -> Iterator[Rule]:
    for category, preset in presets.items():
        tags = preset["tags"]
        specificity = sum(0.5 if value == ANY_VALUE else 1 for value in tags.values())
        weight = specificity * preset.get("matchScore", 1) * FAMILY_WEIGHTS.get(category.partition("/")[0], 1)
        yield Rule(category, tags, weight)
        for equivalent in EQUIVALENT_TAGS.get(category, ()):
            yield Rule(category, equivalent, EQUIVALENT_WEIGHT * len(equivalent))
        for deprecation in deprecations:
            old, new = deprecation["old"], deprecation.get("replace")
            if new and tags.items() <= new.items() and ANY_VALUE not in (*old.values(), *tags.values()):
                yield Rule(category, old, weight * RENAMED_WEIGHT)


def _finished(table: dict[str, set[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(sorted(table[name])) for name in sorted(table) if name}
