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
KEYS_NAMING_A_KIND = {"amenity", "education", "leisure", "tourism"}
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
    "public_transport/platform/bus_point": [{"highway": "bus_stop"}],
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
    english, regional_english, other_names, related_terms = (defaultdict[str, set[str]](set) for _ in range(4))
    labels = {}
    for language, category, strings in _translations(package, presets):
        names = [*strings.get("name", "").split(" / "), *strings.get("aliases", "").splitlines()]
        if language.partition("-")[0] != "en":
            for name in names:
                other_names[phrase(name)].add(category)
            continue
        for form in (form for name in names for form in _inflections(phrase(name))):
            (english if language == "en" else regional_english)[form].add(category)
        for term in strings.get("terms", "").split(","):
            related_terms[phrase(term)].add(category)
        if language == "en":
            labels[category] = names[0]
    for category, preset in presets.items():
        key, value = list(preset["tags"].items())[-1]
        if value in ("yes", ANY_VALUE):
            continue
        names_the_kind = key in KEYS_NAMING_A_KIND and len(preset["tags"]) == 1
        if names_the_kind or key in KEYS_NAMING_AN_OFFER:
            for form in _inflections(phrase(value)):
                (english if names_the_kind else related_terms)[form].add(category)
        if names_the_kind and phrase(labels.get(category, "")).startswith(f"{phrase(value)} "):
            labels[category] = phrase(value).title()
    # "Petrol station" is welcome, but one country's "pharmacy" must not widen everybody's.
    english_names = {**regional_english, **english}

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
