"""What an operator can say about a site."""

import shlex

from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import addresses
from server.sources.extraction.placeless import check_placeless
from server.sources.options import Options, count_in
from server.sources.site.scope import Scope

USUAL_PAGES, MOST_PAGES = 200_000, 1_000_000


def check_site_choices(address: str, options: Options) -> None:
    if not addresses.is_web(address):
        raise Refusal("A site starts from a web address.")
    Scope(address, options)
    page_limit(options)
    check_placeless(options)
    if options.on_demand not in ("", "on", "off"):
        raise Refusal("--on-demand takes on or off.")


def check_stays_closed(source: Source) -> None:
    """Of a source that is about to be changed. What was read signed in is not for everyone."""
    stored = Source.objects.filter(pk=source.pk, type="site").first()
    if stored is None or not stored.credentials:
        return
    is_the_same_site = source.type == "site" and addresses.is_same_host(source.address, stored.address)
    if Viewer.ANONYMOUS.sees(source.visibility) or not is_the_same_site:
        raise Refusal(
            f'"{source.name}" signs in, so it can be neither public nor moved to another host.'
            f" `hereabouts site sign-out {shlex.quote(source.name)}` ends that."
        )


def page_limit(options: Options) -> int:
    return count_in(options.pages, MOST_PAGES, "pages") if options.pages else USUAL_PAGES
