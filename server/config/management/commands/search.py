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
from server.config.templatetags import wording
from server.config.terminal import print_json, print_table, warn
from server.search.encoding import prepare_encoder
from server.search.engine import search
from server.search.features import Json, collection

PASSED_ON = (
    *("radius", "bbox", "kind", "source", "at", "lang", "limit"),
    *("language", "country", "fresh", "podcast", "feed_type", "site", "group"),
)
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
        for name in PASSED_ON:
            flags = dict.fromkeys((f"--{name.replace('_', '-')}", f"--{name}"))  # and as the API spells it
            alone: dict[str, Any] = {"nargs": "?", "const": "true"} if name == "podcast" else {}
            parser.add_argument(*flags, help=str(SearchParameters().fields[name].help_text), **alone)
        parser.add_argument("--local", action="store_true", help="ask no other node")
        parser.add_argument("--json", action="store_true", help="print GeoJSON, as the API gives it")

    def handle(self, *args: Any, **options: Any) -> None:
        parameters = _parameters_in(options)
        prepare_encoder(self.progress, try_again=False)
        found = _search(parameters, is_local=options["local"])
        if options["json"]:
            print_json(found)
            return
        self.progress.finish()
        for note in found.get("understood", {}).get("notes", ()):
            warn(note)
        for node in found.get("nodes", ()):
            if node["state"] != "answered":
                warn(TROUBLES.get(node["state"], TROUBLES["failed"]).format(**node))
        if found["features"]:
            _print_results([feature["properties"] for feature in found["features"]])
        else:
            self.say("Nothing found.")


def _parameters_in(options: dict[str, Any]) -> SearchParameters:
    given = QueryDict(mutable=True)
    given.update({name: options[name] for name in PASSED_ON if options[name]})
    given["q"] = " ".join(options["text"])
    if options["near"]:
        if options["near"].count(",") != 1:
            raise Refusal("--near takes a latitude and a longitude, as in --near 60.17,24.94.")
        given["lat"], given["lon"] = options["near"].split(",")
    parameters = SearchParameters(data=given)
    if not parameters.is_valid():
        raise Refusal(describe(parameters.errors))
    return parameters


def _search(parameters: SearchParameters, *, is_local: bool) -> Json:
    if settings.COMMUNITY and not is_local:
        from server.community.search.federated import FederatedSearch
        from server.community.search.gathering import abandon

        page, about_nodes = FederatedSearch(parameters.request, Viewer.OPERATOR).outcome()
        abandon()
    else:
        page, about_nodes = search(parameters.request, Viewer.OPERATOR), {}
        if not is_local and Peer.objects.exists():
            warn("Other nodes were not asked, as HEREABOUTS_COMMUNITY is not on here.")
    return collection(page, parameters.view) | about_nodes


def _print_results(results: list[Json]) -> None:
    texts = sum("snippet" in result for result in results)
    last = ("Site", "Date") if texts == len(results) else ("Address", "Now or date" if texts else "Now")
    headings, rows = ["Distance", "Name", "Kind", *last], list(map(_row, results))
    if any("node" in result for result in results):
        headings.append("Node")
        for row, result in zip(rows, results, strict=True):
            row.append(result.get("node", {}).get("name", ""))
    print_table(headings, rows, ["Distance"])


def _row(result: Json) -> list[str]:
    metres = result["distance"]
    distance = "" if metres is None else wording.distance(metres, in_miles=False)
    if "snippet" in result:
        more = f" (+{result['more_from_site']})" if result.get("more_from_site") else ""
        day = (result.get("starts") or result["published"] or "").partition("T")[0]
        return [distance, result["name"], result["label"], (result["site"] or result["address"]) + more, day]
    is_open = {True: "open", False: "closed", None: ""}[result["open"]]
    if result["closes_at"]:
        is_open = f"until {datetime.fromisoformat(result['closes_at']):%a %H:%M}"
    live = (f"{key}: {value}" for key, value in result["status"].items())
    return [distance, result["name"], result["label"], result["address"], ", ".join(filter(None, (is_open, *live)))]
