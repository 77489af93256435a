"""Private networks by name, for the other nodes that live in one. The public internet is the zone ""."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from server.outbound.policy import NotPublic, is_public

PUBLIC, LOOPBACK = "", "loopback"
NOWHERE = "nowhere"  # link-local, multicast and reserved addresses, where no node lives
_LANS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")


def zone_of(ip: str) -> str:
    with suppress(ValueError):
        address = _parsed(ip)
        if address.is_loopback:
            return LOOPBACK
        if is_public(ip):
            return PUBLIC
        return next((lan for lan in _LANS if address in ipaddress.ip_network(lan)), NOWHERE)
    return NOWHERE


def network_of(ip: str, prefix: int = 56) -> str:
    """What one party has without effort: an IPv4 address, or a range of IPv6 ones."""
    with suppress(ValueError):
        address = _parsed(ip)
        return str(address if address.version == 4 else ipaddress.ip_network((address, prefix), strict=False))
    return NOWHERE


def may_name(teller: str, zone: str, own_zones: Collection[str]) -> bool:
    """Whether a node in the zone `teller` may send this one to `zone`. The operator chose the `own_zones`."""
    if zone == PUBLIC:
        return True
    if teller == LOOPBACK and zone == LOOPBACK:
        return bool(own_zones)
    return zone in own_zones and teller in (zone, LOOPBACK)


async def ip_of(url: str) -> str:
    """Empty if the name does not resolve."""
    with suppress(OSError, ValueError):
        found = await asyncio.get_running_loop().getaddrinfo(urlsplit(url).hostname, None, type=socket.SOCK_STREAM)
        return str(found[0][4][0])
    return ""


def check(ip: str, zone: str) -> None:
    if zone_of(ip) not in {PUBLIC, zone} - {NOWHERE}:
        raise NotPublic


def _parsed(ip: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    address = ipaddress.ip_address(ip)
    return getattr(address, "ipv4_mapped", None) or address
