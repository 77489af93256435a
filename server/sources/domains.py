"""Which part of a host's name is its owner's, by the Public Suffix List."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


@cache
def splitter() -> "TLDExtract":
    """With the list that comes in the package. By default it would download one, and keep it in the home folder."""
    from tldextract import TLDExtract  # which a web process seldom needs

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def own_labels(host: str) -> list[str]:
    """Those before its public suffix. An ending that is not listed, such as .lan, counts as one."""
    return host.rstrip(".").split(".")[: -len(splitter()(host).suffix.split("."))]


def registered_domain(host: str) -> str:
    """As bom.gov.au is of www.bom.gov.au. An IP address, or a name without labels of its own, stays whole."""
    if host[-1:].isdigit() or ":" in host:
        return host
    subdomains = len(own_labels(host)[:-1])
    return ".".join(host.rstrip(".").split(".")[subdomains:])
