from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.http import QueryDict

from server.accounts.viewers import Viewer
from server.api.parameters import SearchParameters
from server.api.problems import describe
from server.common.errors import Refusal
from server.community.models import Peer
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_json, print_table, warn
from server.search.encoding import prepare_encoder
from server.search.engine import search
from server.search.features import collection

PASSED_ON = ("radius", "bbox", "kind", "source", "at", "lang", "limit")
PASSED_ON_FOR_TEXTS = ("language", "country", "fresh", "podcast", "feed_type", "site", "group")
TROUBLES = {
    "failed": "{name} did not answer, so its results are missing.",
    "mirrored": "{name} did not answer, so its results are copies from {via}.",
    "thinned": "{name} has too many of these to send them all.",
}


class Command(HereaboutsCommand):
    help = "Searches every source, private ones included. The options mean what they do in GET /api/v1/search."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="+", help="a kind of place, a name, an address, a town or a subject")
        parser.add_argument("--near", metavar="LAT,LON", help="where you are")
        for name in (*PASSED_ON, *PASSED_ON_FOR_TEXTS):
            flags = dict.fromkeys((f"--{name.replace('_', '-')}", f"--{name}"))
            alone: dict[str, Any] = {"nargs": "?", "const": "true"} if name == "podcast" else {}
            parser.add_argument(*flags, help=str(SearchParameters().fields[name].help_text), **alone)
        parser.add_argument("--local", action="store_true", help="ask no other node")
        parser.add_argument("--json", action="store_true", help="print GeoJSON, as the API gives it")

    def handle(self, *args: Any, **options: Any) -> None:
        given = QueryDict(mutable=True)
        given.update({name: options[name] for name in (*PASSED_ON, *PASSED_ON_FOR_TEXTS) if options[name]})
        given["q"] = " ".join(options["text"])
        if options["near"]:
            if options["near"].count(",") != 1:
                raise Refusal("--near takes a latitude and a longitude, as in --near 60.17,24.94.")
            given["lat"], given["lon"] = options["near"].split(",")
        parameters = SearchParameters(data=given)
        if not parameters.is_valid():
            raise Refusal(describe(parameters.errors))
        prepare_encoder(self.progress, try_again=False)
        if settings.COMMUNITY and not options["local"]:
            from server.community.search.federated import FederatedSearch
            from server.community.search.gathering import abandon

            page, about_nodes = FederatedSearch(parameters.request, Viewer.OPERATOR).outcome()
            abandon()
        else:
            page, about_nodes = search(parameters.request, Viewer.OPERATOR), {}
            if not options["local"] and Peer.objects.exists():
                warn("Other nodes were not asked, as HEREABOUTS_COMMUNITY is not on here.")
        found = collection(page, parameters.view) | about_nodes
        if options["json"]:
            print_json(found)
            return
        self.progress.finish()
        for note in found.get("understood", {}).get("notes", ()):
            warn(note)
        for node in about_nodes.get("nodes", ()):
            if node["state"] != "answered":
                warn(TROUBLES.get(node["state"], TROUBLES["failed"]).format(**node))
        if results := [feature["properties"] for feature in found["features"]]:
            texts = sum("snippet" in result for result in results)
            last = ("Site", "Date") if texts == len(results) else ("Address", "Now or date" if texts else "Now")
            heads, rows = ["Distance", "Name", "Kind", *last], list(map(_row, results))
            if any("node" in result for result in results):
                heads.append("Node")
                rows = [[*_row(result), result.get("node", {}).get("name", "")] for result in results]
            print_table(heads, rows, ["Distance"])
        else:
            self.say("Nothing found.")


def _row(result: dict[str, Any]) -> list[str]:
    metres = result["distance"]
    distance = "" if metres is None else f"{metres:.0f} m" if metres < 999.5 else f"{metres / 1000:,.1f} km"
    if "snippet" in result:
        more = f" (+{result['more_from_site']})" if result.get("more_from_site") else ""
        day = (result.get("starts") or result["published"] or "").partition("T")[0]
        return [distance, result["name"], result["label"], (result["site"] or result["address"]) + more, day]
    is_open = {True: "open", False: "closed", None: ""}[result["open"]]
    if result["closes_at"]:
        is_open = f"until {datetime.fromisoformat(result['closes_at']):%a %H:%M}"
    live = (f"{key}: {value}" for key, value in result["status"].items())
    return [distance, result["name"], result["label"], result["address"], ", ".join(filter(None, (is_open, *live)))]
