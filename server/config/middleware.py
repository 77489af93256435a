import ipaddress
import logging
import socket
import time
from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.http.request import split_domain_port

from server.api.problems import problem

Handler = Callable[[HttpRequest], HttpResponseBase]

logger = logging.getLogger(__name__)


def log_requests(get_response: Handler) -> Handler:
    """Logs the route's pattern, never the path or the query string."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        if (match := request.resolver_match) and match.route != "healthz":
            milliseconds = (time.perf_counter() - started) * 1000
            logger.info("%s /%s %d %.0f ms", request.method, match.route, response.status_code, milliseconds)
        return response

    return middleware


def known_hosts_only(get_response: Handler) -> Handler:
    """Stops a web page from reading this server by pointing a name of its own at this machine's address."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if is_known_host(request.META.get("HTTP_HOST", "localhost")):
            return get_response(request)
        return problem(400, "This server does not answer to that name. Its operator can set HEREABOUTS_URL to it.")

    return middleware


@lru_cache(maxsize=64)
def is_known_host(host: str) -> bool:
    name, _ = split_domain_port(host)
    machine = socket.gethostname().lower()
    if name in {"localhost", settings.PUBLIC_HOST, machine, f"{machine}.local"}:
        return True
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True


def content_security_policy(get_response: Handler) -> Handler:
    """The browser itself then holds the pages to this server, and to the map hosts that the operator names."""
    hosts = " ".join(["'self'", *settings.MAP_ORIGINS])
    policy = (
        f"default-src 'self'; connect-src {hosts}; img-src {hosts} data: blob:; worker-src 'self' blob:;"
        " base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", policy)
        response.setdefault("Cache-Control", "no-store")  # replies hold positions; files and tiles say otherwise
        return response

    return middleware
