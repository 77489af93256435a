import asyncio
import os
from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import directory as benchmark
from server.community import running
from server.community.directory import entries, overlay, publishing, reading, tree
from server.community.directory.holding import FIND, STORE, Find, Found, Store
from server.community.models import Entry, Notice, Peer
from server.community.signing import Key
from server.geo.box import Box
from server.geo.cells import ROOT, Cell
from tests.support.nodes import TOWNS, TRAVELLER

MONACO, HELSINKI = (Cell.at(TOWNS[town], 10) for town in ("monaco", "helsinki"))


def covers(area):
    return {(cover.peer.id, cover.of) for cover in reading.covering(area, seconds=60)}


def values(topic):
    return {peer.id: value for peer, value in reading.published(topic, str, seconds=60, max_age=0)}


def stored_at(holder):
    return [entries.opened(request.entry).value for request in holder.requests(STORE)]


@st.composite
def cells(draw, coarsest=0, finest=tree.FINEST_LEVEL):
    """Many share a corner of the world, so that buckets fill."""
    x, y = (draw(st.integers(0, 40) | st.integers(0, 1023)) << 10 for _ in "xy")
    return Cell(20, x, y).ancestor(draw(st.integers(coarsest, finest)))


@settings(max_examples=40)
@given(st.lists(st.lists(cells(), min_size=1, max_size=3), min_size=1, max_size=30), cells(3, 20))
def test_the_tree_finds_every_node_though_holders_drop_copies(nodes, asked):
    topics, named = defaultdict(list), []
    for number, held in enumerate(nodes * 2):
        for topic, coverage in tree.filed({"": held}).items():
            if "under" not in topic or len(topics[topic]) < tree.FULL:
                topics[topic].append((number, coverage))

    async def read(topic):
        named.append(int(topic.split()[-1]) % 32)
        return topics[topic]

    ranges = [asked.key_range]
    found = {
        n
        for n, coverage in asyncio.run(tree.walk(ranges, read, most=10**6))
        if tree.touching(coverage.parts[0].cells, ranges)
    }
    expected = {number for number, held in enumerate(nodes * 2) if tree.touching(held, ranges)}
    assert found == expected
    assert max(named) <= 8


def test_the_whole_world_and_many_mirrors_take_few_and_small_entries(community):
    scattered = [Cell(10, x, y) for x in range(1, 1024, 31) for y in range(1, 1024, 31)]
    publishing.insert(scattered)
    assert Notice.objects.count() == 17
    for origin in range(40):
        publishing.insert(scattered[origin::170], of=f"{origin:040x}")
    assert max(len(notice.signed) for notice in Notice.objects.all()) <= entries.SIGNED_BYTES


def test_several_nodes_cover_one_cell(peer):
    council, club, mirror, atlas = peer(), peer(), peer(), peer()
    council.cover([MONACO])
    club.cover([MONACO, HELSINKI])
    mirror.cover(mirrors={council.id: [MONACO]})
    atlas.cover([ROOT])
    everyone = {(council.id, ""), (club.id, ""), (mirror.id, council.id), (atlas.id, "")}
    assert covers(Box.around(TRAVELLER, 1_000)) == covers([ROOT]) == everyone
    assert covers([HELSINKI]) == {(club.id, ""), (atlas.id, "")}


def test_a_reader_goes_down_from_a_full_root_and_names_no_fine_cell(peer, scripted, monkeypatch):
    monkeypatch.setattr(tree, "FULL", 1)
    holder, council = peer(), scripted()
    holder.cover([HELSINKI])
    filed = {entries.key_of(topic): council.entry(topic, value) for topic, value in tree.filed({"": [MONACO]}).items()}
    holder.answers[FIND] = lambda find: Found(entries=[(council.url, filed[find.key])] if find.key in filed else [])
    for _ in range(2):
        assert covers([Cell.at(TRAVELLER)]) == {(council.id, "")}
    coarse = [topic(MONACO.ancestor(level)) for level in (2, 4, 6) for topic in (tree.under, tree.at)]
    expected = map(entries.key_of, [*coarse, tree.at(MONACO.ancestor(8))])
    assert sorted(find.key for find in holder.requests(FIND)) == sorted(expected)


def test_a_reader_is_told_when_a_lookup_did_not_end_in_time(peer, monkeypatch):
    monkeypatch.setattr(tree, "FULL", 1)
    holder = peer()
    holder.cover([HELSINKI])
    holder.stalls.add(FIND)
    assert not reading.covering([MONACO], seconds=0).is_complete
    holder.close()
    assert reading.covering([MONACO], seconds=60).is_complete


def test_an_entry_cannot_be_forged_rolled_back_or_kept_for_ever(peer, clock):
    owner, liar = peer(), peer()
    old = owner.entry("topic", "old")
    clock(1)
    owner.publish("topic", "new")
    clock(1)
    altered = owner.entry("topic", "old").replace(b'"old"', b'"bad"')
    liar.answers[FIND] = lambda request: Found(entries=[(owner.url, old), (owner.url, altered)])
    for refused in (old, altered, liar.entry("topic", "later", issued=1e12)):
        assert liar.post(STORE, liar.signed(STORE, Store(refused))).status_code != 200
    assert values("topic") == {owner.id: "new"}
    owner.publish("topic", None)
    assert values("topic") == {}
    liar.publish("topic", "own")
    assert values("topic") == {liar.id: "own"}
    clock(entries.LIFE_SECONDS + 1)
    assert values("topic") == {}
    entries.forget_expired()
    assert not Entry.objects.exists()


def test_an_entry_with_impossible_cells_covers_nothing(peer):
    peer().publish(tree.under(ROOT), {"parts": [["", [[10**9, 0, 0]]]]})
    assert covers([ROOT]) == set()


def test_the_entry_of_an_unverified_node_is_neither_kept_nor_passed_on(community, scripted):
    stranger = scripted()
    assert stranger.ask(STORE, Store(stranger.entry("topic", "x"))).later
    assert stranger.ask(FIND, Find(entries.key_of("topic"))).entries == []


def test_many_keys_in_one_network_crowd_nobody_out(peer, monkeypatch):
    early, late = peer(), peer()
    early.publish("topic", "early")
    for _ in range(tree.OPEN_PLACES + 10):
        key = Key(os.urandom(32))
        Peer.objects.create(id=key.id, address="http://crowd.invalid", network="crowd", failures=1)
        entries.keep([entries.opened(entries.sign(key, entries.key_of("topic"), Entry.objects.first().issued, b"1"))])
    late.publish("topic", "late")
    assert Entry.objects.count() == tree.OPEN_PLACES + 1
    assert values("topic") == {early.id: "early", late.id: "late"}
    monkeypatch.setattr(entries, "MOST_PER_PEER", 2)
    for number in range(3):
        late.publish(f"topic {number}", "more")
    assert Entry.objects.filter(peer=late.id).count() == 2


def test_an_entry_is_sent_to_new_holders_reissued_and_withdrawn(peer, clock):
    def send():
        for _ in range(2):
            publishing.send_due()

    first = peer()
    publishing.publish("group", {"topic": 1})
    send()
    second = peer()
    send()
    assert stored_at(first) == stored_at(second) == [b"1"]
    clock(publishing.REISSUE_SECONDS + 1)
    send()
    publishing.publish("group", {})
    send()
    assert stored_at(first) == stored_at(second) == [b"1", b"1", b""]
    clock(entries.LIFE_SECONDS + 1)
    send()
    assert not Notice.objects.exists()


def test_a_liar_cannot_lead_a_lookup_on_for_ever():
    asked = []

    async def ever_nearer(id):
        asked.append(id)
        return [f"{int(id, 16) - len(asked):040x}"]

    table = overlay.Table("1" * 40, ["f" * 40], running.loop())
    asyncio.run(overlay.look_up("1" * 40, table, "0" * 40, ever_nearer))
    assert len(asked) == overlay.MOST_MESSAGES


def test_a_community_that_splits_the_tree_finds_everyone():
    costs = asyncio.run(benchmark.measured(48, seed=0, lookups=30))
    assert (costs.nearest_found, costs.covers_found) == (1, 1)
    assert costs.per_lookup < 2 * overlay.K < costs.per_cell


def test_the_benchmark_fails_growth_that_is_faster_than_logarithmic():
    assert all(figure.value > figure.at_most for figure in benchmark.verdicts([n**0.5 * 2.5 for n in benchmark.SIZES]))
