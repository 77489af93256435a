"""Meeting peers, their health, and what the operator sees and decides."""

import json
import os

import pytest
from django.core.management import call_command
from django.test import override_settings

from server.common.errors import Refusal
from server.community import calling, identity, membership, peers, running, upkeep
from server.community.directory import reading
from server.community.directory.finding import Lookup
from server.community.directory.holding import FIND, Find, Found
from server.community.messages import HELLO, Nothing, Sender
from server.community.models import Peer
from server.community.signing import Key
from server.geo.cells import ROOT
from tests.community.conftest import health_noted
from tests.sources.test_admin import Browser
from tests.support.installation import wait_until
from tests.support.scripted_peers import Sent

ANY = Find("0" * 40)
PAGE = "/admin/community/peer/"


def checked(other):
    running.start(upkeep.check(Peer.objects.get(pk=other.id))).result()
    health_noted()
    return Peer.objects.get(pk=other.id)


def look_up():
    return {found.id for found in running.start(Lookup(ANY.key, with_entries=True).run()).result()}


@pytest.fixture
def command(capsys):
    def run(*arguments):
        call_command("community", *arguments)
        return capsys.readouterr().out

    return run


def test_a_callers_address_is_passed_on_only_once_its_key_has_answered_there(community, scripted):
    honest, liar, victim, asker = (scripted() for _ in range(4))
    liar.sender = victim.sender
    for caller in (honest, liar):
        caller.ask(HELLO, Nothing())
    assert asker.ask(FIND, ANY).nearest == {}
    assert checked(honest).is_up
    assert not checked(liar).address
    assert asker.ask(FIND, ANY).nearest == {honest.id: honest.url}


def test_a_go_between_cannot_pose_as_a_nodes_address(peer, scripted):
    teller, relay, real = peer(), scripted(), scripted()
    relay.reply_to = real.reply_to
    teller.answers[FIND] = lambda request: Found({real.id: relay.url})
    assert look_up() == {teller.id}
    teller.answers[FIND] = lambda request: Found({real.id: real.url})
    assert look_up() == {teller.id, real.id}


def test_a_node_that_listens_on_every_address_is_met_on_loopback(peer, scripted):
    teller, other = peer(), scripted()
    other.sender = Sender(other.url.replace("127.0.0.1", "node.invalid"))
    teller.answers[FIND] = lambda request: Found({other.id: other.url})
    assert look_up() == {teller.id, other.id}


def test_a_public_node_is_not_steered_to_a_private_address(peer, scripted):
    teller, target = peer(), scripted()
    identity.change(zones=[])
    teller.answers[FIND] = lambda request: Found({target.id: target.url.replace("127.0.0.1", "localhost")})
    assert look_up() == {teller.id}
    target.ask(HELLO, Nothing())
    assert "neither public" in checked(target).error
    with pytest.raises(calling.Failed):  # as when a public node's name comes to lead here
        calling.ask(Peer(id=target.id, address=target.url, zone=""), HELLO, Nothing(), 60)
    assert not target.heard


def test_a_node_at_home_is_not_steered_there_by_a_public_caller(community, scripted):
    target = scripted()
    assert target.post(HELLO, target.signed(HELLO, Nothing()), ip="9.9.9.9").status_code == 200
    assert not checked(target).address
    assert not target.heard


def test_a_node_moves_and_an_address_changes_hands(peer, scripted, clock):
    first, second = peer(), peer()
    second.key, second.id = first.key, first.id
    clock(2)
    second.ask(HELLO, Nothing())
    checked(first)
    assert list(Peer.objects.exclude(address="").values_list("id", "address")) == [(first.id, second.url)]


def test_a_peer_that_failed_is_tried_again(peer, clock):
    other = peer()
    other.answers[HELLO] = lambda request: Sent(status=502)
    assert checked(other).error == "It answered with status 502."
    other.answers[HELLO] = lambda request: Nothing()
    clock(2)
    upkeep.check_due_peers()
    wait_until(lambda: Peer.objects.get().is_up)


def test_many_keys_neither_fill_the_table_nor_push_out_a_working_peer(peer, scripted, monkeypatch):
    monkeypatch.setattr(peers, "MOST_PER_NETWORK", 3)
    working, flooder = peer(), scripted()
    Peer.objects.update(rule="")
    for _ in range(6):
        flooder.key = Key(os.urandom(32))
        flooder.ask(HELLO, Nothing())
    assert Peer.objects.count() == 3
    assert Peer.objects.get(pk=working.id).is_up


def test_only_the_long_gone_without_a_rule_are_forgotten(peer):
    gone, allowed, there = peer(), peer(), peer()
    Peer.objects.exclude(pk=allowed.id).update(rule="")
    Peer.objects.filter(pk__in=[gone.id, allowed.id]).update(failures=peers.FORGOTTEN_AFTER_FAILURES)
    peers.forget_the_long_gone()
    assert {each.id for each in Peer.objects.all()} == {allowed.id, there.id}


def test_a_block_holds_at_once_in_both_directions(peer, command):
    other, bystander = peer(), peer()
    other.cover([ROOT])
    assert reading.covering([ROOT])
    command("block", other.url)
    other.heard.clear()
    assert other.post(HELLO, other.signed(HELLO, Nothing())).status_code == 403
    with pytest.raises(calling.Failed, match="does not allow"):
        calling.ask(other.row, HELLO, Nothing(), 60)
    with pytest.raises(Refusal, match="blocked"):
        membership.join(other.url)
    bystander.answers[FIND] = lambda request: Found({other.id: other.url})
    assert look_up() == {bystander.id}
    assert (reading.covering([ROOT]), bystander.ask(FIND, ANY).nearest, other.heard) == ([], {}, [])
    command("reset", other.id[:8])
    assert other.ask(HELLO, Nothing()) == calling.ask(other.row, HELLO, Nothing(), 60)


def test_only_allowed_nodes_are_dealt_with_if_the_operator_says_so(peer, scripted, command):
    joined, stranger = peer(), scripted()
    command("only-allowed", "on")
    joined.ask(HELLO, Nothing())
    assert stranger.post(HELLO, stranger.signed(HELLO, Nothing())).status_code == 403
    states = {each["id"]: each["state"] for each in json.loads(command("--json"))["peers"]}
    assert states == {joined.id: "up", stranger.id: "not allowed"}
    command("allow", stranger.id)
    stranger.ask(HELLO, Nothing())
    assert checked(stranger).is_up


def test_the_command_says_what_is_wrong(community, scripted, receiver, command):
    (gone := scripted()).close()
    receiver.answers["/community/v1/hello"] = [404]
    for arguments, why in (
        (("join", "node.invalid"), "starts with https://"),
        (("join", gone.url), "could not be reached"),
        (("join", f"{receiver.url}/#search"), "its community is off"),
        (("block", "nobody"), "No node is known"),
        (("name", "two\nlines"), "one line"),
    ):
        with pytest.raises(Refusal, match=why):
            command(*arguments)
    with override_settings(COMMUNITY=False), pytest.raises(Refusal, match="HEREABOUTS_COMMUNITY=on"):
        command("join", receiver.url)


def test_a_name_stays_text_in_the_terminal_and_the_admin(peer, person, command):
    other = peer("<b>[red]Club[/red]")
    assert "<b>[red]Club[/red]" in command()
    operator = Browser("operator", admin=True)
    assert "&lt;b&gt;[red]Club" in operator.read(PAGE)
    assert "Club" not in Browser("member").read(PAGE)
    assert "Nodes blocked: 1." in operator.send(PAGE, action="block", _selected_action=other.id, index=0)
    assert other.post(HELLO, other.signed(HELLO, Nothing())).status_code == 403
