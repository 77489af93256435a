"""The pages that are kept, but whose addresses the operator does not want as places."""

from server.common.errors import Refusal
from server.sources.options import Options
from server.sources.site.scope import Scope
from server.sources.site.urls import address_of


def check_placeless(options: Options) -> None:
    for each in options.no_places.split():
        if not each.startswith(("/", "*")):
            raise Refusal(f'--no-places takes paths that start with / or *, as in "/news/ *.pdf", not "{each}".')


def is_placeless(url: str, options: Options) -> bool:
    """The patterns are read as those of --exclude are."""
    return bool(options.no_places) and Scope(url, Options(exclude=options.no_places)).excludes(address_of(url).key)
