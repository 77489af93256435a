import errno
import http.client
import io
import multiprocessing
import os
import resource
import ssl
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any, NamedTuple

import segno
import uvicorn
from django.conf import settings
from django.core.management.base import CommandParser

from server.accounts import users
from server.accounts.models import Purpose
from server.api import addresses, trust
from server.common.errors import Refusal
from server.common.printable import printable
from server.config import background, certificates, lan, logs, workers
from server.config.management.base import HereaboutsCommand
from server.config.parts import where_the_data_is
from server.search import encoding
from server.sources import demo

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
HTTPS_OFFSET = 443  # 8000 becomes 8443
MOST_NEW_PAGES = 15_000  # of memory, for preparing. With nothing to do, it takes a few hundred
SERVER_OPTIONS: dict[str, Any] = {
    "lifespan": "off",
    "http": "server.config.connections:Connection",
    "ws": "websockets-sansio",
    "ws_max_size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    "ws_per_message_deflate": False,  # it would cost each socket more memory than all the rest
    "access_log": False,
    "log_config": None,
    "server_header": False,
    "timeout_graceful_shutdown": 5,
}


class Endpoint(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def url(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Command(HereaboutsCommand):
    help = "Starts the server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", help="the address to listen on (default: this machine only; with --lan, all)")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
        parser.add_argument("--lan", action="store_true", help="serve phones on this network over HTTPS, at port + 443")
        parser.add_argument("--no-demo", action="store_true", help="leave an empty catalogue empty")
        parser.add_argument("--web-only", action="store_true", help="leave all else to `hereabouts worker`")

    def execute(self, *args: Any, **options: Any) -> None:
        self._pages_at_first = _pages_touched()
        super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        host = options["host"] or ("0.0.0.0" if options["lan"] else "127.0.0.1")
        plain = Endpoint("http", EVERY_ADDRESS.get(host, host), _free_port(host, options["port"]))
        secure_port = options["lan"] and _free_port(host, options["port"] and plain.port + HTTPS_OFFSET)
        self._prepare(with_demo=not options["no_demo"])
        listening: dict[str, Any] = {"host": host, "port": plain.port, **SERVER_OPTIONS}
        secure, invitation = None, []
        if options["lan"]:
            secure = Endpoint("https", lan.own_address() if host in EVERY_ADDRESS else host, secure_port)
            issued = certificates.issue(addresses.lan_folder(), lan.own_names(secure.host))
            invitation = _invitation(plain._replace(host=secure.host), secure, issued.authority_is_new)
        addresses.note_served((secure or plain).url)
        if settings.COMMUNITY:
            invitation = [*_open_to_nodes(plain, host), *invitation]
        elif settings.JOIN or settings.BRIDGES or settings.MIRROR_QUOTA or settings.CRAWL_QUOTA:
            invitation = ["The community's other settings have no effect without HEREABOUTS_COMMUNITY=on.", *invitation]
        background.keep_copies_current()
        if not options["web_only"]:
            background.start()
        if secure:
            arguments = {"app": "server.config.lan:plain_application", "factory": True, **listening}
            multiprocessing.get_context("spawn").Process(target=uvicorn.run, kwargs=arguments, daemon=True).start()
            listening |= {"port": secure.port, "ssl_certfile": issued.path}
        threading.Thread(target=self._announce, args=(plain, secure, invitation), daemon=True).start()
        _free_port(host, listening["port"])  # or the workers could share it with a server that has started meanwhile
        with background.until_stopped("Hereabouts"):
            workers.run("server.config.asgi:application", settings.WORKERS, **listening)

    def _prepare(self, *, with_demo: bool) -> None:
        with suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)  # a load's helper process, which ends with the restart below
        encoding.prepare_encoder(self.progress, try_again=False)
        if with_demo:
            demo.load_once(self.progress)
        self.progress.finish()
        if _pages_touched() - self._pages_at_first > MOST_NEW_PAGES:
            # Python would never give that back. The next start finds nothing left to prepare.
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    def _announce(self, plain: Endpoint, secure: Endpoint | None, invitation: list[str]) -> None:
        while not (_answers(plain) and (secure is None or _answers(secure._replace(host=plain.host)))):
            time.sleep(0.05)
        lines = [f"Hereabouts is running at {plain.url}/ (Ctrl-C stops it)", where_the_data_is()]
        if not encoding.is_available() and settings.ENCODER != "off":
            lines.append(f"{encoding.WITHOUT_ENCODER} `hereabouts reindex` tries to fetch it.")
        if not users.has_admin():
            here = secure if secure and not lan.is_loopback(plain.host) else plain
            link = f"{settings.PUBLIC_URL or here.url}{users.new_link(Purpose.SETUP)}"
            lines.append(f"To create the administrator, open this link, which works once: {link}")
        self.say("\n".join(map(logs.line, [*lines, *invitation])))


def _pages_touched() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def _open_to_nodes(plain: Endpoint, host: str) -> list[str]:
    """Even with --lan they use the plain port, as they do not trust its certificate."""
    from server.community import membership, overview

    if host in EVERY_ADDRESS:
        with suppress(Refusal):
            plain = plain._replace(host=lan.own_address())
    membership.open_at(address := settings.PUBLIC_URL or plain.url)
    return [f"The community is on. Other nodes join it through {address}", *map(printable, overview.offer_in_words())]


def _invitation(plain: Endpoint, secure: Endpoint, authority_is_new: bool) -> list[str]:
    code = io.StringIO()
    segno.make_qr(f"{plain.url}/trust").terminal(code, compact=True)
    return [
        f"\nPhones on this network use {secure.url}/",
        *(["The certificate authority is new, so every phone must trust it."] if authority_is_new else []),
        f"Each does that once, by scanning this or opening {plain.url}/trust",
        code.getvalue().rstrip(),
        f"Its SHA-256 fingerprint is {trust.fingerprint()}",
    ]


def _free_port(host: str, port: int) -> int:
    """Fails now, and in plain words, rather than after the demo has loaded."""
    try:
        with workers.listen(host, port) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        twice = " Is Hereabouts running already?" if getattr(error, "errno", 0) == errno.EADDRINUSE else ""
        advice = f"{twice} --host and --port choose another."
        raise Refusal(f"Cannot listen on {host}, port {port}: {reason}.{advice}") from error


def _answers(endpoint: Endpoint) -> bool:
    connection = http.client.HTTPConnection(endpoint.host, endpoint.port)
    if endpoint.scheme == "https":
        context = ssl.create_default_context(cadata=trust.authority())
        context.check_hostname = False
        connection = http.client.HTTPSConnection(endpoint.host, endpoint.port, context=context)
    with suppress(OSError, http.client.HTTPException), closing(connection):
        connection.request("GET", "/healthz", headers={"Host": "localhost"})
        return connection.getresponse().status in (200, 303, 503)  # `lan` redirects, and the index may be down
    return False
