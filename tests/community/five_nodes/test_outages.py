from server.community.directory.exploring import ROOT_KEY
from server.geo.box import Point
from tests.support.installation import wait_until
from tests.support.nodes import TRAVELLER

DAKAR = Point(-17.44, 14.69)


def test_the_others_go_on_and_come_back_without_the_first_node(five):
    with five.without(five.helsinki):
        five.hobart.stop()
        five.hobart.start()
        five.hobart.finds("Cafe Monaco", TRAVELLER)
        five.monaco.finds("Cafe Hobart", five.hobart.place)
        five.hobart.search("cafe", five.helsinki.place)
        wait_until(lambda: five.helsinki.id not in five.hobart.peers_up())
        states = {peer["id"]: peer["state"] for peer in five.hobart.status()["peers"]}
        assert states[five.helsinki.id] == "down"
    five.hobart.finds("Cafe Helsinki", five.helsinki.place)


def test_a_partition_heals_and_what_was_shared_meanwhile_is_found_until_it_is_taken_back(five):
    def helsinkis_entry():
        return five.hobart.rows(
            "SELECT value FROM community_entry WHERE key = ? AND peer_id = ?", ROOT_KEY, five.helsinki.id
        )

    at_first = helsinkis_entry()
    with five.partition(five.helsinki, five.lisbon):
        five.helsinki.load_places("abroad", ["Cafe Dakar"], "shared", at=DAKAR)
        five.lisbon.finds("Cafe Dakar", DAKAR)
        five.hobart.finds("Cafe Monaco", TRAVELLER)
        assert "Cafe Dakar" not in five.hobart.search("cafe", DAKAR).names
        names, is_partial = five.hobart.search("cafe", five.helsinki.place)
        assert is_partial and "Cafe Helsinki" not in names
    five.hobart.finds("Cafe Dakar", DAKAR)
    five.hobart.finds("Cafe Helsinki", five.helsinki.place)
    wait_until(lambda: helsinkis_entry() != at_first)

    five.helsinki.run("source", "set", "abroad", "--visibility", "public")
    wait_until(lambda: helsinkis_entry() == at_first)
    wait_until(lambda: "Cafe Dakar" not in five.hobart.search("cafe", DAKAR).names)


def test_a_node_that_stalls_costs_only_its_own_results(five):
    with five.stalling(five.lisbon):
        names, is_partial = five.hobart.search("cafe", five.lisbon.place)
        assert is_partial and "Cafe Hobart" in names and "Cafe Lisbon" not in names
        five.hobart.finds("Cafe Monaco", TRAVELLER)
    five.hobart.finds("Cafe Lisbon", five.lisbon.place)
