"""The application that each server process runs."""

import multiprocessing
import os
import threading

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from django.core.wsgi import get_wsgi_application

THREADS = 8

os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"


def _end_with_parent() -> None:
    """A process that outlived a killed `serve` would keep the port from the next one."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


threading.Thread(target=_end_with_parent, daemon=True).start()

# Django's own ASGI handler takes a thread and a database connection for each request, at a third of this speed.
application = ProtocolTypeRouter({"http": WSGIMiddleware(get_wsgi_application(), workers=THREADS)})  # type: ignore[arg-type]
