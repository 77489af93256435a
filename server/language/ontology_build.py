"""Compiles the ontology from the `@openstreetmap/id-tagging-schema` package. Runs when the package is built."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from server.language.ontology import ANY_VALUE, BUNDLED, PHRASES, WIDESPREAD, Bond, Ontology, Rule
from server.language.tokens import phrase

Presets = dict[str, dict[str, Any]]
Phrase = tuple[str, str, Bond, str]  # the phrase, a category, their bond and the language

OFFERS = Path(__file__).parent / "offers.txt"
SCHEMA = """
CREATE TABLE phrases (
    phrase TEXT, category TEXT, bond INTEGER, language TEXT, PRIMARY KEY (phrase, category, bond, language)
) WITHOUT ROWID;
CREATE TABLE common_names (phrase TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE descriptions (phrase TEXT, category TEXT, bond INTEGER);
CREATE INDEX by_phrase ON descriptions (phrase);
CREATE INDEX by_category ON descriptions (category);
"""
# Presets that describe an editor's objects or a state of decay, not kinds of place.
IGNORED_FAMILIES = {
    *("@templates", "addr", "address", "area", "building_part", "building_point", "demolished", "disused"),
    *("internet_access", "line", "network", "noexit", "point", "relation", "type"),
}
# Only somewhere to go can answer a need. The other kinds are found by their English names alone.
DESTINATIONS = (
    *("amenity/", "shop/", "leisure/", "tourism/", "craft/", "healthcare/", "office/", "historic/", "education/"),
    *("cuisine/", "public_transport/station", "public_transport/platform", "railway/station", "railway/halt"),
    *("railway/subway_entrance", "highway/bus_stop", "aeroway/aerodrome", "emergency/defibrillator"),
    *("natural/beach", "natural/peak", "natural/water", "natural/cave", "waterway/river", "waterway/waterfall"),
    *("man_made/lighthouse", "landuse/cemetery", "aerialway/"),
)
# With these keys the tag's value is the kind's plain name: "pharmacy", where the preset says "Pharmacy Counter".
KEYS_NAMING_A_KIND = {"amenity", "education", "leisure", "tourism"}
# With these it names what is on offer, which other kinds may offer too: "coffee", "tennis".
KEYS_NAMING_AN_OFFER = {"craft", "healthcare", "historic", "shop", "sport"}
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
    "public_transport/station": [{"railway": "station"}, {"amenity": "bus_station"}],
    "public_transport/station_subway": [{"railway": "station", "station": "subway"}],
}
# What a thing is used for says more than what it is built as, stands on or cooks.
FAMILY_WEIGHTS = {"building": 0.4, "landuse": 0.5, "barrier": 0.3, "cuisine": 0.1}
EQUIVALENT_WEIGHT = 0.9
RENAMED_WEIGHT = 0.9
_EDITORS_WORDS = re.compile(r" (Feature|\(Unspecified.*\))$")
_TRANSLATORS_ASIDE = re.compile(r" ?[(（].*[)）]$")  # "Bushaltestelle (Wartebereich)"


def build_ontology(package: Path) -> None:
    presets: Presets = {
        category: preset
        for category, preset in _read(package / "dist/presets.json").items()
        if category.partition("/")[0] not in IGNORED_FAMILIES
    }
    cuisines = _translation(package, "en")["fields"]["cuisine"]["options"]
    presets |= {f"cuisine/{value}": {"tags": {"cuisine": value}} for value in cuisines}
    labels = {
        category: _label(strings["name"], presets[category]) for category, strings in _strings(package, "en", presets)
    }
    offers = list(_offers())
    stand_ins = {category: others.split() for categories, others in _lines(" > ") for category in categories}
    if unknown := {category for _, category, _, _ in offers}.union(stand_ins, *stand_ins.values()) - presets.keys():
        raise ValueError(f"offers.txt names categories that do not exist: {sorted(unknown)}")
    common = frozenset(category for _, category, _, _ in offers)

    english = {
        *(row for row in offers if row[3] == "en"),
        *_from_schema(package, "en", presets),
        *_from_tag_values(presets),
    }
    phrases: set[Any] = {(form, *rest) for text, *rest in english for form in _inflections(text)}
    phrases.update(offers)
    # "Petrol station" is welcome, but one country's "pharmacy" must not widen everybody's.
    taken = {text for text, _, bond, _ in phrases if bond == Bond.NAME}
    for language in _read(package / "dist/translations/index.json"):
        for text, category, bond, code in _from_schema(package, language, presets):
            if code != "en":
                phrases.add((text, category, bond, code))
            elif language != "en" and text not in taken:
                phrases.update((form, category, bond, code) for form in _inflections(text) - taken)
    phrases |= _for_twins(phrases, labels)

    with PHRASES.rebuilt(SCHEMA) as database:
        database.executemany("INSERT INTO phrases VALUES (?, ?, ?, ?)", sorted(row for row in phrases if row[0]))
        names = {
            text for text, kind, bond, code in phrases if bond == Bond.NAME and kind in common and code in WIDESPREAD
        }
        database.executemany("INSERT INTO common_names VALUES (?)", zip(sorted(names)))
        described = sorted(
            (text, category, bond)
            for text, category, bond, _ in english
            if text and category.startswith(DESTINATIONS) and (bond != Bond.TERM or category in common)
        )
        database.executemany("INSERT INTO descriptions VALUES (?, ?, ?)", described)
    rules = list(_rules(presets, _read(package / "dist/deprecated.json")))
    BUNDLED.write_bytes(msgspec.json.encode(Ontology(rules, labels, common, stand_ins), order="deterministic"))
    shutil.copy(package / "LICENSE.md", BUNDLED.with_name("ontology-LICENSE.md"))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _translation(package: Path, language: str) -> Any:
    return _read(package / f"dist/translations/{language}.min.json")[language].get("presets", {})


def _strings(package: Path, language: str, presets: Presets) -> Iterator[tuple[str, dict[str, str]]]:
    translation = _translation(package, language)
    for category, preset in presets.items():
        # A preset may borrow another's name, written as "{its/id}".
        if found := translation.get("presets", {}).get(preset.get("name", category).strip("{}")):
            yield category, found
    for value, name in translation.get("fields", {}).get("cuisine", {}).get("options", {}).items():
        if f"cuisine/{value}" in presets:
            yield f"cuisine/{value}", {"name": name if isinstance(name, str) else name.get("title", "")}


def _label(name: str, preset: dict[str, Any]) -> str:
    label, (key, value) = _EDITORS_WORDS.sub("", name.partition(" / ")[0]), list(preset["tags"].items())[-1]
    is_longer = key in KEYS_NAMING_A_KIND and len(preset["tags"]) == 1 and phrase(label).startswith(f"{phrase(value)} ")
    return phrase(value).title() if is_longer else label.replace("Stopping Location", "Stop")


def _from_schema(package: Path, language: str, presets: Presets) -> Iterator[Phrase]:
    code = re.split("[-@]", language)[0]
    for category, strings in _strings(package, language, presets):
        is_destination = category.startswith(DESTINATIONS) or category == "shop"
        if is_destination or code == "en":
            bond = Bond.CUISINE if category.startswith("cuisine/") else Bond.NAME
            title = strings.get("name", "")
            title = title if code == "en" else _TRANSLATORS_ASIDE.sub("", title)
            for name in (*re.split(" ?/ ?", title), *strings.get("aliases", "").splitlines()):
                yield phrase(name), category, bond, code
                if cuisine := presets[category]["tags"].get("cuisine"):  # a pizzeria's kind is whoever makes pizza
                    yield phrase(name), f"cuisine/{cuisine}", Bond.CUISINE, code
        if is_destination:
            for term in re.split("[,，、]", strings.get("terms", "")):
                yield phrase(term), category, Bond.TERM, code


def _from_tag_values(presets: Presets) -> Iterator[Phrase]:
    for category, preset in presets.items():
        key, value = list(preset["tags"].items())[-1]
        if value in ("yes", ANY_VALUE):
            continue
        if key in KEYS_NAMING_A_KIND and len(preset["tags"]) == 1:
            yield phrase(value), category, Bond.NAME, "en"
        elif key in KEYS_NAMING_AN_OFFER:
            yield phrase(value), category, Bond.OFFER, "en"
            if key == "shop":
                yield from ((f"{phrase(value)} {word}", category, Bond.NAME, "en") for word in ("shop", "store"))


def _lines(separator: str) -> Iterator[tuple[list[str], str]]:
    for line in OFFERS.read_text("utf-8").splitlines():
        categories, found, rest = line.partition("#")[0].partition(separator)
        if found:
            yield categories.split(), rest


def _offers() -> Iterator[Phrase]:
    for categories, listed in _lines(": "):
        for category in categories:
            for entry in listed.split(", "):
                text, _, language = entry.partition("@")
                yield phrase(text), category, Bond.NAME if entry.startswith("=") else Bond.OFFER, language or "en"


def _for_twins(phrases: set[Any], labels: dict[str, str]) -> set[Any]:
    """An old and a new way to tag one thing have the same English name, but often only one is translated."""
    twins = defaultdict(list)
    for category, label in labels.items():
        if category.startswith(DESTINATIONS) and not category.startswith("cuisine/"):
            twins[label].append(category)
    return {
        (text, twin, *rest) for text, category, *rest in phrases for twin in twins.get(labels.get(category, ""), ())
    }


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
            yield Rule(category, equivalent, min(EQUIVALENT_WEIGHT, weight) * len(equivalent))
        for deprecation in deprecations:
            old, new = deprecation["old"], deprecation.get("replace")
            if new and tags.items() <= new.items() and ANY_VALUE not in (*old.values(), *tags.values()):
                yield Rule(category, old, weight * RENAMED_WEIGHT)
