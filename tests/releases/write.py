"""Writes this release's folder, through the real commands and API: python -m tests.releases.write

Run it once, for a new version. It fails while a table or a kind of file is left empty, so extend it with the product.
"""

import json
import shutil
import subprocess
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlencode

import tests.conftest  # noqa: F401, as it sets up Django for the helpers below
from server.config.backups import contents
from server.sources.types import TYPES
from tests.releases import town
from tests.releases.town import at
from tests.support.installation import wait_until
from tests.support.nodes import TOWNS, Node
from tests.support.people import circle
from tests.support.publishers import Publisher
from tests.support.receivers import BrowserKeys, Receiver
from tests.support.releases import RELEASES, answers_of
from tests.support.sites import Site
from tests.support.worlds import HERE, away

PASSWORD = "only for this test"
ONLY_IN_A_CLUSTER = {"storage_storedfile", "storage_piece", "community_tally"}
DEPOT, FAR = 5_000, 9_000  # metres from HERE
# Each names its source, so that no later gazetteer can add to its results.
SEARCHES = {
    "nobody": [
        *(("town", "cafe open now"), ("town", "Testikatu 1"), ("town", "post office with the shortest wait")),
        *(("hills", "Test Hill"), ("chargers", "Test charger"), ("submitted", "kiosk"), ("events", "street party")),
        *(("site", "Red Fox Bakery"), ("site", "allotments"), ("news", "bridge"), ("warnings", "flood")),
        *(("bikes", "bikes available"), ("parking", "parking with free spaces"), ("cafes@Neighbour", "cafe")),
    ],
    "browser": [("town", "cafe near home")],
    "member": [("calendar", "choir")],
    "owner": [("library", "tides"), ("staff", "notices")],
}


class Writer:
    def __init__(self, folder, web, site, receiver):
        self.folder, self.web, self.site, self.receiver = folder, web, site, receiver
        settings = {"PRIVATE_HOSTS": "127.0.0.1", "CRAWL_DELAY": "0", "CRAWL_QUOTA": "100"}
        self.node = Node("helsinki", folder / "node", None, GEOFABRIK_URL=web.url, MIRROR_QUOTA="100", **settings)
        self.neighbour = Node("monaco", folder / "neighbour", None, **settings)
        self.data = self.node.installation.data
        self.secrets, self.devices = {}, {}

    def write(self):
        with self.node:
            for step in (self.add_people, self.subscribe, self.add_sources, self.use_it, self.join_a_community):
                print(step.__name__, flush=True)
                step()
        self.node.installation.environment["HEREABOUTS_COMMUNITY"] = "off"
        with self.node.installation.serve("--web-only") as self.node.server:
            self.leave_work_undone()

    def run(self, *arguments, node=None, typed=""):
        process = (node or self.node).installation.start(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        printed, _ = process.communicate(typed)
        assert process.returncode == 0, arguments
        return printed

    def post(self, who, path, body=None, method="POST"):
        reply = self.node.server.client(self.secrets.get(who)).request(method, path, body)
        assert reply.is_success, (path, reply.text)
        return reply.json() if reply.content else None

    def wait_for(self, rows):
        wait_until(lambda: self.node.rows(f"SELECT 1 FROM {rows}"), 90)

    def wait_for_source(self, name):
        self.wait_for(f"catalog_source WHERE name = '{name}' AND (succeeded_at > 0 OR error != '')")
        assert self.node.rows("SELECT error FROM catalog_source WHERE name = ?", name) == [("",)]

    def add_people(self):
        owner = json.loads(self.run("user", "add", "owner", "--admin", "--json"))
        self.post(None, "password-reset", {"link": owner["password_link"].rpartition("=")[2], "password": PASSWORD})
        invitations = [self.run("user", "invite").strip().rpartition("=")[2] for _ in range(2)]
        self.post(None, "accounts", {"name": "member", "password": PASSWORD, "link": invitations[0]})
        member = self.post(None, "tokens", {"name": "Script"})  # by the cookie of whoever has just joined
        self.secrets |= {"owner": owner["token"], "member": member["token"], "invitation": invitations[1]}
        self.secrets["forwarder"] = self.post("owner", "tokens", {"name": "Traccar", "kind": "forwarder"})["token"]
        profile = {"interests": ["coffee"], "diet": ["vegan"], "saved_places": [{"name": "Home", **at(0)}]}
        self.post("member", "profile", profile, "PATCH")
        self.post("owner", "account", {"keep_days": 30}, "PATCH")
        self.node.server.http.cookies.clear()
        self.node.server.http.post("/api/v1/session", json={"name": "member", "password": "mistyped"})

    def subscribe(self):
        for name in ("van", "lorry", "bicycle", "phone"):
            device = self.post("owner", "devices", {"name": name.title(), "group": "fleet" * (name != "phone")})
            self.secrets[name], self.devices[name] = device["token"], device["id"]
        self.post("owner", f"devices/{self.devices['van']}/shares", {"user": "member"})
        depot = {"name": "the depot", "group": "fleet", **circle(200, away(DEPOT))}
        nights = {"start": "03:00", "end": "03:01", "time_zone": "Europe/Helsinki"}
        for subscription in (
            *({"on": on, **depot} for on in ("enter", "leave")),
            {"on": "dwell", "seconds": 86_400, **depot},
            {"on": "silent", "seconds": 86_400, "device": self.devices["van"], "quiet_hours": nights},
            {"on": "match", "kind": "event", **circle(1_000)},
            {"on": "match", "kind": "event", **circle(1_000, TOWNS["monaco"])},
            {"on": "match", "q": "cafe", "device": self.devices["phone"], "radius": 300},
            {"on": "match", "q": "flood", "device": self.devices["phone"], "radius": 300},
        ):
            self.post("owner", "subscriptions", subscription)
        for kind, fields in {
            "webhook": {},
            "ntfy": {"token": "tk_test"},
            "push": {"keys": BrowserKeys().public},
        }.items():
            self.receiver.answers["/" if kind == "ntfy" else f"/{kind}"] = [200, *[503] * 100]
            self.post("owner", "channels", {"type": kind, "url": f"{self.receiver.url}/{kind}", **fields})
        areas = [{"name": "The harbour", **circle(100, away(50_000))}]
        self.post(
            None,
            "following",
            {"url": f"{self.receiver.url}/guest", "keys": BrowserKeys().public, "areas": areas},
            "PUT",
        )

    def add_sources(self):
        for name, arguments in town.publish(self.web, self.site, self.folder).items():
            visibility = {"town": "shared", "calendar": "members"}.get(name, "public")
            self.run("source", "add", *arguments, "--name", name, "--visibility", visibility)
            self.wait_for_source(name)
        self.run("source", "add", f"{self.site.url}/staff/", "--type", "site", "--name", "staff")
        self.run("site", "sign-in", "staff", "--user", "clerk", typed=PASSWORD)
        name, street = town.SHOPS[0]
        example = ["--name", name, "--address", f"{street}, 00100 Helsinki"]
        self.run("wrapper", "teach", "site", f"{self.site.url}/town/shops", *example)
        self.upload()

    def upload(self):
        http, form = self.node.server.http, "/admin/catalog/source/add/"
        self.post(None, "session", {"name": "owner", "password": PASSWORD})
        for name, content in town.uploads(self.folder).items():
            fields = {"csrfmiddlewaretoken": http.get(form).cookies["csrftoken"]}
            assert http.post(form, data=fields, files={"upload": (name, content)}).is_redirect
            self.wait_for_source(Path(name).stem)
        http.cookies.clear()

    def use_it(self):
        now = time.time()
        self.post("van", "positions", [{**at(FAR), "time": now - 900}, {**at(DEPOT), "time": now, "battery": 80}])
        for name in ("lorry", "bicycle"):
            self.post(name, "positions", [{**at(FAR), "time": now - 900}, {**at(FAR), "time": now}])
        self.post("phone", "positions", [{**at(FAR), "time": now - 900}, {**at(0), "time": now}])
        self.post("member", "events", {"name": "Street party", "key": "party", **at(50)})
        self.post("member", "submissions", {"name": "Test Kiosk", "category": "kiosk", **at(150)})
        self.secrets["sensor"] = json.loads(self.run("sensor", "add", "counter", "--source", "town", "--json"))["token"]
        self.post_office = wait_until(lambda: self.node.server.search("Test Post", source="town"))[0]["id"]
        self.post("sensor", f"resources/{self.post_office}/status", {"values": {"wait_minutes": 4}, "ttl": 86_400})
        self.post("member", f"resources/{self.post_office}/status", {"values": {"stamps": True}, "ttl": 86_400})
        self.wait_for("alerts_approach")
        self.post("owner", "alerts/read", {"up_to": 1})
        self.wait_for("alerts_channel GROUP BY user_id HAVING min(failures) > 0")

    def join_a_community(self):
        neighbour = self.neighbour
        neighbour.installation.environment["HEREABOUTS_MIRROR_QUOTA"] = "100"
        cafes = self.folder / "cafes.csv"
        cafes.write_text("name,lat,lon,category\nHarbour Cafe,{0.lat},{0.lon},cafe\n".format(TOWNS["monaco"]))
        self.run("load", cafes, "--visibility", "shared", node=neighbour)
        with neighbour:
            self.run("community", "name", "Test node")
            self.run("community", "name", "Neighbour", node=neighbour)
            self.run("community", "join", neighbour.url)
            self.run("community", "allow", neighbour.url)
            self.node.finds("Harbour Cafe", TOWNS["monaco"])
            for table in ("parcel WHERE is_mirrored", "packing", "haunt"):
                self.wait_for(f"community_{table}")
            trees = [f"{self.site.url}/trees/", "--type", "site", "--visibility", "shared"]
            self.run("source", "add", *trees, node=neighbour)
            self.wait_for("community_errands")

    def leave_work_undone(self):
        """No worker runs, so all this stays in its queue."""
        http = self.node.server.http
        self.post(None, "session", {"name": "member", "password": PASSWORD})
        self.cookie = "; ".join(f"{name}={value}" for name, value in http.cookies.items())
        http.cookies.clear()
        self.run("source", "set", "library", "--tables", "books", "--link", f"{self.site.url}/town/books/{{id}}")
        self.run("source", "run", "library")
        self.post("member", f"crawls?q=sauna&lat={HERE.lat}&lon={HERE.lon}")
        self.decide_with_the_index_down()
        self.post("lorry", "positions", at(DEPOT))
        self.post("owner", "events", {"name": "Road works", **at(80)})
        self.shell("from server.config import certificates; certificates.issue(DATA / 'lan', ['localhost'])")

    def decide_with_the_index_down(self):
        """That leaves a trail to follow. And late fixes that end inside a fence leave a backlog that waits for more."""
        ((newest,),) = self.node.rows(
            "SELECT max(time) FROM tracking_position WHERE device_id = ?", self.devices["bicycle"]
        )
        now = time.time()
        self.post("bicycle", "positions", [{**at(DEPOT), "time": newest - ago} for ago in (460, 450)])
        self.post("phone", "positions", at(2_000))
        (self.data / "index").rename(aside := self.folder / "index")
        self.shell(
            f"import time; time.time = lambda: {now}; from server.alerts import decider; decider.Decider().catch_up()"
        )
        shutil.rmtree(self.data / "index", ignore_errors=True)
        aside.rename(self.data / "index")

    def shell(self, code):
        self.run(
            "shell", "--no-imports", "-c", f"from django.conf import settings; DATA = settings.DATA_FOLDER; {code}"
        )

    def record(self):
        moment, van = time.time(), self.devices["van"]
        tokens = {who: {"authorization": f"Bearer {secret}"} for who, secret in self.secrets.items()}
        reads = {
            "nobody": ["map", "push-key"],
            "browser": ["account", "profile"],
            "member": ["devices", "submissions", "tokens"],
            "owner": ["account", "users", "devices", "subscriptions", "alerts", "channels"],
        }
        for who, searches in SEARCHES.items():
            reads[who] += [f"search?{urlencode({'q': q, 'source': source, **at(0)})}" for source, q in searches]
        reads["owner"] += [f"devices/{van}/shares", *(f"devices/{id}/positions" for id in self.devices.values())]
        reads["owner"] += [f"resources/{id}" for (id,) in self.node.rows("SELECT id FROM catalog_resource")]
        writes = [
            *(("nobody", "session", {"name": name, "password": PASSWORD}) for name in ("owner", "member")),
            ("nobody", "accounts", {"name": "invited", "password": PASSWORD, "link": self.secrets["invitation"]}),
            ("sensor", f"resources/{self.post_office}/status", {"values": {"wait_minutes": 9}}),
        ]
        drive = [{**at(metres), "time": moment + 200 * n} for n, metres in enumerate((DEPOT, FAR, FAR))]
        return {
            "moment": moment,
            "credentials": {"nobody": {}, "browser": {"cookie": self.cookie}, **tokens},
            "questions": [
                *(f"{who} GET /api/v1/{path}" for who, paths in reads.items() for path in paths),
                *(f"{who} POST /api/v1/{path} {json.dumps(body)}" for who, path, body in writes),
            ],
            "tile": town.TILE,
            "drive": [f"van POST /api/v1/positions {json.dumps(fix)}" for fix in drive],
        }

    def check(self, answers):
        empty = {table for table, count in answers["rows"].items() if not count} - ONLY_IN_A_CLUSTER
        assert not empty, empty
        assert TYPES.keys() <= {type for (type,) in self.node.rows("SELECT type FROM catalog_source")}
        assert all(contents.files_in(self.data, [name]) for name in (*contents.KEPT, *contents.DERIVED_FOLDERS))
        assert not [
            question
            for question, reply in answers["replies"].items()
            if [] in (reply.get("features"), reply.get("results"))
        ]
        assert ("Testikatu" in answers["names on the map"], len(answers["deliveries"])) == (True, 3)


def main():
    release = RELEASES / version("hereabouts")
    assert not release.exists(), "This release has its folder, which must stay as it is."
    with tempfile.TemporaryDirectory() as name, Publisher() as web, Site() as site, Receiver() as receiver:
        folder = Path(name)
        (written := folder / "written").mkdir()
        writer = Writer(folder, web, site, receiver)
        writer.write()
        writer.run("backup", written / "backup.zip")
        shutil.make_archive(str(written / "data"), "xztar", writer.data)
        record = writer.record()
        (written / "record.json").write_text(json.dumps(record))
        shutil.copytree(writer.data, folder / "copy", symlinks=True)
        record["answers"] = answers_of(folder / "copy", written / "record.json")
        (written / "record.json").write_text(json.dumps(record, indent=1) + "\n")
        writer.check(record["answers"])
        shutil.copytree(written, release)


if __name__ == "__main__":
    main()
