import pytest

from server.catalog.status import Report
from server.search.parse import parse
from server.search.status_conditions import amount_of
from server.search.status_parsing import reported_in

KEYS = [
    "oat_milk",
    "eggs_in_stock",
    "milk",
    "free_spaces",
    "bikes_available",
    "wifi",
    "gluten_free_bread",
    "Hafermilch",
]


def read(text, keys=KEYS):
    first = parse(text, reported_in(text, lambda: keys))[0]
    assert not (first.status and first.needs)
    where = f" @ {' '.join(first.where.words)}" if first.where else ""
    return " OR ".join(map(" ".join, first.subjects)) + where, "; ".join(map(str, first.status))


@pytest.mark.parametrize(
    ("text", "subject", "status"),
    [
        ("post office with the shortest wait", "post office", "shortest wait"),
        ("shortest queue post office", "post office", "shortest wait"),
        ("Which pharmacy has the shortest waiting time?", "pharmacy", "shortest wait"),
        ("post office with no wait", "post office", "no wait"),
        ("pharmacy without a queue", "pharmacy", "no wait"),
        ("pharmacy with a short line open now", "pharmacy", "wait at most 10 min"),
        ("post office with a wait under 5 minutes", "post office", "wait below 5 min"),
        ("post office with less than ten minutes wait", "post office", "wait below 10 min"),
        ("clinic waiting time of at most 1.5 hours", "clinic", "wait at most 90 min"),
        ("post office under 5 min wait within 2 km", "post office", "wait below 5 min"),
        ("bank with a 5-minute wait", "bank", "wait at most 5 min"),
        ("parking with free spaces near home", "parking @ home", "spaces available"),
        ("car park with spaces available", "car park", "spaces available"),
        ("car park with spaces", "car park", "spaces available"),
        ("parking with spaces left in Kallio", "parking @ kallio", "spaces available"),
        ("free parking spaces near me", "", "spaces available"),
        ("available parking near me", "parking", "spaces available"),
        ("available parking spaces", "", "spaces available"),
        ("parking with the most free spaces", "parking", "most spaces"),
        ("parking with at least 10 free spots", "parking", "at least 10 spaces"),
        ("parking with more than 10 spaces free", "parking", "above 10 spaces"),
        ("supermarket with oat milk", "supermarket", "oat milk available"),
        ("supermarket that has oatmilk in stock near work", "supermarket @ work", "oatmilk available"),
        ("oat milk in stock", "", "oat milk available"),
        ("where is oat milk available?", "", "oat milk available"),
        ("supermarket with oat milk and eggs open now", "supermarket", "oat milk available; eggs available"),
        ("bakery with gluten-free bread", "bakery", "gluten free bread available"),
        ("pharmacy with aspirin in stock", "pharmacy", "aspirin available"),
        ("bikes available near me", "", "bikes available"),
        ("where are bikes available now", "", "bikes available"),
        ("available bicycles near Kamppi", " @ kamppi", "bikes available"),
        ("bike station with 3 bikes", "", "at least 3 bikes"),
        ("bike rental with no bikes", "", "no bikes"),
        ("nearest station with bikes near the station", " @ station", "bikes available"),
        ("e-bikes available", "", "ebikes available"),
        ("bike station with free docks", "", "docks available"),
        ("least busy gym", "gym", "least occupancy"),
        ("Post mit der kürzesten Wartezeit", "post", "shortest wait"),
        ("Parkhaus mit freien Plätzen", "parkhaus", "spaces available"),
        ("Supermarkt mit Hafermilch", "supermarkt", "hafermilch available"),
        ("verfügbare Fahrräder in der Nähe", "", "bikes available"),
        ("poste avec le moins d'attente", "poste", "shortest wait"),
        ("poste avec l'attente la plus courte", "poste", "shortest wait"),
        ("parking avec des places libres", "parking", "spaces available"),
        ("vélos disponibles près de moi", "", "bikes available"),
        ("farmacia con menos de 5 minutos de espera", "farmacia", "wait below 5 min"),
        ("aparcamiento con plazas libres", "aparcamiento", "spaces available"),
        ("parcheggio con posti liberi", "parcheggio", "spaces available"),
        ("farmácia sem fila", "farmacia", "no wait"),
        ("posti jossa on lyhin jono", "posti", "shortest wait"),
        ("vapaita pyöriä lähelläni", "", "bikes available"),
        ("почта с самой короткой очередью", "pochta", "shortest wait"),
        ("парковка со свободными местами", "parkovka", "spaces available"),
    ],
)
def test_ways_to_ask(text, subject, status):
    assert read(text) == (subject, status)


@pytest.mark.parametrize(
    "text",
    [
        "free parking",
        "bike shop",
        "bikes",
        "oat milk",
        "shop with milk chocolate",
        "cafe with wifi",
        "hotel with a pool",
        "restaurant with tables outside",
        "free places to visit",
        "bus line 5",
        "5 line",
        "waiting room",
        "Short Street",
        "table tennis",
        "hotel with rooms",
        '"bikes available"',
    ],
)
def test_other_queries_ask_nothing_of_status(text):
    assert read(text)[1] == ""


def test_with_is_a_condition_only_for_what_has_been_reported_on():
    assert read("supermarket with oat milk", keys=[])[1] == ""
    assert read("parking with free spaces", keys=[])[1] == "spaces available"


@pytest.mark.parametrize(
    ("about", "values", "amount"),
    [
        *(("wait", {key: 4}, 4) for key in ["wait", "wait_minutes", "waitTime", "waiting_time_min", "queue_length"]),
        *(("wait", {key: 4}, 4) for key in ["Wartezeit", "estimated wait", "counter_wait_minutes", "waittime"]),
        ("wait", {"wait_seconds": 240}, 4),
        ("wait", {"wait": "2 h"}, 120),
        ("wait", {"wait": "unknown", "max_wait_minutes": 30, "weight": 3}, None),
        ("wait", {"wait": -1}, None),
        *(("spaces", {key: 7}, 7) for key in ["free_spaces", "spaces_free", "availableSpots", "free", "spaces"]),
        *(("spaces", {key: 7}, 7) for key in ["freie_plaetze", "places_disponibles", "parking_spaces_available"]),
        ("spaces", {"spaces": 300, "free": 0}, 0),
        ("spaces", {"total_spaces": 300, "occupied_spaces": 20, "capacity": 300}, None),
        *(("bikes", {key: 2}, 2) for key in ["bikes_available", "num_bikes_available", "free_bikes", "bikes"]),
        ("bikes", {"free": 3, "num_bikes_disabled": 2, "docks_available": 9}, None),
        ("docks", {"num_docks_available": 9, "bikes_available": 1}, 9),
        *(("oat milk", {key: True}, 1) for key in ["oat_milk", "oatmilk", "has_oat_milk", "stock:oat-milk"]),
        ("oat milk", {"oat_milk_in_stock": "Sold out"}, 0),
        ("oat milk", {"oat_milk": "in stock"}, 1),
        ("oat milk", {"oat_milk_price": 2.5, "milk": True, "goat_milk": True}, None),
        ("batteries", {"battery": 3}, 3),
    ],
)
def test_keys_as_operators_name_them(about, values, amount):
    status = {key: Report(value, "sensor", 0, 1) for key, value in values.items()}
    assert amount_of(about, status, ["amenity/parking"]) == amount
