"""A gazetteer of the world's towns, regions and countries, and a geoparser that finds them in text."""

from geonames.focus import Focus
from geonames.gazetteer import Gazetteer, Whereabouts
from geonames.geoparser import MAX_CHARACTERS, Geoparser, Parse, TextTooLong
from geonames.lexicon import Lexicon, Usage
from geonames.places import Place, PlaceKind, name_key
from geonames.referents import Home, Mention, Referent, ReferentKind

__all__ = [
    "MAX_CHARACTERS", "Focus", "Gazetteer", "Geoparser", "Home", "Lexicon", "Mention", "Parse", "Place", "PlaceKind",
    "Referent", "ReferentKind", "TextTooLong", "Usage", "Whereabouts", "name_key",
]  # fmt: skip
