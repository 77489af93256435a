"""A made-up corner of a town, published on loopback for one source of each type."""

import hashlib
import json
import sqlite3
import time
from contextlib import closing

from tests.support import feeds
from tests.support.sites import page
from tests.support.worlds import HERE, away, node, osm_file, way

TILE = {"z": 14, "x": 9327, "y": 4742}  # which holds HERE
SHOPS = [("Blue Hen Books", "Testikatu 1"), ("Red Fox Bakery", "Testikatu 3"), ("Green Owl Toys", "Testikatu 5")]


def at(metres):
    return dict(zip(("lon", "lat"), away(metres), strict=True))


def publish(web, site, folder):
    """Gives the arguments of `source add` by each source's name. The warnings need the zones, so they come last."""
    _publish_region(web, folder)
    _publish_site(site)
    hill = ["9000001", "Test Hill", "Test Hill", "", "60.172", "24.945", "T", "HLL", "FI", "", "01", *[""] * 3, "0"]
    dump = "\t".join([*hill, "", "20", "Europe/Helsinki", "2020-01-01"]) + "\n"
    ring = [[24.93, 60.16], [24.96, 60.16], [24.96, 60.18], [24.93, 60.18], [24.93, 60.16]]
    zones = _collection({"type": "Polygon", "coordinates": [ring]}, name="Test zone", EMMA_ID="FI999")
    parking = _collection({"type": "Point", "coordinates": away(300)}, name="Test car park", free_spaces=12)
    news = feeds.rss(feeds.item("A new bridge opens in Helsinki", "<link>https://example.org/bridge</link>"))
    starts = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() + 86_400))
    concert = feeds.calendar(f"UID:1\nSUMMARY:Choir concert\nDTSTART:{starts}\nGEO:{HERE.lat};{HERE.lon}")
    warning = feeds.atom(feeds.alert("1", feeds.info(feeds.coded("Test zone", "EMMA_ID", "FI999"), "Severe")))
    web.put("/", feeds.home_page(web.put("/found.rss", feeds.rss(feeds.item("Notes on gardening"), title="Notes"))))
    return {
        "town": ["geofabrik:town"],
        "hills": [web.put("/FI.txt", dump)],
        "regions": [web.put("/admin1CodesASCII.txt", "FI.01\tUusimaa\tUusimaa\t830709\n")],
        "zones": [web.put("/zones.geojson", zones), "--type", "file"],
        "parking": [web.put("/parking.geojson", parking), "--live"],
        "bikes": [_publish_bikes(web)],
        "news": [web.put("/news.rss", news), "--home", "Helsinki"],
        "calendar": [web.put("/calendar.ics", concert)],
        "spider": [f"{web.url}/", "--type", "spider"],
        "site": [f"{site.url}/town/", "--type", "site", "--home", "Helsinki", "--on-demand", "on"],
        "warnings": [web.put("/warnings.atom", warning)],
    }


def uploads(folder):
    with closing(sqlite3.connect(folder / "library.db")) as database:
        database.executescript(
            "CREATE TABLE books (id integer primary key, title text); INSERT INTO books VALUES (1, 'Tides explained')"
        )
    chargers = "name,lat,lon\nTest charger,{lat},{lon}\n".format(**at(250))
    return {"library.db": (folder / "library.db").read_bytes(), "chargers.csv": chargers.encode()}


def _collection(geometry, **properties):
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    return {"type": "FeatureCollection", "features": [feature]}


def _publish_region(web, folder):
    extract = osm_file(
        folder / "town.osm",
        node(1, 1, 0, amenity="cafe", name="Test Cafe", opening_hours="24/7"),
        node(2, -1, 0),
        node(3, 3, 0),
        node(4, 2, 0, amenity="post_office", name="Test Post", addr__street="Testikatu", addr__housenumber="1"),
        way(1, [2, 3], highway="primary", name="Testikatu"),
    ).read_bytes()
    web.put("/town.osm.md5", f"{hashlib.md5(extract).hexdigest()}  town.osm\n")
    region = _collection(None, id="town", name="Town", urls={"pbf": web.put("/town.osm", extract)})
    web.put("/index-v1-nogeom.json", region)


def _publish_bikes(web):
    files = {
        "station_information": {"stations": [{"station_id": "1", "name": "Test bikes", **at(200)}]},
        "station_status": {"stations": [{"station_id": "1", "num_bikes_available": 3, "is_renting": 1}]},
    }
    files["gbfs"] = {"en": {"feeds": [{"name": name, "url": f"{web.url}/{name}.json"} for name in files]}}
    for name, data in files.items():
        web.put(f"/{name}.json", json.dumps({"last_updated": int(time.time()), "version": "2.3", "data": data}))
    return f"{web.url}/gbfs.json"


def _publish_site(site):
    shops = "".join(f"<div><h3>{name}</h3><p>{street}, 00100 Helsinki</p></div>" for name, street in SHOPS)
    site.pages["/town/"] = page("Town hall", "shops", text="Permits and allotments.")
    site.pages["/town/shops"] = f"<title>Shops</title><body><main><h1>Shops</h1><div>{shops}</div></main>"
    site.pages["/staff/"] = page("Staff notices")
    trees = ("alder", "ash", "aspen", "beech", "birch", "cedar", "elm", "fir", "larch", "lime", "maple", "oak", "pine")
    site.pages["/trees/"] = page("Trees", *trees)
    site.pages |= {f"/trees/{tree}": page(tree, text=f"All about the {tree}.") for tree in trees}
