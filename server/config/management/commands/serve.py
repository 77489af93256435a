import http.client
import socket
import threading
import time
from contextlib import closing, suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management.base import CommandParser

from server.accounts import users
from server.accounts.models import Purpose
from server.common.errors import Refusal
from server.config import background
from server.config.management.base import HereaboutsCommand
from server.search import encoding
from server.sources import demo

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(HereaboutsCommand):
    help = "Starts the server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
        parser.add_argument("--no-demo", action="store_true", help="leave an empty catalogue empty")

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], _free_port(options["host"], options["port"])
        encoding.prepare_encoder(self.progress, try_again=False)
        if not options["no_demo"]:
            demo.load_once(self.progress)
        self.progress.finish()
        background.start()
        threading.Thread(target=self._announce, args=(EVERY_ADDRESS.get(host, host), port), daemon=True).start()
        uvicorn.run(
            "server.config.asgi:application",
            host=host,
            port=port,
            workers=settings.WORKERS,
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            ws_per_message_deflate=False,  # it would cost each socket more memory than all the rest
            access_log=False,
            log_config=None,
            server_header=False,
            timeout_graceful_shutdown=5,
        )

    def _announce(self, host: str, port: int) -> None:
        while not _answers(host, port):
            time.sleep(0.05)
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        (settings.DATA_FOLDER / "address").write_text(address)  # for the links that commands print
        lines = [f"Hereabouts is running at {address}/ (Ctrl-C stops it)", f"Its data is in {settings.DATA_FOLDER}"]
        if not encoding.is_available():
            lines.append(f"{encoding.WITHOUT_ENCODER} `hereabouts reindex` tries to fetch it.")
        if not users.has_admin():
            link = f"{settings.PUBLIC_URL or address}{users.new_link(Purpose.SETUP)}"
            lines.append(f"To create the administrator, open this link, which works once: {link}")
        self.say("\n".join(lines))


def _free_port(host: str, port: int) -> int:
    """Fails now, and in plain words, rather than after the demo has loaded."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        raise Refusal(f"Cannot listen on {host}, port {port}: {reason}. --host and --port choose another.") from error


def _answers(host: str, port: int) -> bool:
    with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection(host, port)) as connection:
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status == 200
    return False
