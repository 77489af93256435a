from typing import Any

from django.core.management.base import CommandParser

from server.catalog.models import Submission
from server.common.errors import Refusal
from server.common.times import minute
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table
from server.sources import submissions


class Command(HereaboutsCommand):
    help = "Lists, accepts and removes the feeds, pages and places that users have submitted."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="show every submission")
        listing.add_argument("--pending", action="store_true", help="only those that wait for review")
        for name, text in (("accept", "let them be listed"), ("remove", "remove them, with whatever they brought")):
            actions.add_parser(name, help=text).add_argument("ids", nargs="+", type=int, metavar="ID")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "list":
            return self._list(pending=options["pending"])
        known = {each.pk: each for each in submissions.everybodys()}
        if unknown := [id for id in options["ids"] if id not in known]:
            raise Refusal(f"There is no submission {unknown[0]}. `hereabouts submission list` shows the ids.")
        act, done = (
            (submissions.accept, "Accepted") if options["action"] == "accept" else (submissions.remove, "Removed")
        )
        for id in options["ids"]:
            act(known[id])
            self.say(f"{done} submission {id}.")
        return None

    def _list(self, *, pending: bool) -> None:
        if found := [each for each in submissions.everybodys() if not (pending and each.verdict)]:
            print_table(("Id", "What", "By", "When", "State"), map(_row, found), ["Id"])
        else:
            self.say("Nothing waits for review." if pending else "Nothing has been submitted.")


def _row(submission: Submission) -> list[str]:
    when, state = minute(submission.created.timestamp()), submissions.state_of(submission)
    return [str(submission.pk), submissions.in_words(submission), submission.user.name, when, state]
