"""The application that each server process runs."""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import re_path

from server.config.processes import settle_in

THREADS = 8

os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
settle_in()
# Django's own ASGI handler takes a thread and a database connection for each request, at a third of this speed.
_django = WSGIMiddleware(get_wsgi_application(), workers=THREADS)  # type: ignore[arg-type]

from server.api.positions import MAX_IMPORT_BYTES  # noqa: E402, as these need Django set up
from server.config.middleware import is_known_host  # noqa: E402
from server.config.urls import socket_patterns  # noqa: E402


async def _http(scope: Any, receive: Any, send: Any) -> None:
    """Reads the body before taking one of the few threads, which a slow upload would otherwise hold.

    It also gives a chunked body its length, without which Django would take it for empty.
    """
    headers = dict(scope["headers"])
    largest = MAX_IMPORT_BYTES if scope["path"].endswith("/import") else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(headers.get(b"content-length", 0)) > largest:
        return await _django(scope, receive, send)  # which refuses it unread
    body, more = bytearray(), True
    while more and len(body) <= largest:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body += message.get("body", b"")
        more = message.get("more_body", False)
    if b"content-length" not in headers:
        scope = {**scope, "headers": [*scope["headers"], (b"content-length", b"%d" % len(body))]}

    async def whole_body() -> Any:
        return {"type": "http.request", "body": bytes(body)}

    return await _django(scope, whole_body, send)


async def _refuse(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


_sockets = URLRouter([*socket_patterns, re_path("", _refuse)])  # type: ignore[arg-type]


async def _websocket(scope: Any, receive: Any, send: Any) -> None:
    known = is_known_host(dict(scope["headers"]).get(b"host", b"").decode("latin-1"))
    await (_sockets if known else _refuse)(scope, receive, send)


application = ProtocolTypeRouter({"http": _http, "websocket": _websocket})
