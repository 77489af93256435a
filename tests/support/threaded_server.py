import socket
import threading
from contextlib import contextmanager

import uvicorn
from a2wsgi import WSGIMiddleware

from server.config.client_gate import ClientGate
from server.config.connections import Connection


@contextmanager
def served(application, threads, **options):
    """A WSGI application behind what stands before Django, in this process. Gives its port."""
    gate = ClientGate(WSGIMiddleware(application, workers=threads))
    server = uvicorn.Server(uvicorn.Config(gate, http=Connection, lifespan="off", log_config=None, **options))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
