from server.community.directory import publishing, reading
from server.community.directory.holding import STORE
from server.geo.box import Box
from server.geo.cells import Cell
from tests.support.nodes import TOWNS

MONACO, HELSINKI = (Cell.at(TOWNS[town], 10) for town in ("monaco", "helsinki"))


def covers(area):
    return {(cover.peer.id, cover.of) for cover in reading.covering(area)}


def test_several_nodes_cover_one_cell(peer):
    council, club, mirror = peer(), peer(), peer()
    council.cover([MONACO])
    club.cover([MONACO, HELSINKI])
    mirror.cover(mirrors={council.id: [MONACO]})
    assert covers(Box.around(TOWNS["monaco"], 1_000)) == {(council.id, ""), (club.id, ""), (mirror.id, council.id)}
    assert covers([HELSINKI]) == {(club.id, "")}


def test_own_cells_are_sent_once(peer):
    holder = peer()
    publishing.insert([MONACO])
    for _ in range(2):
        publishing.send_due()
        assert len(holder.requests(STORE)) == 5
