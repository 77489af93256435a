"""Families of kinds of place. Sources disagree on whether a place is a café or a bakery, but not a café or a bank."""

from collections.abc import Iterable
from functools import lru_cache

from server.language.ontology import WIDESPREAD, named

# A category belongs to every family that lists it, or something that it is a kind of.
_FAMILIES = {
    "food": """amenity/cafe amenity/restaurant amenity/fast_food amenity/bar amenity/pub amenity/biergarten
        amenity/food_court amenity/ice_cream amenity/nightclub amenity/hookah_lounge amenity/internet_cafe cuisine
        shop/bakery shop/pastry shop/confectionery shop/deli shop/coffee shop/tea craft/brewery craft/caterer""",
    "lodging": """tourism/hotel tourism/hostel tourism/motel tourism/guest_house tourism/apartment tourism/chalet
        tourism/alpine_hut tourism/camp_site tourism/caravan_site leisure/resort""",
    "trade": "shop craft amenity/marketplace amenity/fuel amenity/car_wash amenity/car_rental",
    "pharmacy": "amenity/pharmacy healthcare/pharmacy shop/chemist shop/medical_supply",
    "health": "amenity/clinic amenity/doctors amenity/dentist amenity/hospital healthcare shop/optician",
    "care": "amenity/social_facility amenity/nursing_home amenity/social_centre amenity/community_centre",
    "education": """amenity/school amenity/college amenity/university amenity/kindergarten amenity/childcare
        amenity/language_school amenity/music_school amenity/prep_school amenity/research_institute education""",
    "culture": """tourism/museum tourism/gallery amenity/arts_centre amenity/theatre amenity/cinema amenity/events_venue
        amenity/conference_centre amenity/exhibition_centre amenity/community_centre amenity/nightclub shop/art""",
    "sport": """leisure/fitness_centre leisure/sports_centre leisure/sports_hall leisure/stadium leisure/swimming_pool
        leisure/ice_rink leisure/dance amenity/dojo amenity/public_bath""",
    "money": "amenity/bank amenity/bureau_de_change amenity/money_transfer office/financial office/insurance",
    "office": "office amenity/townhall amenity/courthouse amenity/embassy amenity/coworking_space amenity/studio craft",
    "green": "leisure/park leisure/garden leisure/nature_reserve",
    "stop": """public_transport railway highway/bus_stop amenity/bus_station amenity/ferry_terminal
        aerialway/station""",
    "monument": "tourism/artwork historic/memorial historic/monument amenity/fountain",
}
_MEMBERS = {family: frozenset(text.split()) for family, text in _FAMILIES.items()}
# These say nothing about what a place is for.
_VAGUE_GROUPS = frozenset({"building", "landuse", "man_made", "historic"})
_VAGUE_KINDS = frozenset({"tourism/attraction", "amenity", "tourism", "leisure"})
# Words for these are put before or after a name, or left out. Those for "sand" or "tower" are part of it.
_NAMED_BY_KIND = ("amenity/", "shop/", "tourism/", "leisure/", "cuisine/", "healthcare/", "public_transport/")

# Usually called after whatever is next to them.
BORROWING_NAMES = frozenset(
    {"stop", "amenity/parking", "amenity/bicycle_rental", "amenity/charging_station", "amenity/taxi", "amenity/atm"}
)
# So close together that two of them side by side are likely to be two.
IN_CROWDS = frozenset(
    {"amenity/bench", "amenity/waste_basket", "amenity/parking_space", "amenity/bicycle_parking", "natural/tree"}
    | {"amenity/vending_machine", "leisure/picnic_table", "leisure/pitch", "highway/street_lamp"}
)


def families_of(categories: Iterable[str]) -> frozenset[str]:
    return frozenset[str]().union(*map(_families_of, categories))


@lru_cache(maxsize=4_096)
def _families_of(category: str) -> frozenset[str]:
    """A kind that is in no family is one of its own."""
    parts = category.split("/")
    kind = "/".join(parts[:2])
    found = frozenset(family for family, members in _MEMBERS.items() if kind in members or parts[0] in members)
    return found or frozenset(() if kind in _VAGUE_KINDS or parts[0] in _VAGUE_GROUPS else (kind,))


@lru_cache(maxsize=20_000)
def families_named(word: str) -> frozenset[str]:
    """Those that a word of a name may stand for, as "Ravintola" does."""
    kinds = named(word, WIDESPREAD) if len(word) > 2 else ()
    return families_of(kind for kind in kinds if kind.startswith(_NAMED_BY_KIND))
