"""What an operator can say about a feed or a spider."""

from functools import lru_cache
from typing import NamedTuple, get_args

from server.accounts.viewers import Viewer
from server.catalog.records import FeedType
from server.common.errors import Refusal
from server.enrich.locating import geoparse, locate, locate_area
from server.enrich.surroundings import guessed_address
from server.enrich.towns import country_called, towns_called
from server.geo.location import Location
from server.outbound.policy import checked_url
from server.search.coordinates import position_in
from server.sources.options import Options, count_in, interval_in
from server.sources.vicinity import country_code_of

USUALLY_KEPT_SECONDS = 30 * 86_400
USUAL_BUDGET, LARGEST_BUDGET = 50, 10_000


class Home(NamedTuple):
    country_code: str = ""
    spot: tuple[Location, ...] = ()  # where the feed itself is
    area: tuple[Location, ...] = ()  # what it covers
    is_a_country: bool = False

    @property
    def centre(self) -> Location | None:
        return self.spot[0] if self.spot and not self.is_a_country else None


def check_choices(options: Options) -> None:
    if options.home:
        home_of(options)
    seconds_kept(options)
    budget_of(options)
    if options.feed_type not in ("", *get_args(FeedType)):
        raise Refusal(f"--feed-type takes one of {', '.join(get_args(FeedType))}.")
    if options.area_codes and not all(options.area_codes.partition("=")):
        raise Refusal("--area-codes takes a scheme and a column, as in EMMA_ID=code.")
    if bool(options.search_service) != bool(options.search_words):
        raise Refusal("--search-service and --search-words go together.")
    if options.search_service:
        checked_url(options.search_service, trusted=options.search_service)


def seconds_kept(options: Options) -> int:
    if options.keep in ("", "0"):
        return 0 if options.keep else USUALLY_KEPT_SECONDS
    try:
        return interval_in(options.keep)
    except Refusal:
        raise Refusal("--keep takes a time such as 12h or 7d, up to a year, or 0.") from None


def budget_of(options: Options) -> int:
    return count_in(options.budget, LARGEST_BUDGET, "budget") if options.budget else USUAL_BUDGET


def home_of(options: Options) -> Home:
    code = country_code_of(options)
    return _home_called(options.home, code) if options.home else Home(code)


@lru_cache(maxsize=64)
def _home_called(name: str, country_code: str) -> Home:
    spot: tuple[Location, ...]
    if point := position_in(name):
        spot = (Location(*point),)
        return Home(country_code or guessed_address(point).country_code, spot, spot)
    if not country_code and (country := country_called(name)):
        area = locate(f"News from {country.name}", home=country.country_code)
        return Home(country.country_code, area, area, is_a_country=True)
    found = geoparse(f"It happened in {name}.", country_code or None, "en", Viewer.ANONYMOUS)
    if found.parse.focus:
        referent = found.parse.focus[0][0]
        spot, country_code = found.locations_of(referent), referent.country_code
    elif towns := [town for town in towns_called(name) if country_code in ("", town.country_code)]:
        spot, country_code = (Location(towns[0].lon, towns[0].lat),), towns[0].country_code
    else:
        raise Refusal(f'No town, region or country is called "{name}". --home also takes LAT,LON.')
    is_a_town = spot[0].wkb is None
    return Home(country_code, spot, (is_a_town and locate_area(name, country_code, spot[0])) or spot)
