"""Serving phones on the local network: HTTPS for the app, and plain HTTP only for getting the certificate."""

import ipaddress
import re
import socket
from typing import Any

from server.common.errors import Refusal
from server.config.refusing import refuse

BEFORE_TRUST = ("/trust", "/static/", "/community/")  # what other nodes send is signed, and holds no secret
FOR_PROGRAMS = ("/api/", "/ingest/", "/nominatim/", "/photon/", "/ogc/")
_NOWHERE = ("192.0.2.1", 9)  # reserved for documentation


def own_address() -> str:
    """The one on the default route. Connecting a UDP socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect(_NOWHERE)
            return str(probe.getsockname()[0])
    except OSError:
        raise Refusal("This machine's address on the network is not known. Give it with --host.") from None


def own_names(address: str) -> list[str]:
    """Not the bare host name: a constraint of "dev" would cover every site that ends in .dev."""
    local = f"{socket.gethostname().lower().removesuffix('.local')}.local"
    announced = [local] if re.fullmatch(r"[a-z0-9-]+\.local", local) else []
    return list(dict.fromkeys([address, *announced, "localhost", "127.0.0.1"]))


def plain_application() -> Any:
    """This machine gets everything. Others must not send a password or a position unencrypted."""
    from server.config.asgi import application

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        if is_loopback(scope["client"][0]) or (scope["type"] == "http" and scope["path"].startswith(BEFORE_TRUST)):
            await application(scope, receive, send)
        elif scope["type"] == "http" and (scope["method"] != "GET" or scope["path"].startswith(FOR_PROGRAMS)):
            # A tracker would follow a redirect, and take the page that it finds for an acknowledgement.
            await refuse(send, 403, "Nothing was done. Use the HTTPS address, which the page at /trust gives.")
        elif scope["type"] == "http":
            await send({"type": "http.response.start", "status": 303, "headers": [(b"location", b"/trust")]})
            await send({"type": "http.response.body"})
        else:
            await send({"type": "websocket.close"})

    return guarded


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
