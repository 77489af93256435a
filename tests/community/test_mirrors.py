import random
from collections import Counter

import pytest
from django.conf import settings
from django.core.management import call_command
from msgspec.structs import replace

from server.accounts import tokens
from server.accounts.models import TokenKind
from server.accounts.viewers import Viewer
from server.api.access import COOKIE
from server.catalog.models import Resource
from server.catalog.reading import sources_for
from server.common.errors import Refusal
from server.community import offer, peers
from server.community.copies import keeping, parcels
from server.community.copies.extent import Extent
from server.community.copies.mirroring import Prospect, choose
from server.community.copies.parcels import MANIFEST, PARCELS, Bodies, Label, ManifestWanted, ParcelsWanted
from server.community.copies.provenance import provenances
from server.community.copies.rounds import Rounds
from server.community.models import Holding, Peer
from server.community.models.peers import Rule
from server.geo.cells import Cell
from server.sources import defining, running, schedule
from tests.community.conftest import health_noted
from tests.community.test_following import event
from tests.support.origins import Origin, cell_of, copied, copies, go_round
from tests.support.people import circle
from tests.support.worlds import HERE, names, place


def cafes(count, metres=0, name="Cafe", **fields):
    return [place(f"{name} {number}", metres, "amenity/cafe", **fields) for number in range(count)]


@pytest.fixture
def quota(monkeypatch):
    def set_to(resources):
        monkeypatch.setattr(settings, "MIRROR_QUOTA", resources)

    set_to(100)
    return set_to


@pytest.fixture
def origin(peer, quota):
    return Origin(peer("Monaco"))


def published():
    return {each.of: [Cell(*cell) for cell in each.cells] for each in Holding.objects.all()}


def test_a_mirror_is_searched_credited_and_published_but_is_not_this_nodes_own(origin, owner, client):
    owner.subscribe("match", q="cafe", **circle(1_000))
    origin.has(*(records := cafes(7)))
    go_round(2)
    found = client.get(
        "/api/v1/search", {"q": "cafe", "lat": HERE.lat, "lon": HERE.lon, "source": "shared@Monaco"}
    ).json()
    assert len(found["features"]) == 7
    assert found["credits"] == [{"text": "The town, from the node Monaco", "url": "https://town.example/terms"}]
    assert published() == {origin.id: [cell_of(records[0])]}
    (copy,) = copies()
    assert provenances() == {copy.pk: (origin.id, "Monaco", "shared", "The town", copy.credit_url, "CC BY 4.0", True)}
    assert not offer.offered().exists()
    assert sources_for(Viewer.ANONYMOUS).home is None
    assert not schedule.waiting(2e10).exists()
    origin.has(*cafes(3, name="New cafe"))
    go_round(2)
    assert (len(copied()), owner.new()) == (10, [])


def test_without_a_quota_nothing_is_asked_for(origin, quota):
    quota(0)
    origin.has(*cafes(3))
    go_round(2)
    assert (copies(), origin.peer.requests(MANIFEST)) == ([], [])


def test_a_mirror_stays_current_and_what_is_unchanged_keeps_its_id(origin):
    origin.has(*(records := cafes(12)))
    go_round(2)
    ids = dict(Resource.objects.values_list("own_id", "pk"))
    origin.loses(records[0])
    origin.has(replace(records[1], name="Renamed"))
    go_round()
    assert copied() == sorted(["Renamed", *(each.name for each in records[2:])])
    assert dict(Resource.objects.values_list("own_id", "pk")).items() < ids.items()


def test_a_followed_node_is_asked_in_every_round_and_a_mirrored_one_less_often(origin, owner, monkeypatch):
    monkeypatch.setattr("server.community.copies.rounds.MIRROR_SECONDS", 3_600)
    origin.has(*cafes(3))
    rounds = Rounds()

    def asked_in_three_rounds():
        origin.peer.heard.clear()
        for _ in range(3):
            rounds()
            rounds.finish()
        return len(origin.peer.requests(MANIFEST))

    assert (asked_in_three_rounds(), len(copied())) == (1, 3)
    assert asked_in_three_rounds() == 0
    owner.subscribe("match", **circle())
    assert asked_in_three_rounds() == 3


def test_a_mirror_outlives_its_node_and_hands_it_on_as_it_was_signed(origin, peer):
    origin.has(*cafes(7))
    go_round(2)
    health_noted()
    origin.peer.close()
    Peer.objects.all().delete()
    go_round(2)
    assert len(names("cafe")) == 7
    assert list(published()) == [origin.id]
    asker = peer("Newcomer")
    manifest = parcels.opened(origin.id, asker.ask(MANIFEST, ManifestWanted(origin.id, False, "")).signed)
    wanted = ParcelsWanted([label.digest for label in manifest.labels])
    assert sorted(asker.ask(PARCELS, wanted).bodies) == sorted(origin.bodies.values())


def test_a_node_that_was_never_met_is_mirrored_from_its_mirror(scripted, peer, quota):
    gone, mirror = Origin(scripted("Monaco")), peer("Mirror")
    gone.sources = {"shared": {each.source_id: (each, 0) for each in cafes(7)}}
    mirror.answers |= gone.peer.answers
    mirror.cover(mirrors={gone.id: [Cell.at(HERE, 10)]})
    go_round(2)
    assert ([each.name for each in copies()], len(copied())) == (["shared@Monaco"], 7)
    peers.set_rule(Peer(id=gone.id), Rule.BLOCKED)
    go_round()
    assert (copies(), published()) == ([], {})


def test_what_is_only_followed_is_not_handed_on(origin, quota, owner, peer):
    quota(0)
    owner.subscribe("match", **circle())
    origin.has(event("Concert"))
    go_round()
    asker = peer("Curious")
    assert copied() == ["Concert"]
    assert asker.ask(PARCELS, ParcelsWanted(list(origin.bodies))).bodies == []
    assert asker.post(MANIFEST, asker.signed(MANIFEST, ManifestWanted(origin.id, True, ""))).status_code == 422
    quota(100)
    go_round(2)
    assert len(asker.ask(PARCELS, ParcelsWanted(list(origin.bodies))).bodies) == 1
    quota(0)
    go_round(2)
    assert (copied(), owner.new("title")) == (["Concert"], ["Concert"])


def test_whole_cells_are_taken_within_the_quota_which_can_be_lowered_while_the_node_is_away(origin, quota):
    for metres in (0, 50_000, 100_000):
        origin.has(*cafes(10, metres))
    quota(25)
    go_round(2)
    assert (len(copied()), len(published()[origin.id])) == (20, 2)
    origin.peer.close()
    for resources, kept in ((15, 10), (0, 0)):
        quota(resources)
        go_round()
        assert len(copied()) == kept
    assert (copies(), published()) == ([], {})


def test_the_quota_holds_at_every_moment_while_a_node_grows_or_replaces_everything(origin, quota, monkeypatch):
    quota(20)
    origin.has(*cafes(20))
    go_round(2)
    held, put = [], keeping.put

    def counting(*arguments, **options):
        outcome = put(*arguments, **options)
        held.append(Resource.objects.count())
        return outcome

    monkeypatch.setattr(keeping, "put", counting)
    origin.sources = {}
    origin.has(*cafes(20, name="Other"))
    go_round()
    assert copied() == sorted(f"Other {number}" for number in range(20))
    origin.has(*cafes(30))
    go_round(2)
    assert max(held) == 20
    assert copied() == []


def test_large_resources_count_as_several(origin, quota):
    quota(20)
    origin.has(*cafes(10, text="word " * 3_000), *cafes(10, 50_000, "Small"))
    go_round(2)
    assert copied() == [f"Small {number}" for number in range(10)]


@pytest.mark.parametrize("lie", [{"count": 1}, {"size": 500}])
def test_a_node_that_understates_its_parcels_gains_nothing(origin, quota, lie):
    def understated(manifest):
        (shelf,) = manifest.shelves
        return replace(manifest, shelves=[replace(shelf, labels=[replace(each, **lie) for each in shelf.labels])])

    quota(5)
    origin.edit = understated
    origin.has(*cafes(5 if "size" in lie else 25, text="word " * 3_000 * ("size" in lie)))
    go_round(2)
    assert origin.fetched()
    assert len(copied()) == (5 if "count" in lie else 0)


def test_a_node_that_withholds_its_parcels_is_not_asked_without_end(origin, monkeypatch):
    monkeypatch.setattr("server.community.copies.copying.RETRY_SECONDS", 1e10)
    origin.has(*cafes(3))
    origin.peer.answers[PARCELS] = lambda wanted: Bodies([])
    go_round(5)
    assert len(origin.peer.requests(PARCELS)) == 1


def test_a_copy_is_listed_but_cannot_be_edited_or_run(origin, capsys, tmp_path):
    origin.has(*cafes(3))
    go_round(2)
    call_command("source", "list")
    row = next(line for line in capsys.readouterr().out.splitlines() if "shared@Monaco" in line)
    assert all(word in row for word in ("mirror", " 3 ", "copied", "CC BY 4.0"))
    (path := tmp_path / "places.csv").write_text("name,lat,lon\nMine,1,2\n")
    for attempt in (
        lambda: defining.change("shared@Monaco", defining.Wishes(visibility="shared")),
        lambda: running.run("shared@Monaco"),
        lambda: running.load(path, "shared@Monaco"),
    ):
        with pytest.raises(Refusal, match="is a copy of another node's source"):
            attempt()


def test_the_admin_shows_a_copy_without_a_form(origin, person, client):
    origin.has(*cafes(3))
    go_round(2)
    client.cookies[COOKIE] = tokens.issue(person("boss", admin=True).user.pk, TokenKind.SESSION, "")[1]
    page = client.get(f"/admin/catalog/source/{copies()[0].pk}/change/").text
    assert "Mirrored: 3 of 3." in page
    assert "The town, from the node Monaco" in page
    assert 'name="_save"' not in page


def labels(cells, count=10):
    return [Label("0" * 40, cell, False, count, 100) for cell in cells]


CELLS = [Cell(10, 2 * x, 0) for x in range(12)]


def test_cells_without_a_mirror_go_first_but_those_of_a_lost_node_are_kept():
    others = {"other": Extent.of(CELLS[2:])}
    assert choose("me", {"a": Prospect(labels(CELLS), mirrors=others)}, 25) == {"a": CELLS[:2]}
    lost = Prospect(labels(CELLS), frozenset(CELLS[4:6]), others, is_away=True)
    assert choose("me", {"a": Prospect(labels(CELLS)), "lost": lost}, 25) == {"a": [], "lost": CELLS[4:6]}


def test_nodes_share_a_quota_and_what_spans_cells_is_counted_once():
    chosen = choose("me", {"large": Prospect(labels(CELLS)), "small": Prospect(labels(CELLS[:1]))}, 20)
    assert [len(cells) for cells in chosen.values()] == [1, 1]
    spanned = labels(CELLS) + labels([Cell(2, 0, 0)], count=5)
    assert [len(choose("me", {"a": Prospect(spanned)}, quota)["a"]) for quota in (14, 24, 25)] == [0, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_mirrors_that_all_decide_at_once_spread_out_and_come_to_rest(seed):
    chance = random.Random(seed)
    held = {f"{chance.random()}": [] for _ in range(6)}

    def decided():
        extents = {id: Extent.of(cells) for id, cells in held.items()}
        return {
            id: choose(
                id, {"a": Prospect(labels(CELLS), frozenset(cells), {k: v for k, v in extents.items() if k != id})}, 40
            )["a"]
            for id, cells in held.items()
        }

    for _ in range(12):
        held = decided()
    assert decided() == held
    mirrors = Counter(cell for cells in held.values() for cell in cells)
    assert all(1 <= mirrors[cell] <= 3 for cell in CELLS)  # there is room for two of each
