"""ntfy. Anyone who knows an unprotected topic's name can read it, so coordinates are sent only on request."""

import re
from urllib.parse import SplitResult

import msgspec

from server.alerts.channels.wording import only_alert, summary
from server.alerts.outbox import Message
from server.common.errors import Refusal
from server.outbound.client import Request

USUAL_PRIORITY, URGENT_PRIORITY = 3, 5
_TOPIC = re.compile(r"[-_A-Za-z0-9]{1,64}")


def check(url: SplitResult) -> None:
    if url.query or url.fragment or not _TOPIC.fullmatch(url.path.rpartition("/")[2]):
        raise Refusal("Give the topic's address, as in https://ntfy.sh/my-topic.")


def request_for(message: Message) -> Request:
    # JSON goes to the server's root. It spares the text from travelling in headers.
    root, _, topic = message.url.rpartition("/")
    title, text = summary(message)
    priority = URGENT_PRIORITY if message.urgent else USUAL_PRIORITY
    content = {"topic": topic, "title": title, "message": text or title, "priority": priority}
    geometry = (only_alert(message).get("resource") or {}).get("geometry")
    if geometry and message.options.get("coordinates"):
        content["click"] = "geo:{1},{0}".format(*geometry["coordinates"])
    headers = {"Content-Type": "application/json"}
    if token := message.options.get("token"):
        headers["Authorization"] = f"Bearer {token}"
    return Request(f"{root}/", msgspec.json.encode(content), headers)
