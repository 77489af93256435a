import getpass
import sys
from typing import Any

from django.core.management.base import CommandParser

from server.common.errors import Refusal
from server.config.management.base import HereaboutsCommand
from server.sources.site import signing
from server.sources.site.messages import Credentials


class Command(HereaboutsCommand):
    help = "Lets the crawler read a site's signed-in pages."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        sign_in = actions.add_parser("sign-in", help="store credentials, which are asked for or read from a pipe")
        sign_in.add_argument("name", help="of the source")
        way = sign_in.add_mutually_exclusive_group(required=True)
        way.add_argument("--user", default="", help="sign in with this name and a password")
        way.add_argument("--header", action="store_true", help='send a header, such as "Cookie: session=..."')
        sign_in.add_argument("--form", default="", metavar="URL", help="the page to sign in on (default: Basic)")
        actions.add_parser("sign-out", help="forget the credentials and all that was read").add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        name = signing.site_named(options["name"]).name
        if options["action"] == "sign-out":
            signing.sign_out(name, self.progress)
            return self.say(f'"{name}" is empty, and will be crawled again without signing in.')
        if options["header"] and options["form"]:
            raise Refusal("--form goes with --user.")
        self.progress.finish()
        if options["header"]:
            credentials = Credentials(header=_secret("Header: ").strip())
        else:
            credentials = Credentials(options["user"], _secret("Password: "), options["form"])
        source = signing.sign_in(name, credentials)
        return self.say(f'"{name}" is {source.visibility}, and signs in from its next run on.')


def _secret(prompt: str) -> str:
    """Never an argument, which others can see and the shell remembers."""
    return getpass.getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
