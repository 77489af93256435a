import pytest

from server.outbound.policy import NotPublic
from server.outbound.zones import LOOPBACK, NOWHERE, PUBLIC, check, may_name, network_of, zone_of

HOME, OFFICE = "192.168.0.0/16", "10.0.0.0/8"


@pytest.mark.parametrize(
    ("ip", "zone"),
    [
        *(("9.9.9.9", PUBLIC), ("127.0.0.2", LOOPBACK), ("::1", LOOPBACK), ("::ffff:127.0.0.1", LOOPBACK)),
        *(("192.168.1.5", HOME), ("::ffff:10.0.0.1", OFFICE), ("fd00::1", "fc00::/7"), ("169.254.1.1", NOWHERE)),
        *(("0.0.0.0", NOWHERE), ("224.0.0.1", NOWHERE), ("64:ff9b::a00:1", NOWHERE), ("", NOWHERE)),
    ],
)
def test_zones(ip, zone):
    assert zone_of(ip) == zone


@pytest.mark.parametrize(
    ("teller", "zone", "own", "allowed"),
    [
        (PUBLIC, PUBLIC, [], True),
        (LOOPBACK, LOOPBACK, [LOOPBACK], True),
        (LOOPBACK, LOOPBACK, [HOME], True),
        (LOOPBACK, HOME, [HOME], True),
        (HOME, HOME, [LOOPBACK, HOME], True),
        (PUBLIC, LOOPBACK, [LOOPBACK], False),  # a node at home that has joined a public community
        (LOOPBACK, LOOPBACK, [], False),  # a public node behind a proxy that hides who calls
        (HOME, HOME, [], False),
        (HOME, LOOPBACK, [LOOPBACK, HOME], False),
        (HOME, OFFICE, [HOME, OFFICE], False),
        (LOOPBACK, OFFICE, [LOOPBACK], False),
    ],
)
def test_a_private_address_needs_the_operators_network_and_a_teller_inside_it(teller, zone, own, allowed):
    assert may_name(teller, zone, own) == allowed


def test_a_socket_stays_in_its_zone():
    check("192.168.1.5", HOME)
    for ip, zone in (("127.0.0.1", HOME), ("192.168.1.5", PUBLIC), ("169.254.1.1", NOWHERE)):
        with pytest.raises(NotPublic):
            check(ip, zone)


def test_a_range_of_ipv6_addresses_is_one_network():
    assert network_of("2001:db8:0:1::1") == network_of("2001:db8:0:2::2") != network_of("2001:db8:1::1")
    assert network_of("::ffff:9.9.9.9") == network_of("9.9.9.9") != network_of("9.9.9.10")
