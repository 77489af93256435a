import json
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from server.common.errors import Refusal
from server.common.printable import printable
from server.common.times import minute
from server.community import identity, membership, overview, peers
from server.community.messages import LONGEST_NAME
from server.community.models.peers import Peer, Rule
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table

RULES = {
    "allow": (Rule.ALLOWED, "deal with a node even under only-allowed, and never forget it"),
    "block": (Rule.BLOCKED, "neither ask nor answer a node, from now on"),
    "reset": (Rule.NONE, "treat a node like any other again"),
}


class Command(HereaboutsCommand):
    help = "Shows this node, what it offers and its peers' health. Joins a community, and allows or blocks nodes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="print the overview as JSON")
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("join", help="join through any node").add_argument("url", metavar="URL")
        for action, (_, text) in RULES.items():
            actions.add_parser(action, help=text).add_argument("node", metavar="URL|ID")
        only_allowed = actions.add_parser("only-allowed", help="deal with allowed nodes alone")
        only_allowed.add_argument("switch", choices=["on", "off"])
        actions.add_parser("name", help="set the name under which others credit this node").add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        match options["action"]:
            case "join":
                self._join(options["url"])
            case "only-allowed":
                identity.change(only_allowed=options["switch"] == "on")
                self._say_offer()
            case "name":
                self._name(options["name"].strip())
            case action if action in RULES:
                peer = peers.named(options["node"])
                peers.set_rule(peer, rule := RULES[action][0])
                self.say(printable(f"{peer} ({peer.id}) is now {rule or 'neither allowed nor blocked'}."))
            case _ if options["json"]:
                self.say(json.dumps(overview.as_json()))
            case _:
                self._show()

    def _join(self, url: str) -> None:
        if not settings.COMMUNITY:
            raise Refusal(overview.OFF)
        self.say(f"Joined through {membership.join(url).address}. The running server goes on to meet the others.")
        self._say_offer()

    def _name(self, name: str) -> None:
        if len(name) > LONGEST_NAME or not name.isprintable():
            raise Refusal(f"A name is one line of at most {LONGEST_NAME} characters.")
        identity.change(name=name)
        self.say(f'Other nodes will know this one as "{name}".' if name else "This node goes by its address.")

    def _show(self) -> None:
        node = identity.own()
        if not settings.COMMUNITY:
            self.say(f"{overview.OFF} This is how it would be:")
        name, where = f'"{node.name}", ' if node.name else "", f" at {node.address}" if node.address else ""
        self.say(f"This node is {name}{node.id}{where}")
        self._say_offer()
        if known := overview.known_peers():
            headings = ("Id", "Name", "Address", "Rule", "State", "Last answer", "ms", "Problem")
            print_table(headings, (_row(peer, node) for peer in known), ["ms"])
        else:
            self.say("It knows no other node. `hereabouts community join URL` joins through any.")

    def _say_offer(self) -> None:
        self.say("\n".join(map(printable, overview.offer_in_words())))


def _row(peer: Peer, node: identity.Node) -> list[str]:
    milliseconds = "" if peer.milliseconds is None else f"{peer.milliseconds:.0f}"
    health = [overview.state_of(peer, node), minute(peer.answered_at), milliseconds, peer.error]
    return [peer.id[:12], peer.name, peer.address, peer.rule, *health]
