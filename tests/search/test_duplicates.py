import pytest
import shapely

from server.catalog.models import Source
from server.catalog.records import Address
from server.geo.box import Box
from server.geo.location import Location
from server.index import indexer
from server.sources.removal import remove
from tests.support.status import Sensor, found, id_of, names_found, reply_to
from tests.support.worlds import HERE, away, place, store

pytestmark = pytest.mark.usefixtures("catalogue")
CAFE, SHOP, STOP = "amenity/cafe", "shop/supermarket", "highway/bus_stop"


def house(street, number):
    return {"address": Address(street=street, house_number=number, town="Helsinki")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (place("Café Ekberg", 0, CAFE), place("Ekberg", 40, CAFE)),
        (place("Ekberg", 0, CAFE), place("CAFE EKBERG OY", 60)),
        (place("Ekberg", 0, "shop/bakery"), place("Ekberg Café", 10, CAFE)),
        (place("Ravintola Savoy", 0, "amenity/restaurant"), place("Restaurant Savoy", 25)),
        (place("McDonald's", 0, "amenity/fast_food"), place("Mc Donalds", 30, "amenity/restaurant")),
        (place("Bäckerei Müller", 0, "shop/bakery"), place("Baeckerei Mueller GmbH", 20)),
        (place("Western Union", 0, "amenity/bureau_de_change"), place("WESTERN UNION LTD", 20)),
        (place("Radisson Blu Plaza", 0, "tourism/hotel"), place("Radisson Blu Paza", 20)),
        (place("Stockmann", 0), place("Stockman", 20)),
        (place("St. Mary's Church", 0), place("Church of Saint Mary", 35)),
        (place("Ben & Jerry's", 0), place("Ben and Jerrys", 15)),
        (place("Alepa", 0, SHOP), place("Alepa Kamppi", 45, "shop/convenience")),
        (place("Аптека Белая", 0), place("Apteka Belaya", 10)),
        (place("Kansalliskirjasto", 0, other_names=("National Library",)), place("National Library", 50)),
        (place("Lidl", 0, **house("Hauptstraße", "5")), place("Lidl", 110, **house("Hauptstr.", "5a"))),
        (place("", 0, "amenity/toilets"), place("", 12, "amenity/toilets")),
        (place("Kaivopuisto", locations=Location.of(shapely.box(*Box.around(HERE, 400)))), place("Kaivopuisto", 350)),
        (place("Vaduz", 0, kind="locality"), place("Vaduz", 900, kind="locality")),
    ],
    ids=lambda record: record.name,
)
def test_one_place_as_two_sources_write_it(one, other):
    store([one], "osm")
    store([other], "list")
    (result,) = found("")
    assert result["also"] == [{"id": id_of(other, "list"), "source": "list", "source_id": other.source_id}]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (place("Starbucks", 0, CAFE), place("Starbucks", 100, CAFE)),
        (place("Starbucks", 0, **house("Broadway", "10")), place("Starbucks", 40, **house("Broadway", "31"))),
        (place("Starbucks", 0, **house("Broadway", "10")), place("Starbucks", 50, **house("Wall Street", "10"))),
        (place("Alepa Kamppi", 0, other_names=("Alepa",)), place("Alepa Forum", 30, other_names=("Alepa",))),
        (place("Terminal 1", 0), place("Terminal 2", 20)),
        (place("Terminal 1", 0), place("Terminal 12", 20)),
        (place("Hall A", 0), place("Hall B", 20)),
        (place("Hotel Kämp", 0), place("Kämp Bar", 10)),
        (place("Kiasma", 0, "tourism/museum"), place("Café Kiasma", 10)),
        (place("Kiasma", 0, "tourism/museum"), place("Kiasma", 10, STOP)),
        (place("Kamppi", 0, "shop/mall"), place("R-kioski Kamppi", 10, "shop/kiosk")),
        (place("Café Roma", 0, CAFE), place("Café Rosa", 10, CAFE)),
        (place("K-Market", 0, SHOP), place("S-Market", 20, SHOP)),
        (place("Pizzeria Napoli", 0), place("Pizzeria Milano", 5)),
        (place("", 0, "amenity/bench"), place("", 8, "amenity/bench")),
        (place("", 0, "amenity/toilets"), place("", 60, "amenity/toilets")),
        (place("Jazz", 0, kind="event"), place("Jazz", 0)),
    ],
    ids=lambda record: record.name,
)
def test_neighbours_stay_two(one, other):
    store([one], "osm")
    store([other], "list")
    assert [each["also"] for each in found("")] == [[], []]


def test_branches_that_both_sources_have_are_paired_off():
    store(ours := [place("Starbucks", metres, CAFE) for metres in (0, 50)], "osm")
    store(theirs := [place("Starbucks Coffee", metres, CAFE) for metres in (12, 58)], "list")
    pairs = [(each["source_id"], [twin["source_id"] for twin in each["also"]]) for each in found("starbucks")]
    assert pairs == [(one.source_id, [other.source_id]) for one, other in zip(ours, theirs, strict=True)]


@pytest.mark.parametrize("text", ["cafe", "beanhouse", "best cafe", "beanhuose"])
@pytest.mark.parametrize("path", ["search", "suggest"])
def test_each_place_is_on_one_page_only(text, path):
    store([place("Beanhouse", 200 * number, CAFE) for number in range(1, 31)], "osm")
    store([place("Beanhouse", 200 * number + (-1) ** number * 50, CAFE) for number in range(1, 36)], "list")
    store([place("Cafe Beanhouse", 200 * number - 10, CAFE) for number in range(1, 11)], "third")
    for limit in (1, 7):
        results = found(text, path=path, limit=limit, kind="place")
        assert sorted(len(each["also"]) for each in results) == [0] * 5 + [1] * 20 + [2] * 10
        assert len({each["id"] for each in results}) == 35


def test_a_place_is_found_by_what_either_source_says_and_credits_both():
    store([place("Ekberg", 0, CAFE)], "osm")
    closed = {"tags": {"opening_hours": "24/7 off"}, "time_zone": "UTC", **house("Bulevardi", "9")}
    store([place("Ekberg", 30, other_names=("Leipomo 1852",), **closed)], "list")
    Source.objects.filter(name="osm").update(credit="© OpenStreetMap contributors")
    for text in ("cafe", "leipomo 1852"):
        (result,) = found(text)
        assert (result["label"], result["address"], result["open"]) == ("Cafe", "Bulevardi 9, Helsinki", False)
        assert {each["text"] for each in reply_to(text)["credits"]} == {"© OpenStreetMap contributors", "list"}
    assert found("cafe open now") == []
    assert [each["source"] for each in found("ekberg", source="list")] == ["list"]


def test_a_private_twin_shows_to_operators_only(person):
    store([secret := place("Posti", 0)], "secret", "private")
    store([office := place("Posti", 20, "amenity/post_office")], "osm")
    Sensor("secret").set(secret, wait_minutes=0)
    for caller, twins, status in ((None, 0, {}), (person("boss", admin=True), 1, {"wait_minutes": 0})):
        (result,) = found("posti", caller)
        assert (len(result["also"]), result["status"]) == (twins, status)
        assert names_found("post office with no wait", caller) == ["Posti"] * twins
        assert ("secret" in str(reply_to("posti", caller))) == bool(twins)
    assert "secret" not in str(person("member").get(f"resources/{id_of(office, 'osm')}"))


def test_a_person_does_not_override_the_sensor_of_a_twin(owner):
    store([office := place("Posti", 0, "amenity/post_office")], "osm")
    store([counter := place("Posti", 20)], "list")
    Sensor("list").set(counter, wait=30)
    assert owner.post(f"resources/{id_of(office, 'osm')}/status", values={"wait": 1})["status"] == {"wait": 30}


def test_twins_follow_moves_removals_and_a_new_index():
    store([place("Ekberg", 0)], "osm")
    for metres, count in ((20, 1), (500, 2), (30, 1)):
        store([place("Ekberg", metres, source_id="same")], "list")
        assert len(found("ekberg")) == count
    indexer.rebuild()
    assert len(found("ekberg")) == 1
    remove("osm")
    assert [(each["source"], each["also"]) for each in found("ekberg")] == [("list", [])]


def test_a_large_scattered_source_is_linked_in_full():
    def scattered(metres):
        spots = [away(300 * number + metres, bearing=7 * number) for number in range(900)]
        return [place(f"Shop {number}", locations=(Location(*spot),)) for number, spot in enumerate(spots)]

    store(scattered(0), "osm")
    store(scattered(40), "list")
    assert [len(each["also"]) for each in found("", limit=100)] == [1] * 900
