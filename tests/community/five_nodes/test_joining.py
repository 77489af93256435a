def test_nodes_that_join_through_one_come_to_know_each_other(five):
    for node in five.nodes:
        assert {(other.id, "") for other in five.nodes if other is not node} <= node.knows_covers()
