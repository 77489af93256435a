"""Makes records of the rows of GeoNames' dumps of places and of postcodes."""

from msgspec.structs import replace

from geonames import Place, PlaceKind
from server.catalog.records import Address, Record
from server.enrich.categories import kinds_called
from server.enrich.surroundings import completed
from server.geo.location import Location
from server.search import world
from server.sources.geonames.features import KIND_OF_CODE

POSTCODE_METRES = 1_000
DISTRICT_METRES = 10_000
# Alternate names include airport and station codes, such as "BAR" and "SPA".
LONGEST_CODE, SMALLEST_CITY_WITH_INITIALS = 4, 2_000_000
MANY_NAMES, WIDELY_TRANSLATED = 5, 0.2
_TAGS = {6: "feature_class", 7: "feature_code", 10: "admin1_code", 11: "admin2_code", 14: "population", 15: "ele"}
_SMALL_PLACES = {"PPLX": "suburb", "PPLL": "hamlet", "PPLF": "hamlet"}
_COUNTRIES = ("PCL", "PCLI", "PCLD", "PCLF", "PCLS", "PCLIX")
_SMALLEST_TOWN = 5_000


def place_record(cells: list[str], guessed: Address) -> Record:
    geonames_id, name, _, alternates, lat, lon, feature_class, code, country_code = cells[:9]
    population = int(cells[14]) if cells[14].isdecimal() else 0
    names = [
        each for each in alternates.split(",") if population >= SMALLEST_CITY_WITH_INITIALS or not _is_a_code(each)
    ]
    tags = {"feature_code": "", **{key: cells[at] for at, key in _TAGS.items() if cells[at] not in ("", "0", "00")}}
    address = completed(Address(country_code=country_code), guessed)
    if feature_class == "A" or (feature_class == "P" and code not in KIND_OF_CODE):
        kind: PlaceKind = "town" if feature_class == "P" else "country" if code in _COUNTRIES else "region"
        place = Place(int(geonames_id), kind, name, float(lat), float(lon), country_code, None, population)
        return _locality(place, code, names, tags, address)
    is_a_street = feature_class == "R" and code in ("ST", "RD")
    return Record(
        source_id=geonames_id,
        kind="street" if is_a_street else "place",
        name=name,
        other_names=_others(name, names),
        categories=kinds_called(KIND_OF_CODE[code]) if code in KIND_OF_CODE else (),
        tags=tags,
        address=address,
        locations=(Location(float(lon), float(lat)),),
        prominence=WIDELY_TRANSLATED if len(names) >= MANY_NAMES else 0.0,
    )


def _locality(place: Place, code: str, names: list[str], tags: dict[str, str], address: Address) -> Record:
    """It has the built-in gazetteer's name for it too, by which search knows to show only one of the two."""
    built_in = world.gazetteer().get(place.geonames_id)
    if built_in:
        place = place._replace(kind=built_in.kind, population=place.population or built_in.population)
        names = [*names, built_in.name]
    record = world.entry_of(place, _others(place.name, names)).record
    if place.kind == "country":
        return replace(record, tags=tags)
    if place.kind == "town" and (
        small := _SMALL_PLACES.get(code, "village" if place.population < _SMALLEST_TOWN else "")
    ):
        record, tags = replace(record, categories=(f"place/{small}",)), {**tags, "place": small}
    if place.kind == "region" and code != "ADM1":
        location = replace(record.locations[0], precision=DISTRICT_METRES)
        record = replace(record, categories=("place/district",), locations=(location,))
    town = address.town if code == "PPLX" and address.town != place.name else ""
    region = "" if code == "ADM1" else world.address_of(built_in).region if built_in else address.region
    return replace(record, tags=tags, address=replace(address, town=town, region=region))


def postcode_record(cells: list[str]) -> Record:
    """One postcode may serve several places, and has a record for each."""
    country_code, postcode, town, region = cells[:4]
    country = world.gazetteer().country(country_code)
    return Record(
        source_id=f"{country_code}/{postcode}/{town}",
        kind="locality",
        name=postcode,
        categories=("place/postcode",),
        tags={key: value for key, value in (("postal_code", postcode), ("district", cells[5])) if value},
        address=Address(town=town, region=region, country=country.name if country else "", country_code=country_code),
        locations=(Location(float(cells[10]), float(cells[9]), POSTCODE_METRES),),
    )


def _is_a_code(name: str) -> bool:
    return len(name) <= LONGEST_CODE and name.isascii() and name.isupper()


def _others(name: str, names: list[str]) -> tuple[str, ...]:
    return tuple(other for other in dict.fromkeys(names) if other and other != name)
