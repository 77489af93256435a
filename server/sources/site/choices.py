"""What an operator can say about a site."""

from server.common.errors import Refusal
from server.sources import addresses
from server.sources.options import Options
from server.sources.site.scope import Scope

USUAL_PAGES, MOST_PAGES = 200_000, 1_000_000


def check_site_choices(address: str, options: Options) -> None:
    if not addresses.is_web(address):
        raise Refusal("A site starts from a web address.")
    Scope(address, options)
    page_limit(options)
    if options.on_demand not in ("", "on", "off"):
        raise Refusal("--on-demand takes on or off.")


def page_limit(options: Options) -> int:
    text = options.pages or str(USUAL_PAGES)
    if not (text.isdecimal() and 0 < int(text[:9]) <= MOST_PAGES):
        raise Refusal(f"--pages takes a number from 1 to {MOST_PAGES}.")
    return int(text)
