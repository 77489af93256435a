"""An address that a user supplied must be public, unless the operator has listed its host."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from django.conf import settings

from server.common.errors import Refusal

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_IPV6_UNICAST = ipaddress.ip_network("2000::/3")


class NotPublic(Refusal):
    def __init__(self) -> None:
        super().__init__("That address is not public. The operator can allow it with HEREABOUTS_PRIVATE_HOSTS.")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and that is where the packets end up.
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if carried := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(carried))
        return address in _IPV6_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


def is_listed(url: SplitResult) -> bool:
    """The operator lists a host, a host with its port, or a network such as 192.168.1.0/24."""
    host = url.hostname or ""
    for entry in settings.PRIVATE_HOSTS:
        if entry in (host, url.netloc.lower()):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return False


def is_allowed_anyway(url: SplitResult, trusted: str) -> bool:
    """`trusted` is an address that the operator gave for one source. Its host and port may be private."""
    return is_listed(url) or url.netloc.lower() == urlsplit(trusted).netloc.lower()


def leads_to_private_host(url: str) -> bool:
    """A name that does not resolve is not known to be public."""
    try:
        return not all(is_public(str(found[4][0])) for found in socket.getaddrinfo(urlsplit(url).hostname, None))
    except (OSError, ValueError):
        return True


def checked_url(text: str, trusted: str = "") -> SplitResult:
    """Refuses what can be seen from the address alone. Where a name leads is checked when connecting."""
    try:
        url = urlsplit(text)
        well_formed = url.scheme in ("http", "https") and url.hostname and url.port != 0 and text.isprintable()
    except ValueError:
        well_formed = False
    if not well_formed or " " in text or "\\" in text:
        raise Refusal("Give a web address that starts with https:// or http://.")
    if url.username is not None:
        raise Refusal("The address must not hold a user name or password.")
    if not is_allowed_anyway(url, trusted):
        with suppress(ValueError):
            if url.hostname == "localhost" or not is_public(url.hostname or ""):
                raise NotPublic
    return url
