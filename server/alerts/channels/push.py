"""Web Push."""

import base64
import time
from functools import cache, lru_cache
from urllib.parse import SplitResult, urlsplit

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.conf import settings
from py_vapid import Vapid
from pywebpush import WebPusher

from server.alerts.channels.wording import only_alert, summary
from server.alerts.outbox import Message
from server.common.errors import Refusal
from server.outbound.client import Request
from server.outbound.policy import is_listed
from server.storage.files import files

SERVICES = ("fcm.googleapis.com", "android.googleapis.com", "jmt17.google.com", "updates.push.services.mozilla.com")
SERVICE_DOMAINS = (".push.apple.com", ".notify.windows.com")
TIME_TO_LIVE_SECONDS = 86_400
SIGNATURE_HOURS = 12
AUTH_BYTES = 16


def public_key() -> str:
    """A browser's `applicationServerKey`."""
    point = signing_key().public_key.public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )
    return base64.urlsafe_b64encode(point).decode().rstrip("=")


def check(url: SplitResult, p256dh: str, auth: str) -> None:
    host = url.hostname or ""
    if not is_listed(url) and not (url.scheme == "https" and (host in SERVICES or host.endswith(SERVICE_DOMAINS))):
        raise Refusal("The endpoint is not at a known push service.")
    try:
        point, secret = (base64.urlsafe_b64decode(f"{key}==") for key in (p256dh, auth))
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    except ValueError:
        point = secret = b""
    if len(secret) != AUTH_BYTES or len(point) != 65:
        raise Refusal("The keys are not those of a browser's push subscription.")


def request_for(message: Message) -> Request:
    title, text = summary(message)
    alert = only_alert(message)
    # Browsers take less than 3 KB, so this says what to show and where the rest is. `tag` merges a repeat.
    content = {"title": title, "body": text, "tag": message.key, "count": message.total}
    content |= {key: alert[key] for key in ("id", "on", "time") if alert}
    if alert.get("resource"):
        content["resource"] = alert["resource"]["id"]
    pusher = WebPusher({"endpoint": message.url, "keys": message.options})
    url = urlsplit(message.url)
    headers = {
        "Authorization": _authorization(f"{url.scheme}://{url.netloc}", int(time.time() // 3_600)),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(TIME_TO_LIVE_SECONDS),
        "Urgency": "high",  # at a lower one, a sleeping phone gets it when it next wakes
    }
    return Request(message.url, pusher.encode(msgspec.json.encode(content), "aes128gcm")["body"], headers)


@lru_cache(maxsize=256)
def _authorization(audience: str, hour: int) -> str:
    claims = {"aud": audience, "sub": settings.PUSH_CONTACT, "exp": (hour + SIGNATURE_HOURS) * 3_600}
    header: str = signing_key().sign(claims)["Authorization"]
    return header


@cache
def signing_key() -> Vapid:
    def generate() -> bytes:
        vapid = Vapid()
        vapid.generate_keys()
        return bytes(vapid.private_pem())

    return Vapid.from_pem(files().read_or_generate("push-key.pem", generate))
