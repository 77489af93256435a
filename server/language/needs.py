"""Conditions that a place's tags can meet."""

from collections.abc import Mapping

_YES = ("yes", "only", "designated")
TAGS_MEETING: dict[str, dict[str, tuple[str, ...]]] = {
    "wheelchair": {"wheelchair": _YES},
    "vegan": {"diet:vegan": _YES, "cuisine": ("vegan",)},
    "vegetarian": {"diet:vegetarian": _YES, "diet:vegan": _YES, "cuisine": ("vegetarian", "vegan")},
    "gluten_free": {"diet:gluten_free": _YES},
    "halal": {"diet:halal": _YES, "cuisine": ("halal",)},
    "kosher": {"diet:kosher": _YES, "cuisine": ("kosher",)},
    "wifi": {"internet_access": ("wlan", "wifi", "yes")},
    "outdoor_seating": {"outdoor_seating": _YES},
    "takeaway": {"takeaway": _YES, "amenity": ("fast_food",)},
    "dogs": {"dog": ("yes", "leashed", "unleashed")},
    "free": {"fee": ("no",)},
}
DIETS = ("vegan", "vegetarian", "gluten_free", "halal", "kosher")
ACCESS = ("wheelchair",)
_KEYS = frozenset(key for tags in TAGS_MEETING.values() for key in tags)


def needs_met(tags: Mapping[str, str]) -> set[str]:
    """Only what the tags state. Silence meets no need."""
    return {
        need
        for key in _KEYS.intersection(tags)
        for need, meeting in TAGS_MEETING.items()
        if key in meeting and any(value.strip() in meeting[key] for value in tags[key].split(";"))
    }
