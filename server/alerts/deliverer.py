"""Sends what waits in the outbox, many messages at a time, so that a slow receiver delays no other."""

import asyncio
import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.db import OperationalError

from server.alerts import outbox
from server.alerts.channels import ntfy, push, webhook
from server.alerts.models import ChannelType
from server.alerts.outbox import Message, Outcome
from server.common.errors import Refusal
from server.common.outages import Attempts
from server.common.wakeups import Listener
from server.outbound.client import Client, Reply, Unreachable
from server.outbound.download import seconds_to_wait

MOST_AT_ONCE = 2_000
MOST_PER_HOST = 200
POLL_SECONDS = 1
GATHER_SECONDS = 0.01  # outcomes that arrive together share a transaction
REQUEST_FOR = {"push": push.request_for, "webhook": webhook.request_for, "ntfy": ntfy.request_for}
# Of the 4xx replies, these may pass. The others say that the message itself will never be taken.
WORTH_RETRYING = {401, 403, 404, 408, 425, 429}

logger = logging.getLogger(__name__)


class Deliverer:
    def __init__(self) -> None:
        self._attempts: set[asyncio.Task[None]] = set()
        self._busy = Counter[str]()
        self._results: list[tuple[Message, Outcome]] = []
        self._stirred = asyncio.Event()

    async def run(self) -> None:
        loop, client, listener = asyncio.get_running_loop(), Client(), Listener("deliverer")
        # Its own thread, as the default pool also resolves names and can fill up with slow ones.
        database = ThreadPoolExecutor(1)

        def on_wakeup() -> None:
            listener.topics()
            self._stirred.set()

        loop.add_reader(listener.socket, on_wakeup)
        exchanges = Attempts("Delivering")
        while True:
            self._stirred.clear()
            results, self._results = self._results, []
            messages, due = list[Message](), None
            with exchanges:  # unsettled messages come round again when their leases end
                messages, due = await loop.run_in_executor(database, self._exchange, results, +self._busy)
            if exchanges.failure is OperationalError:  # or what has arrived would be sent again
                self._results += results
            for message in messages:
                self._busy[message.host] += 1
                self._attempts.add(task := loop.create_task(self._attempt(client, message)))
                task.add_done_callback(self._attempts.discard)
            if not messages:
                wait = due - time.time() if due and due > time.time() else POLL_SECONDS
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stirred.wait(), min(wait, POLL_SECONDS))
            await asyncio.sleep(GATHER_SECONDS if self._attempts else 0)

    @staticmethod
    def _exchange(results: list[tuple[Message, Outcome]], busy: Counter[str]) -> tuple[list[Message], float | None]:
        if results:
            outbox.settle(results, time.time())
            results.clear()
        room = min(MOST_AT_ONCE - busy.total(), MOST_PER_HOST)
        messages = outbox.claim(time.time(), room, busy, MOST_PER_HOST)
        if any(message.type == ChannelType.PUSH for message in messages):
            push.signing_key()  # it may be in the database, which the event loop cannot read
        return messages, outbox.next_due()

    async def _attempt(self, client: Client, message: Message) -> None:
        try:
            outcome = outcome_of(message, await client.post(REQUEST_FOR[message.type](message)))
        except Refusal as refusal:
            outcome = Outcome(str(refusal), retry=isinstance(refusal, Unreachable))
        except Exception:
            logger.exception("A delivery failed")
            outcome = Outcome("The server could not send it.", retry=True)
        self._busy[message.host] -= 1
        self._results.append((message, outcome))
        self._stirred.set()


def outcome_of(message: Message, reply: Reply) -> Outcome:
    if 200 <= reply.status < 300:
        return Outcome()
    error = f"It answered {reply.status}."
    if message.type == ChannelType.PUSH and reply.status in (404, 410):
        return Outcome(error, gone=True)
    retry = reply.status >= 500 or reply.status in WORTH_RETRYING
    return Outcome(error, retry, retry_after=seconds_to_wait(reply.headers.get("Retry-After", "")))
