import http.client
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from server.community.directory import tree
from server.community.messages import HELLO, PATH, Nothing
from server.community.search.protocol import SEARCH
from server.geo.cells import Cell
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER
from tests.support.scripted_peers import Sent

MANY = 16  # more than a web process has threads


@pytest.fixture
def rival(five, scripted):
    """Tells Hobart that it covers Monaco too."""
    peer = scripted()
    for node in five.nodes:
        peer.ask(HELLO, Nothing(), node)
    peer.publish(tree.under(Cell(0, 0, 0)), tree.Coverage((tree.Part("", (Cell.at(TRAVELLER, 10),)),)), five.hobart)
    yield peer
    for node in five.nodes:  # to which the entry may have spread
        peer.publish(tree.under(Cell(0, 0, 0)), None, node)


def latest_search(five):
    five.hobart.finds("Cafe Monaco", TRAVELLER)
    wanted = (five.monaco.id, "search", 200)
    return next(each for each in reversed(five.traffic) if (each.recipient, each.kind, each.status) == wanted)


def test_a_forged_reply_is_left_out(five, rival):
    forged = latest_search(five).reply.replace(b"Cafe Monaco", b"Cafe Forged")
    rival.answers[SEARCH] = lambda question: Sent(forged)

    def is_rejected():
        names, is_partial = five.hobart.search("cafe", TRAVELLER)
        assert "Cafe Forged" not in names
        errors = five.hobart.rows("SELECT error FROM community_peer WHERE id = ?", rival.id)
        return "Cafe Monaco" in names and is_partial and errors == [("The signature is wrong.",)]

    wait_until(is_rejected)


def test_a_captured_request_is_of_no_use(five, scripted):
    thief, captured = scripted(), latest_search(five).request
    assert thief.post(SEARCH, captured, five.monaco).status_code == 409
    assert thief.post(SEARCH, captured, five.vaduz).status_code == 401
    assert thief.post(SEARCH, captured.replace(b'"time":1', b'"time":2'), five.monaco).status_code == 401
    five.hobart.finds("Cafe Monaco", TRAVELLER)


def test_a_peer_that_stalls_many_searches_costs_only_its_own_results(five, rival):
    rival.answers[SEARCH] = None
    rival.stalls.add(SEARCH)
    with ThreadPoolExecutor(MANY) as pool:
        replies = list(pool.map(lambda _: five.hobart.search("cafe", TRAVELLER), range(MANY)))
    assert all(reply.is_partial and "Cafe Hobart" in reply.names for reply in replies)
    five.hobart.finds("Cafe Monaco", TRAVELLER)


def test_users_and_other_nodes_are_served_during_a_flood(five, scripted):
    flooder, statuses, is_over = scripted(), Counter(), threading.Event()
    host, port = five.monaco.server.url.removeprefix("http://").split(":")

    def flood():
        with closing(http.client.HTTPConnection(host, port, timeout=60)) as connection:
            while not is_over.is_set():
                connection.request("POST", PATH + HELLO.name, flooder.signed(HELLO, Nothing(), five.monaco))
                with connection.getresponse() as response:
                    response.read()
                    statuses[response.status] += 1

    with ExitStack() as stack:
        for _ in range(MANY):
            unfinished = stack.enter_context(socket.create_connection((host, port)))
            unfinished.sendall(f"POST {PATH}hello HTTP/1.1\r\nHost: {host}\r\nContent-Length: 500\r\n\r\nx".encode())
        pool = stack.enter_context(ThreadPoolExecutor(MANY))
        stack.callback(is_over.set)
        floods = [pool.submit(flood) for _ in range(MANY)]
        wait_until(lambda: statuses[429], 180)
        five.monaco.finds("Cafe Monaco", TRAVELLER)
        five.hobart.finds("Cafe Monaco", TRAVELLER)
        assert not any(each.done() for each in floods)
    assert statuses.keys() == {200, 429}
