"""Webhooks, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import secrets
import time

import msgspec

from server.alerts.channels.wording import summary
from server.alerts.outbox import Message
from server.outbound.client import Request

SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()


def request_for(message: Message) -> Request:
    kind = {0: "test", 1: "alert"}.get(message.total, "digest")
    content = {"type": kind, "id": message.key, "title": summary(message)[0], "count": message.total}
    body = msgspec.json.encode({**content, "alerts": message.alerts})
    timestamp = str(int(time.time()))
    key = base64.b64decode(message.options["secret"].removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message.key}.{timestamp}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.key,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    return Request(message.url, body, headers)
