"""Refusals of requests that never reach Django."""

import logging
from collections.abc import Mapping
from typing import Any

logger = logging.getLogger(__name__)


def head_and_body(
    status: int, detail: str, headers: Mapping[str, str] | None = None
) -> tuple[list[tuple[bytes, bytes]], bytes]:
    from server.api.problems import problem  # uvicorn imports its connection before Django is set up

    logger.info("A request was turned away: %d %s", status, detail, extra={"fields": {"status": status}})
    reply = problem(status, detail, headers)
    reply["Content-Length"] = len(reply.content)
    return [(name.lower().encode(), value.encode()) for name, value in reply.items()], reply.content


async def refuse(send: Any, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
    head, body = head_and_body(status, detail, headers)
    await send({"type": "http.response.start", "status": status, "headers": head})
    await send({"type": "http.response.body", "body": body})
