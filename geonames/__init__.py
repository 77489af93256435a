"""A gazetteer of the world's towns, regions and countries."""

from geonames.gazetteer import Gazetteer, Whereabouts
from geonames.places import Place, PlaceKind, name_key

__all__ = ["Gazetteer", "Place", "PlaceKind", "Whereabouts", "name_key"]
