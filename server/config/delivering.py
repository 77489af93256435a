"""The process that sends alerts out. Encrypting thousands of pushes would slow whatever shared its interpreter."""

import asyncio
import signal

import django
import uvloop

from server.config.processes import settle_in


def deliver_forever() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C too, and ends this process
    settle_in()
    django.setup()
    from server.alerts.deliverer import Deliverer

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(Deliverer().run())
