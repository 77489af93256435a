import io
import json
import zipfile

from tests.support.people import fix


def test_the_export_holds_all_of_ones_own_and_nothing_of_anothers(owner, van, person):
    other = person("other")
    lent = other.device("Lent bike")
    other.post(f"devices/{lent.id}/shares", user="owner")
    other.publish("Their party")
    owner.watch_fence(van)
    van.report(fix(900, 0), fix(0, 600))
    owner.publish("My party")
    assert owner.new() == ["enter"]

    archive = zipfile.ZipFile(io.BytesIO(owner.request("GET", "account/export").getvalue()))
    assert len(json.loads(archive.read(f"tracks/device-{van.id}.geojson"))["features"]) == 2
    assert json.loads(archive.read("alerts.jsonl"))["on"] == "enter"
    assert len(json.loads(archive.read("subscriptions.json"))) == 2
    everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert "My party" in everything
    assert [text for text in ("Their party", "Lent bike", owner.token, van.token) if text in everything] == []
