import ipaddress
import logging
import re
import socket
import time
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.core.signals import request_started
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.http.request import split_domain_port
from django.middleware.gzip import GZipMiddleware

from server.api.problems import problem
from server.monitoring import latency

Handler = Callable[[HttpRequest], HttpResponseBase]

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
OTHER = "other"  # for what a caller could make up, since each label costs Prometheus a series
CHECKS = {"/healthz", "/readyz", "/metrics"}  # asked every few seconds, and logged only when refused
TRACKERS = "/ingest/"  # which follow no redirect

logger = logging.getLogger(__name__)


@receiver(request_started)
def _without_charset(environ: dict[str, Any], **details: Any) -> None:
    """Everything here is UTF-8. Over an odd charset, Django raises before any middleware could answer."""
    media_type, *parameters = environ.get("CONTENT_TYPE", "").split(";")
    if parameters:
        boundary = [each for each in parameters if each.strip().lower().startswith("boundary=")]
        environ["CONTENT_TYPE"] = ";".join([media_type, *boundary])


def log_requests(get_response: Handler) -> Handler:
    """Logs and times each by its route's pattern, never by the path or the query string."""
    record = latency.recorder()

    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        seconds, status = time.perf_counter() - started, response.status_code
        method = request.method if request.method in METHODS else OTHER
        route = _readable(request.resolver_match.route) if request.resolver_match else OTHER
        if route not in CHECKS:
            record(method, route, status, seconds)
        if route != OTHER and (route not in CHECKS or 400 <= status < 500):
            fields = {"method": method, "route": route, "status": status, "milliseconds": round(seconds * 1000, 2)}
            logger.info("%s %s %d %.0f ms", *fields.values(), extra={"fields": fields})
        return response

    return middleware


@cache
def _readable(route: str) -> str:
    """Some are regular expressions."""
    return "/" + re.sub(r"\(\?P(<\w+>)[^)]*\)|\(\?:[^)]*\)\?|/\?|[$^]", r"\1", route)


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


def https_at_the_public_address(get_response: Handler) -> Handler:
    """Holds browsers to HTTPS there, and only there: by any other name the server is still used over plain HTTP."""
    if not settings.HTTPS_ONLY:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if split_domain_port(request.META.get("HTTP_HOST", ""))[0] == settings.PUBLIC_HOST:
            is_plain = request.META.get("HTTP_X_FORWARDED_PROTO") == "http"
            if is_plain and request.path not in CHECKS and not request.path.startswith(TRACKERS):
                secure = f"https://{settings.PUBLIC_NETLOC}{request.get_full_path()}"
                return HttpResponsePermanentRedirect(secure, preserve_request=True)
            return get_response(request)
        response = get_response(request)
        del response["Strict-Transport-Security"]
        if settings.CSRF_COOKIE_NAME in response.cookies:
            response.cookies[settings.CSRF_COOKIE_NAME]["secure"] = request.is_secure()
        return response

    return middleware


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


class Compression(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        """Django would give a static file's 304 a body, and compress a range."""
        return response if response.status_code in (206, 304) else super().process_response(request, response)
