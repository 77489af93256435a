from typing import Any

from server.common.errors import Refusal
from server.common.printable import printable
from server.config.checkup import check_all
from server.config.management.base import HereaboutsCommand


class Command(HereaboutsCommand):
    help = "Checks the public address, its certificate and the push contact. Run it with the server's settings."

    def handle(self, *args: Any, **options: Any) -> None:
        problems = 0
        for verdict, subject, text in check_all():
            self.say(f"{verdict:<8} {subject}: {printable(text)}")
            problems += verdict == "problem"
        if problems:
            raise Refusal("Phones will not work fully until that is mended.")
