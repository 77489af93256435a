import threading
from typing import Any

from server.config import background, logs
from server.config.management.base import HereaboutsCommand
from server.config.parts import where_the_data_is
from server.search import encoding


class Command(HereaboutsCommand):
    help = "Decides and sends alerts, indexes changes and refreshes sources, without serving. Run as many as you need."

    def handle(self, *args: Any, **options: Any) -> None:
        encoding.prepare_encoder(self.progress, try_again=False)  # subscriptions must understand what searches do
        with background.until_stopped("The worker"):
            background.keep_copies_current()
            background.start()
            self.say(logs.line("The worker is running (Ctrl-C stops it)"))
            self.say(logs.line(where_the_data_is()))
            threading.Event().wait()
