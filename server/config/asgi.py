"""The application that each server process runs."""

import multiprocessing
import os
from importlib import import_module
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, reset_queries
from django.urls import re_path

from server.common import page_cache
from server.config.lane import Lane
from server.config.processes import settle_in, spare_the_collector

THREADS = 8
SHORT_READS = ("/api/v1/search", "/api/v1/suggest", "/api/v1/reverse", "/nominatim/", "/photon/")
MAY_WAIT_FOR_NODES = ("/api/v1/search", "/search", "/api/v1/resources/n", "/place/n")

os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
if multiprocessing.parent_process():
    multiprocessing.current_process().name = "web"  # its role in the log
settle_in()
# Django's own ASGI handler takes a thread and a database connection for each request, at a third of this speed.
_wsgi = get_wsgi_application()
_django = WSGIMiddleware(_wsgi, workers=THREADS)  # type: ignore[arg-type]
_lane = Lane(_wsgi, spare_threads=_django.executor)
_lane.prepare(page_cache.favour_this_thread)
_checks = WSGIMiddleware(_wsgi, workers=2)  # type: ignore[arg-type]  # for when all the others hang on some part

from server.config.client_gate import ClientGate  # noqa: E402, as these need Django set up
from server.config.middleware import is_known_host  # noqa: E402
from server.config.urls import socket_patterns  # noqa: E402

_gate = ClientGate(_django)
# Nothing here has a cache or a log of queries, and the connection is checked after each request anyway.
request_started.disconnect(reset_queries)
request_started.disconnect(close_old_connections)
request_finished.disconnect(close_caches)
if settings.COMMUNITY:
    import_module("server.community.search.federated")  # or the first search would spend its deadline on this
spare_the_collector()


async def _http(scope: Any, receive: Any, send: Any) -> None:
    method, path = scope["method"], scope["path"]
    if path in ("/readyz", "/metrics"):
        return await _checks(scope, _no_body, send)
    may_wait = settings.COMMUNITY and method in ("GET", "HEAD") and path.startswith(MAY_WAIT_FOR_NODES)
    is_short = may_wait or (method == "GET" and path.startswith(SHORT_READS))
    return await (_lane if is_short else _gate)(scope, receive, send)


async def _no_body() -> Any:
    return {"type": "http.request"}


async def _refuse(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


_sockets = URLRouter([*socket_patterns, re_path("", _refuse)])  # type: ignore[arg-type]


async def _websocket(scope: Any, receive: Any, send: Any) -> None:
    known = is_known_host(dict(scope["headers"]).get(b"host", b"").decode("latin-1"))
    await (_sockets if known else _refuse)(scope, receive, send)


def _with_peers() -> Any:
    from server.community.messages import PATH
    from server.config.peer_gate import PeerGate

    gate = PeerGate(_wsgi)

    async def http(scope: Any, receive: Any, send: Any) -> None:
        await (gate if scope["path"].startswith(PATH) else _http)(scope, receive, send)

    return http


application = ProtocolTypeRouter({"http": _with_peers() if settings.COMMUNITY else _http, "websocket": _websocket})
