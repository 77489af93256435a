import json
from argparse import BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from server.accounts import tokens, users
from server.accounts.models import Purpose, TokenKind, User
from server.alerts.guests import with_accounts
from server.api.accounts import delete_account
from server.api.addresses import address_in_links
from server.common.locks import writing
from server.config.management.base import HereaboutsCommand
from server.config.terminal import print_table, warn

USUAL_ADDRESS = "http://127.0.0.1:8000"


class Command(HereaboutsCommand):
    help = "Manages accounts."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make an account, and print its token and a link to set its password")
        add.add_argument("--admin", action="store_true")
        add.add_argument("--official", action="store_true", help="their events are official, as an administrator's are")
        add.add_argument("--json", action="store_true", help='print {"token": ...}')
        change = actions.add_parser("set", help="change what a user is")
        change.add_argument("--admin", action=BooleanOptionalAction)
        change.add_argument("--official", action=BooleanOptionalAction)
        reset = actions.add_parser("reset", help="print a link with which a user sets a new password")
        remove = actions.add_parser("remove", help="delete an account with all that it has stored")
        for action in (add, change, reset, remove):
            action.add_argument("name")
        actions.add_parser("invite", help="print a link with which one person can join")
        actions.add_parser("list", help="show the accounts")

    def handle(self, *args: Any, **options: Any) -> None:
        match options["action"]:
            case "add":
                self._add(options)
            case "set":
                users.set_roles(users.named(options["name"]), options["admin"], options["official"])
                self._list()
            case "reset":
                self.say(f"This link works once, for a day: {_link(Purpose.RESET, users.named(options['name']))}")
            case "remove":
                delete_account(user := users.named(options["name"]))
                self.say(f'Removed "{user.name}".')
            case "invite":
                self.say(f"This link works once, for seven days: {(link := _link(Purpose.JOIN))}")
                if link.startswith("http://127."):
                    warn("It opens on this machine only. For others, set HEREABOUTS_URL or serve with --lan.")
            case _:
                self._list()

    def _add(self, options: dict[str, Any]) -> None:
        with writing():
            user = users.create(options["name"], admin=options["admin"], official=options["official"])
            _, token = tokens.issue(user.pk, TokenKind.API, "From the shell")
            link = _link(Purpose.RESET, user)
        if options["json"]:
            self.say(json.dumps({"name": user.name, "token": token, "password_link": link}))
        else:
            self.say(f'Added "{user.name}".\nAPI token: {token}\nTo set a password, within a day: {link}')

    def _list(self) -> None:
        accounts = with_accounts().order_by("name")
        rows = ([user.name, "yes" * user.admin, "yes" * user.official] for user in accounts)
        print_table(("Name", "Administrator", "Official"), rows)


def _link(purpose: Purpose, user: User | None = None) -> str:
    return f"{address_in_links() or USUAL_ADDRESS}{users.new_link(purpose, user)}"
