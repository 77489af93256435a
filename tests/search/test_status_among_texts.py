import pytest

from tests.support.status import Sensor, names_found
from tests.support.worlds import place, store

pytestmark = pytest.mark.usefixtures("catalogue")


def test_a_place_with_a_live_value_comes_once_however_many_texts_there_are():
    station = place("Station", 500, "amenity/bicycle_rental")
    store([station, *(place(f"Concert {number}", number, kind="event") for number in range(10))])
    Sensor().set(station, bikes_available=3)
    assert names_found("bikes available near me") == ["Station"]
