import socket
import threading
from contextlib import contextmanager

import uvicorn
from a2wsgi import WSGIMiddleware

from server.config.client_gate import ClientGate
from server.config.connections import Connection


def served(application, threads, **options):
    """A WSGI application behind what stands before Django."""
    return running(ClientGate(WSGIMiddleware(application, workers=threads)), **options)


@contextmanager
def running(application, **options):
    """An ASGI application, in this process. Gives its port."""
    options |= {"http": Connection, "ws": "websockets-sansio", "lifespan": "off", "log_config": None}
    server = uvicorn.Server(uvicorn.Config(application, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
